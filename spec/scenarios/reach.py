"""Which rows a scenario makes up, and which questions it can therefore answer."""

from typing import NamedTuple

from ..compiled.depends import definition
from ..compiled.names import Context, contexts_of
from ..compiled.stopping import read_by_stop
from ..compiled.uses import read_by
from ..plan.cells import expand
from ..plan.plan import Plan
from ..plan.scenarios import Scenario
from .language import Given


class Origin(NamedTuple):
    """Where rows come from: a level of an experiment, or without one an entry of `data`."""

    name: str
    level: str | None = None

    def __str__(self) -> str:
        return self.name if self.level else f"data.{self.name}"


def origin_of(plan: Plan, experiment: str, level: str | None) -> Origin:
    spec = plan.experiments[experiment]
    if spec.rows_are_data:
        return Origin(spec.data_names()[0])
    return Origin(experiment, level or spec.levels()[0])


def origins_made(plan: Plan, scenario: Scenario) -> list[Origin]:
    of_data = [Origin(scenario.data)] if scenario.data else []
    return of_data or [origin_of(plan, name, scenario.level) for name in scenario.experiments]


def own_origins(context: Context) -> list[Origin]:
    plan, starts = context.plan, context.question.starts
    return [origin_of(plan, name, start.rows) for start in starts for name in start.experiments]


def behind(plan: Plan, labels: list[str]) -> list[Context]:
    """These questions or parts, and those that they read."""
    known, labels = {context.label: context for context in contexts_of(plan)}, list(labels)
    for label in labels:
        read = [*read_by(known[label]), *read_by_stop(known[label])]
        labels.extend(new for new in read if new not in labels)
    return [known[label] for label in labels]


def origins_read(plan: Plan, labels: list[str]) -> list[Origin]:
    return list(dict.fromkeys(o for each in behind(plan, labels) for o in own_origins(each)))


def makers(plan: Plan, name: str) -> dict[Origin, str]:
    """Rows that this scenario does not make come from the first one that does."""
    names = [*reversed(plan.scenarios), name]
    return {origin: each for each in names for origin in origins_made(plan, plan.scenarios[each])}


def served(plan: Plan, name: str) -> list[Context]:
    """The questions and parts that read its rows, and no real ones."""
    scenario, made = plan.scenarios[name], makers(plan, name).keys()
    own, wanted = set(origins_made(plan, scenario)), scenario.questions or plan.questions
    return [
        context
        for context in contexts_of(plan)
        if context.root in wanted and context.question.is_defined
        if own & (read := set(origins_read(plan, [context.label]))) and read <= made
    ]


def obstacle(plan: Plan, label: str) -> str | None:
    """Why no scenario serves a question, if it is not for want of one that makes its own rows."""
    made = {origin for each in plan.scenarios.values() for origin in origins_made(plan, each)}
    context, *others = behind(plan, [label])
    if not made or not made.issuperset(own_origins(context)) or not context.question.is_defined:
        return None
    if lacking := ", ".join(c.label for c in others if not made.issuperset(own_origins(c))):
        return (
            f"{label} reads the result of {lacking}, whose rows no scenario makes up. "
            f"`prereg simulate {context.root} --draft` prints one to start from."
        )
    if any(context.label == c.label for name in plan.scenarios for c in served(plan, name)):
        return None
    return f"No scenario of its rows lists {context.root} under `questions`."


def touched(before: Plan | None, plan: Plan) -> dict[str, list[Context]]:
    """By scenario, what it serves that a version adds or changes; all, if it changes itself."""

    def is_new(name: str, context: Context) -> bool:
        used = [name, *(makers(plan, name)[each] for each in origins_read(plan, [context.label]))]
        return (
            before is None
            or any(before.scenarios.get(each) != plan.scenarios[each] for each in used)
            or definition(before, context.root) != definition(plan, context.root)
        )

    found = {name: [c for c in served(plan, name) if is_new(name, c)] for name in plan.scenarios}
    return {name: contexts for name, contexts in found.items() if contexts}


def combinations(scenario: Scenario) -> list[Given]:
    return [*expand(scenario.given)]


def planned_factors(scenario: Scenario, plan: Plan) -> list[str]:
    grids = (plan.experiments[name].grid() for name in scenario.experiments)
    return list(dict.fromkeys(name for grid in grids for entry in grid for name in entry))
