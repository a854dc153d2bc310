"""What the steps of a sample read. A bare name in them is a constant, or else a column."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..base import Location
from ..expressions.evaluator import TRUTHS
from ..expressions.syntax import names_in, spelled, walk
from ..plan.data import Data
from ..plan.plan import Plan
from ..plan.questions import Question
from ..plan.samples import (
    AnyStep,
    FunctionStep,
    SamplePlan,
    SizeStep,
    SpreadStep,
    StackStep,
    chain_of,
    samples_behind,
    starts_behind,
)
from ..spelling import name_key


class PlacedStep(NamedTuple):
    sample: str
    number: int  # from 0
    step: AnyStep

    @property
    def location(self) -> Location:
        if isinstance(self.step, SizeStep):  # its keys are the sample's own
            return "samples", self.sample
        return "samples", self.sample, "steps", self.number

    @property
    def action(self) -> Location:
        """That of the key which names the step."""
        return *self.location, self.step.action


def steps_behind(plan: Plan, sample: str | None) -> list[PlacedStep]:
    """List every step that a sample rests on, with those of the samples that it joins."""
    return _placed_steps(plan, samples_behind(plan.samples, sample))


def steps_along(plan: Plan, sample: str | None) -> list[PlacedStep]:
    """List the steps that its own rows pass, from the experiment to the finished sample."""
    return _placed_steps(plan, chain_of(plan.samples, sample))


def _placed_steps(plan: Plan, samples: Iterable[str]) -> list[PlacedStep]:
    return [
        PlacedStep(name, number, step)
        for name in samples
        for number, step in enumerate(steps_of(plan, name))
    ]


def steps_of(plan: Plan, name: str) -> list[AnyStep]:
    """List a sample's own steps, and last the one that cuts it to its `size`."""
    sample = plan.samples[name]
    if sample.size is None:
        return [*sample.steps]
    person = person_of_sample(plan, name)
    cut = SizeStep(size=sample.size, order=sample.order, person=person, reason=None)
    return [*sample.steps, cut]


def sized_samples(plan: Plan, sample: str | None) -> list[str]:
    """Name those with a `size` among a sample and the ones that it rests on."""
    return [name for name, each in samples_behind(plan.samples, sample).items() if each.size]


def tables_of_sample(plan: Plan, sample: str) -> list[Data]:
    """List the entries of `data` that a sample starts from or joins."""
    starts = starts_behind(plan.samples, sample)
    return [data for start in starts for data in tables_behind(plan, start)]


def collected_tables(plan: Plan) -> list[Data]:
    """List the entries of `data` that grow until a sample has its `size`.

    A joined one grows if it has a `person`. A sealed one cannot.
    """
    found = []
    for name in (name for name, sample in plan.samples.items() if sample.size):
        found += tables_behind(plan, next(iter(chain_of(plan.samples, name).values())))
        found += [data for data in tables_of_sample(plan, name) if data.person_columns()]
    return [data for data in found if not data.sha256]


def functions_behind(plan: Plan, sample: str | None) -> list[str]:
    steps = (each.step for each in steps_behind(plan, sample))
    return [step.function for step in steps if isinstance(step, FunctionStep)]


def person_columns(plan: Plan, question: Question) -> list[str]:
    """Name the columns that tell people apart: its samples' last `units`, else the data's."""
    return _person_columns(plan, question.sample, question.start)


def person_of_sample(plan: Plan, sample: str) -> list[str]:
    return _person_columns(plan, sample, next(iter(chain_of(plan.samples, sample).values())))


def _person_columns(plan: Plan, sample: str | None, start: Question | SamplePlan) -> list[str]:
    named = [each.units for each in chain_of(plan.samples, sample).values() if each.units]
    if named:
        return named[-1]
    stated = [data.person_columns() for data in tables_behind(plan, start)]
    is_shared = len({tuple(map(name_key, columns)) for columns in stated}) == 1
    return stated[0] if is_shared else []


def tables_behind(plan: Plan, start: Question | SamplePlan) -> list[Data]:
    """List the entries of `data` whose rows are those of a question, or of a first sample."""
    experiments = [plan.experiments[name] for name in start.experiments]
    return [plan.data[each.data_names()[0]] for each in experiments if each.rows_are_data]


def groups_of(node: ast.expr) -> list[str]:
    """The columns of a call's `per=`, which may be a list here."""
    values = [each.value for each in getattr(node, "keywords", ()) if each.arg == "per"]
    names = (name for value in values for name in getattr(value, "elts", [value]))
    return [name.id for name in names]


def constants_of_steps(plan: Plan, steps: list[PlacedStep]) -> list[str]:
    trees = (tree for each in steps for tree in each.step.trees().values())
    return [name for tree in trees for name in constants_in(plan, tree)]


def constants_in(plan: Plan, node: ast.expr) -> list[str]:
    return [name for name in plan.constants if (spelled(name),) in names_in(node)]


def values_in(plan: Plan, node: ast.expr) -> list[str]:
    """The columns that an expression computes with."""
    constants = {(spelled(name),) for name in plan.constants}
    return [name[0] for name in names_in(node) if name not in TRUTHS and name not in constants]


def columns_in(plan: Plan, node: ast.expr) -> list[str]:
    return [*values_in(plan, node), *(name for part in walk(node) for name in groups_of(part))]


def columns_read(plan: Plan, step: AnyStep) -> Iterator[tuple[Location, str]]:
    yield from step.listed()
    for location, tree in step.trees().items():
        yield from ((location, name) for name in columns_in(plan, tree))


def sources_of(plan: Plan, sample: str | None, columns: Iterable[str]) -> set[str] | None:
    """The experiment's columns whose values these are made of. None: it may be any."""
    names = set(map(name_key, columns))
    for _, _, step in reversed(steps_behind(plan, sample)):
        if isinstance(step, FunctionStep):
            return None
        if isinstance(step, SpreadStep):  # any name may be one of its labels
            names.update(map(name_key, step.columns))
        if isinstance(step, StackStep) and name_key(step.into[1]) in names:
            names.update(map(name_key, step.stack))
        for (_, *made), tree in reversed(step.trees().items()):
            if made and name_key(str(made[0])) in names:
                names.update(map(name_key, values_in(plan, tree)))
    return names
