"""Which of the stored results a manuscript may cite."""

from collections.abc import Iterator
from typing import NamedTuple

from ....guard.ledger.events import Wrote
from ....guard.ledger.reading import last_written
from ....spec.layout import REGISTERED, arm_name
from ....spec.results.result import Result
from ..answers import Answers
from ..outputs import inputs_digest
from ..stored import parsed, result_folders
from .departures import of_event
from .moments import defined_in


class Latest(NamedTuple):
    path: str
    event: Wrote
    result: Result


def latest_results(answers: Answers) -> Iterator[Latest]:
    checkout, events = answers.checkout, answers.registration.events
    for folder in result_folders(events):
        path = f"{folder}/result.json"
        written = {event.files[path]: event for event in last_written(events, folder)}
        # After a merge there is one for each clone, and the checkout says which was kept.
        digest = kept if (kept := checkout.hasher.digest(path)) in written else [*written][-1]
        for content in checkout.archive.find({path: digest}).values():
            yield Latest(path, written[digest], parsed(content, folder))


def is_citable(answers: Answers, stored: Latest) -> bool:
    """Not once the record has moved on, nor if it was written before its data were private."""
    plan, result = answers.variant.pinned_plan.plan, stored.result
    is_planned = result.question in defined_in(plan)
    is_private = (
        answers.is_private(result.question) if is_planned else answers.checkout.private(plan)
    )
    if is_private and not result.private:
        return False
    if arm_name(result.standing, result.label) != REGISTERED:
        return True
    if not is_planned:
        return False
    if stored.event.inputs == inputs_digest(answers, result.question):
        return True
    now = answers.provenance(result.question)
    is_same = (now.standing, now.parts) == (result.standing, result.part_standings)
    tags = [
        {name: own.tag for name, own in each.items()} for each in (now.parts, result.part_standings)
    ]
    stands = now.tag == result.tag and (is_same or (bool(answers.lacking) and tags[0] == tags[1]))
    return stands and not is_overtaken(answers, stored)


def is_overtaken(answers: Answers, stored: Latest) -> bool:
    """By a departure that concerns it, even one that leaves its standing as it is."""
    ledger = answers.checkout.evidence.ledger
    later = (e for name in ledger.since(stored.event) for e in ledger.segments[name].departures())
    return stored.event.tag_id in ledger.withdrawn() or any(
        each.arm == REGISTERED and stored.result.question in each.questions
        for event in later
        for each in of_event(answers, event)
    )
