"""The columns that a question takes from its experiment's rows, itself or through its sample."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..base import Location
from ..plan.samples import AddStep, FunctionStep, chain_of
from ..spelling import name_key
from .names import Context
from .steps import PlacedStep, columns_read, constants_in, steps_behind
from .uses import bare_constants, columns_of


class WantedColumns(NamedTuple):
    required: dict[str, Location]  # each as the plan spells it, and where it is first named
    optional: list[str]  # read if they are there
    made: list[str]  # by steps
    every: bool  # a function of the study's own is given all that there are


@lru_cache(maxsize=1024)
def wanted_columns(context: Context) -> WantedColumns:
    """Go through the steps in order. A name that an earlier step made is not the experiment's."""
    plan, question = context.plan, context.question
    required: dict[str, Location] = {}
    made: dict[str, str] = {}  # by key
    constants: list[str] = []  # a column of such a name is read in order to be refused

    def require(name: str, location: Location) -> None:
        if name_key(name) not in made:
            required.setdefault(name, location)

    units = [
        (name, ("samples", label, "units", index))
        for label, sample in chain_of(plan.samples, question.sample).items()
        for index, name in enumerate(sample.units)
    ]
    for placed in steps_behind(plan, question.sample):
        if isinstance(placed.step, FunctionStep):
            optional = [*constants, *(name for name, _ in units)]
            return WantedColumns(required, optional, list(made.values()), every=True)
        for name, location in _read_by(context, placed):
            require(name, location)
        for tree in placed.step.trees().values():
            constants += constants_in(plan, tree)
        made |= {name_key(name): name for name in placed.step.made()}
    for location, name in columns_of(context):
        require(name, (*context.location, *location))
    for name, location in units:
        require(name, location)
    optional = [*constants, *bare_constants(context), *question.units]
    return WantedColumns(required, optional, list(made.values()), every=False)


def _read_by(context: Context, placed: PlacedStep) -> Iterator[tuple[str, Location]]:
    """List what a step reads of the rows before it. `add` also sees its own earlier columns."""
    step = placed.step
    order = {name_key(name): at for at, name in enumerate(step.made())}
    for location, name in columns_read(context.plan, step):
        if isinstance(step, AddStep):
            here = order[name_key(str(location[1]))]
            if order.get(name_key(name), here) < here:
                continue
        yield name, (*placed.location, *location)
