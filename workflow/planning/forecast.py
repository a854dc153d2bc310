"""What an addendum would do to the standings, said before it is locked."""

from collections.abc import Iterator
from dataclasses import replace

from ...guard.locking.proposal import Proposal
from ...guard.locks.reading import Lock, with_record
from ...guard.locks.record import LockRecord
from ...guard.standing.registration import Registration
from ...guard.standing.revisions import asked
from ...spec.compiled.depends import experiments_for
from ..checkout import Checkout
from ..results.answers import Answers, registered_answers


def standing_changes(
    checkout: Checkout, registration: Registration, proposal: Proposal, record: LockRecord
) -> list[str]:
    """Judge the record as if the addendum were locked, and word each standing that differs."""
    if not registration.locks:
        return []
    tag = registration.locks[-1].tag._replace(name=proposal.name, id="")
    lock = with_record(Lock(proposal.version, tag), record, proposal.files)
    amended = replace(registration, locks=[*registration.locks, lock], plans={})
    before = dict(standings(registered_answers(checkout, registration)))
    lines = []
    for label, standing in standings(registered_answers(checkout, amended)):
        if standing == before.get(label, "registered"):
            continue
        was = f", and is now {before[label]}" if label in before else ""
        lines.append(f"The standing of {label} will be {standing}{was}.")
        specs = [proposal.plan.experiments[e] for e in experiments_for(proposal.plan, label)]
        is_same_question = label in before and not changes_question(proposal, label)
        if is_same_question and not all(spec.rows_are_data for spec in specs):
            lines[-1] += " It may keep its standing if every cell measures the same again."
    return lines or [f"On the record so far, {proposal.name} changes no standing."]


def changes_question(proposal: Proposal, label: str) -> bool:
    return proposal.before is None or asked(proposal.before, label) != asked(proposal.plan, label)


def standings(answers: Answers) -> Iterator[tuple[str, str]]:
    for name, question in answers.variant.pinned_plan.plan.questions.items():
        if question.is_defined:
            origin = answers.provenance(name)
            yield name, origin.standing
            for part in question.parts:
                yield f"{name}.{part}", origin.parts.get(part, origin).standing
