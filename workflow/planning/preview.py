"""The size and the flaws of the design as it is on disk. It shows no outcome."""

from collections.abc import Sequence
from dataclasses import replace

from ...engine.design import Review, review
from ...guard.check.full_check import require_study
from ...guard.locks.decisions import decision_states
from ...guard.study import Study
from ...spec.load import located
from ...spec.plan.plan import Plan
from ..checkout import chosen_questions, open_study
from ..inputs import setup_for
from ..running.variants import working_plan
from .people import unstated_people


def preview(study: Study, names: Sequence[str]) -> tuple[Plan, list[str], Review, dict[str, str]]:
    """The plan, the questions that were examined, what was found, and each record's state."""
    checkout = open_study(study)
    require_study(study, checkout.evidence)
    draft = working_plan(checkout, None, {}, names)
    questions = chosen_questions(draft.plan, names)
    files, dialects = checkout.evidence.plan_files(), checkout.registration().dialects()
    decisions = decision_states(files, checkout.evidence.in_force)
    with located(files), setup_for(checkout, draft, dialects) as setup:
        found = review(setup, questions)
    choices = [*found.choices, *unstated_people(checkout, draft.plan, questions)]
    return draft.plan, questions, replace(found, choices=choices), decisions
