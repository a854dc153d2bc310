"""The columns that a question takes from its experiment's rows, itself or through its sample."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..base import Location
from ..plan.samples import AddStep, FunctionStep, JoinStep, SpreadStep, chain_of
from ..spelling import name_key
from .joins import JoinedContext
from .names import Context
from .steps import PlacedStep, columns_read, constants_in, steps_along
from .uses import bare_constants, columns_of


class WantedColumns(NamedTuple):
    required: dict[str, Location]  # each as the plan spells it, and where it is first named
    optional: list[str]  # read if they are there
    made: list[str]  # by steps
    every: bool  # a function of the study's own is given all that there are
    # Of the optional ones, those that either side of a join must have.
    of_either: Sequence[str] = ()


@lru_cache(maxsize=1024)
def wanted_columns(context: Context) -> WantedColumns:
    return _wanted_by(context, steps_along(context.plan, context.question.sample))


@lru_cache(maxsize=1024)
def wanted_after(joined: JoinedContext) -> WantedColumns:
    """Give what is read of the rows that a join makes. Only the data tell which side has it."""
    steps = steps_along(joined.plan, joined.outer.question.sample)
    return _wanted_by(joined.outer, steps[joined.position + 1 :])


def _wanted_by(context: Context, steps: list[PlacedStep]) -> WantedColumns:
    """Go through the steps in order. A name that an earlier step made is not the experiment's."""
    plan, question = context.plan, context.question
    required: dict[str, Location] = {}
    of_either: dict[str, Location] = {}
    named = required  # where the next name goes
    made: dict[str, str] = {}  # by key
    constants: list[str] = []  # a column of such a name is read in order to be refused

    def require(name: str, location: Location) -> None:
        if name_key(name) not in made:
            named.setdefault(name, location)

    def wanted(optional: list[str], *, every: bool) -> WantedColumns:
        optional = [*of_either, *constants, *optional]
        return WantedColumns(required, optional, list(made.values()), every, list(of_either))

    units = [
        (name, ("samples", label, "units", index))
        for label, sample in chain_of(plan.samples, question.sample).items()
        for index, name in enumerate(sample.units)
    ]
    for placed in steps:
        if isinstance(placed.step, FunctionStep):
            return wanted([name for name, _ in units], every=True)
        for name, location in _read_by(context, placed):
            require(name, location)
        for tree in placed.step.trees().values():
            constants += constants_in(plan, tree)
        made |= {name_key(name): name for name in placed.step.made()}
        if isinstance(placed.step, SpreadStep):  # it hands on no column that it does not name
            return wanted([name for name, _ in units], every=False)
        if isinstance(placed.step, JoinStep):
            named = of_either
    for location, name in columns_of(context):
        require(name, (*context.location, *location))
    for name, location in units:
        require(name, location)
    if not isinstance(context, JoinedContext):
        return wanted([*bare_constants(context), *question.units], every=False)

    for name in context.step.pairs.values():
        require(name, (*context.placed.location, "by"))
    later = wanted_after(context)
    handed_on = [name for name in [*later.required, *later.optional] if name_key(name) not in made]
    return wanted(handed_on, every=later.every)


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
