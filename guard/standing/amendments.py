"""Did an addendum change a question after its results could be seen?"""

from dataclasses import dataclass, field

from ...spec.expressions.depends import definition, experiments_for
from ...spec.layout import tag_name
from ..ledger.events import Failed, Withdrew, of_type
from ..locks.pins import inputs_of, late_paths
from .prior_results import before, lookalikes, measured, overlap, scouting, seen_before
from .registration import Registration

RAN_ALIKE = "had run the same factors on the same data and program"


@dataclass
class Amendments:
    stated: int  # the version that first stated its hypothesis
    last_change: int  # the last version that changed the question
    original: int | None = None  # the last version before the first amendment, if it had one
    because: list[str] = field(default_factory=list)
    disclosures: list[str] = field(default_factory=list)


def amendments(registration: Registration, question: str) -> Amendments:
    versions = [
        v for v in range(1, registration.version + 1) if question in registration.plan(v).questions
    ]
    first, *later = [v for v in versions if registration.plan(v).questions[question].is_defined]
    # What was announced in time is the hypothesis, so a new wording is a new announcement.
    wordings = {
        v: registration.plan(v).questions[question].hypothesis for v in versions if v <= first
    }
    stated = max(v for v in wordings if v == versions[0] or wordings[v] != wordings[v - 1])
    found = Amendments(stated, last_change=first)
    judge_definition(registration, question, first, found)
    for version in (version for version in later if is_changed(registration, version, question)):
        found.last_change = version
        judge_change(registration, question, first, version, found)
    found.because += under_withdrawn(registration, question)
    return found


def judge_definition(
    registration: Registration, question: str, version: int, found: Amendments
) -> None:
    stated, defined = tag_name(found.stated), tag_name(version)
    if seen := seen_before(registration, found.stated, question, [version]):
        found.because.append(f"{stated} stated the hypothesis after {seen}.")
    elif seen := seen_before(registration, version, question, [version]):
        found.disclosures.append(
            f"{stated} announced the question; {defined} defined it after {seen}."
        )
    elif names := lookalikes(registration, version, question, measured(registration)):
        found.disclosures.append(f"{defined} defined the question after {names} {RAN_ALIKE}.")


def judge_change(
    registration: Registration, question: str, first: int, version: int, found: Amendments
) -> None:
    changed = f"{tag_name(version)} changed the question"
    seen = seen_before(registration, version, question, [version - 1, version])
    if not seen and (
        names := lookalikes(registration, version, question, scouting(registration, first))
    ):
        seen = f"{names} {RAN_ALIKE}"
    if seen:
        found.original = found.original or version - 1
        found.because.append(f"{changed} after {seen}.")
        return
    if names := lookalikes(registration, version, question, measured(registration)):
        found.disclosures.append(f"{changed} after {names} {RAN_ALIKE}.")
    experiments = experiments_for(registration.plan(version - 1), question)
    failed = [e for e in of_type(registration.events, Failed) if e.experiment in experiments]
    if count := len(before(registration, version, failed)):
        found.disclosures.append(f"{changed} after {count} attempt(s) had failed and left logs.")
    late = late_paths(registration.plan(version - 1)) & inputs_of(
        registration.plan(version - 1), question
    )
    if late and not registration.locks[version - 1].record_blob:
        found.disclosures.append(
            f"{changed} by a tag made by hand, which cannot show that {', '.join(sorted(late))} "
            "had not arrived."
        )


def is_changed(registration: Registration, version: int, question: str) -> bool:
    old, new = registration.plan(version - 1), registration.plan(version)
    if definition(old, question) != definition(new, question):
        return True
    if registration.locks[version - 1].pins.keys() & {*inputs_of(new, question), *old.locks}:
        return True
    # A program may read a constant that no expression names.
    experiments = experiments_for(new, question)
    read = {
        name
        for event in measured(registration)
        if event.experiment in experiments
        for name in event.constants
        if name in old.constants
    }
    return any(old.constants[name] != new.constants.get(name) for name in read)


def under_withdrawn(registration: Registration, question: str) -> list[str]:
    reasons = []
    for withdrawal in of_type(registration.events, Withdrew):
        events = [e for e in measured(registration) if e.tag_id in withdrawal.ids]
        if (
            question in withdrawal.questions
            or set(withdrawal.arrived) & inputs_of(registration.plan(), question)
            or overlap(registration, registration.version, question, events)
        ):
            name, reason = withdrawal.name, withdrawal.reason
            reasons.append(f"It had results under a {name} that was withdrawn: {reason}")
    return reasons
