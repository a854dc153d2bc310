"""What the plan says of whose data some rows are."""

from ..plan.data import NO_PERSON, Data
from ..plan.plan import Plan
from ..plan.questions import Question
from ..plan.samples import chain_of
from ..plan.stages import with_sources
from ..spelling import name_key
from .names import Context, context_of


def entries_behind(plan: Plan, experiment: str) -> dict[str, Data]:
    """List the data that it reads, or that may reach it inside an artifact."""
    specs = [plan.experiments[name] for name in with_sources(plan, [experiment])]
    return {name: plan.data[name] for spec in specs for name in spec.data_names()}


def factors_of(plan: Plan, experiment: str) -> set[str]:
    return {name for entry in plan.experiments[experiment].grid() for name in entry}


def stated_person(plan: Plan, experiment: str) -> list[str] | None:
    """Name the columns of its rows that are a `person`. None: the plan does not say.

    The list is empty for rows about no one. A factor that chooses a cell's file counts as one.
    """
    spec, entries = plan.experiments[experiment], entries_behind(plan, experiment).values()
    held = set(map(name_key, [*factors_of(plan, experiment), *spec.row_labels()]))
    choosing = _choosing_factors(plan, experiment)
    for data in entries:
        columns = data.person_columns()
        if columns and (spec.rows_are_data or held.issuperset(map(name_key, columns))):
            return columns
    if choosing:
        return choosing
    return [] if all(data.person == NO_PERSON for data in entries) else None


def _choosing_factors(plan: Plan, experiment: str) -> list[str]:
    """List its factors that choose among files about people, here or in an earlier stage."""
    found = set()
    for spec in (plan.experiments[name] for name in with_sources(plan, [experiment])):
        if len(spec.data_names()) > 1:
            found.update(
                factor
                for factor, names in spec.data_by_factor().items()
                if any(_may_be_personal(plan.data[name]) for name in names)
            )
    return sorted(found & factors_of(plan, experiment))


def _may_be_personal(data: Data) -> bool:
    return data.person != NO_PERSON and data.private is not False


def has_personal_cells(plan: Plan, experiment: str, private: set[str]) -> bool:
    """Whether a cell may be about one person: by its factors, or as the only one to read a file."""
    person = stated_person(plan, experiment)
    factors = set(map(name_key, factors_of(plan, experiment)))
    if person and factors.issuperset(map(name_key, person)):
        return True
    spec = plan.experiments[experiment]
    if any(isinstance(v, list) and len(v) > 1 for entry in spec.grid() for v in entry.values()):
        return False
    others = [each for name, each in plan.experiments.items() if name != experiment]
    alone = private.intersection(spec.data_names()).difference(*(e.data_names() for e in others))
    return len(spec.grid()) == 1 and any(plan.data[name].person is None for name in alone)


def units_as_people(plan: Plan, question: Question) -> list[str]:
    """Give the `units` that stand in for `person`. Beside a `person` they may be trials."""
    own = question.start.experiments
    entries = [data for name in own for data in entries_behind(plan, name).values()]
    if any(data.person_columns() for data in entries):
        return []
    named = [each.units for each in chain_of(plan.samples, question.sample).values()]
    # More columns only divide a person further, as `[id, trial]` does.
    return min(filter(None, [*named, question.units]), key=len, default=[])


def knows_people(plan: Plan, question: Question) -> bool:
    """Whether the plan says whose rows these are, or that they are about no one."""
    stated = [stated_person(plan, name) for name in question.experiments]
    return None not in stated or bool(units_as_people(plan, question))


def planned_columns(context: Context) -> set[str]:
    """Name the columns whose values come from the plan, and not from the data."""
    plan, question = context.plan, context.question
    if question.from_:
        source = context_of(plan, question.from_.question)
        return planned_columns(source) | {"estimate", "verdict"}
    if question.sample:
        return set()  # a step may put anything under a factor's name
    found = {name for each in question.experiments for name in factors_of(plan, each)}
    return found if isinstance(question.start.experiment, str) else found | {"experiment"}
