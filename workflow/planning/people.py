"""Private data whose strata could be single people, for all that the plan says."""

from collections.abc import Iterable, Iterator

from ...engine.analysis.before_lock.open_choices import OpenChoice
from ...spec.compiled.names import context_of
from ...spec.compiled.people import entries_behind, knows_people, planned_columns
from ...spec.plan.plan import Plan
from ..checkout import Checkout


def unstated_people(
    checkout: Checkout, plan: Plan, questions: Iterable[str]
) -> Iterator[OpenChoice]:
    private = checkout.private(plan)
    contexts = [each for name in questions for each in context_of(plan, name).with_parts()]
    for context in contexts:
        question = context.question
        if set(question.by) <= planned_columns(context) or knows_people(plan, question):
            continue
        specs = {name: plan.experiments[name] for name in question.experiments}
        of_rows = [name for name, spec in specs.items() if spec.rows_are_data or spec.row_labels()]
        entries = {entry for name in of_rows for entry in entries_behind(plan, name)}
        for entry in sorted(entries & private):
            remedy = "`person: COLUMN`, or `person: none` if its rows are about no one"
            if not all(spec.rows_are_data for spec in specs.values()):
                remedy += ". A program's rows need that column among their `labels`"
            message = (
                f"data.{entry} is private, and nothing shows that each stratum holds several "
                f"people, so all would be withheld. Give data.{entry} {remedy}."
            )
            yield OpenChoice((*context.location, "by"), message, is_of_spelling=False)
