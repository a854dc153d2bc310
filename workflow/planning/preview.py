"""The size and the flaws of the design as it is on disk. It shows no outcome."""

from collections.abc import Sequence
from dataclasses import replace

from ...engine.design import Review, review
from ...guard.check.full_check import require_study
from ...guard.locking.proposal import propose
from ...guard.locks.decisions import decision_states
from ...guard.study import Study
from ...spec.errors import PreregError
from ...spec.layout import plan_file
from ...spec.load import located
from ...spec.plan.plan import Plan
from ...spec.stored import without
from ..checkout import Checkout, chosen_questions, open_study
from ..collection import begun_paths
from ..inputs import pins_now, setup_for
from ..running.variants import working_plan
from .forecast import standing_changes
from .lock import lock_record
from .people import unstated_people


def preview(study: Study, names: Sequence[str]) -> tuple[Plan, list[str], Review, dict[str, str]]:
    """The plan, the questions that were examined, what was found, and each record's state."""
    checkout = open_study(study)
    require_study(study, checkout.evidence)
    draft = working_plan(checkout, None, {}, names)
    questions = chosen_questions(draft.plan, names)
    files, dialects = checkout.evidence.plan_files(), checkout.registration().dialects()
    decisions = decision_states(files, checkout.evidence.in_force)
    with located(files):  # the first few people say little of the design
        begun = begun_paths(checkout, checkout.registration(), draft, draft.pins)
    draft = replace(draft, pins=without(draft.pins, begun))
    with located(files), setup_for(checkout, draft, dialects) as setup:
        found = review(setup, questions)
    choices = [*found.choices, *unstated_people(checkout, draft.plan, questions)]
    found = replace(found, choices=choices, standings=foreseen_standings(checkout))
    return draft.plan, questions, found, decisions


def foreseen_standings(checkout: Checkout) -> list[str]:
    registration = checkout.registration()
    has_draft = plan_file(registration.version + 1) in checkout.evidence.plan_files()
    if not (registration.locks and has_draft):
        return []
    try:
        proposal = propose(checkout.evidence, registration, [])
        record = lock_record(
            checkout, proposal, pins_now(checkout, proposal.plan, proposal.to_pin), {}
        )
        return standing_changes(checkout, registration, proposal, record)
    except PreregError:
        return ["Which standings the addendum changes can be told once `lock` would accept it."]
