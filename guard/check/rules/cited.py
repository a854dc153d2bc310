"""The standings that a manuscript cites, against those that the whole record gives."""

from dataclasses import replace

from ....spec.compiled.depends import experiments_for
from ....spec.layout import REGISTERED, results_folder
from ...ledger.events import Wrote
from ...standing.history import StudyHistory
from ...standing.provenance import provenance
from ...standing.registration import Registration
from ..evidence import Evidence


def changed_standing(evidence: Evidence, writing: Wrote) -> str | None:
    """Word the first that is no longer true. No measurement is read; `verify` does that."""
    ledger = evidence.ledger
    events = list(ledger.events(evidence.ledger_files()))
    registration = Registration(evidence.in_force, events, ledger.events_apart())
    history = StudyHistory(registration, lambda _: {})
    cited = {
        event.folder: event.standing
        for event in ledger.of_type(Wrote)
        if not writing.sources.items().isdisjoint(event.files.items())
    }
    then = history_before(registration, evidence, writing)
    for question in registration.plan().questions:
        standing = cited.get(results_folder(REGISTERED, question))
        if not standing:
            continue
        now, before = standings_in(history, question), standings_in(then, question)
        written = before | {question: standing}  # the ledger holds no standing of a part
        for subject, present in now.items():
            # What only the measurements show is lacking on both sides.
            if present not in (written[subject], before[subject]):
                return f"{subject} is {present}, and no longer {written[subject]}"
    return None


def history_before(now: Registration, evidence: Evidence, writing: Wrote) -> StudyHistory:
    ledger = evidence.ledger
    events = list(ledger.events(ledger.segments.keys() - ledger.since(writing)))
    return StudyHistory(replace(now, events=events), lambda _: {})


def standings_in(history: StudyHistory, question: str) -> dict[str, str]:
    """Give the standing of a question, and of each of its parts."""
    plan, version = history.registration.plan(), history.registration.version
    names = experiments_for(plan, question)
    cells = [cell for name in names for cell in history.cells(version, name)]
    found = provenance(history, question, cells)
    standings = {question: found.standing}
    for part in plan.questions[question].parts:
        standings[f"{question}.{part}"] = found.parts.get(part, found).standing
    return standings
