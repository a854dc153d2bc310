"""Private data whose strata could be single people, for all that the plan says."""

from collections.abc import Iterable, Iterator

from ...engine.analysis.before_lock.open_choices import OpenChoice
from ...spec.compiled.names import context_of
from ...spec.compiled.steps import knows_people
from ...spec.plan.plan import Plan
from ..checkout import Checkout


def unstated_people(
    checkout: Checkout, plan: Plan, questions: Iterable[str]
) -> Iterator[OpenChoice]:
    private = checkout.private(plan)
    contexts = [each for name in questions for each in context_of(plan, name).with_parts()]
    for context in contexts:
        question = context.question
        if not question.by or knows_people(plan, question):
            continue
        tables = [plan.experiments[name] for name in question.experiments]
        entries = {name for each in tables if each.rows_are_data for name in each.data_names()}
        for entry in sorted(entries & private):
            message = (
                f"data.{entry} is private, and nothing shows that each stratum holds several "
                f"people, so all would be withheld. Give data.{entry} `person: COLUMN`, or "
                "`person: none` if its rows are about no one."
            )
            yield OpenChoice((*context.location, "by"), message, is_of_spelling=False)
