"""Did an addendum change a question after its results could be seen?"""

from dataclasses import dataclass, field

from ..spec.depends import definition, experiments_for
from .layout import tag_name
from .pins import inputs_of, late_paths
from .registration import Registration
from .sightings import before, lookalikes, measured, overlap, scouting, seen_before

RAN_ALIKE = "had run the same factors on the same data and program"


@dataclass
class Amendments:
    stated: int  # the version that first stated its hypothesis
    last_change: int  # the last version that changed the question
    original: int | None = None  # the last version before the first amendment, if it had one
    because: list[str] = field(default_factory=list)
    disclosures: list[str] = field(default_factory=list)


def amendments(study: Registration, question: str) -> Amendments:
    versions = [v for v in range(1, study.version + 1) if question in study.plan(v).questions]
    first, *later = [v for v in versions if study.plan(v).questions[question].is_defined]
    # What was announced in time is the hypothesis, so a new wording is a new announcement.
    wordings = {v: study.plan(v).questions[question].hypothesis for v in versions if v <= first}
    stated = max(v for v in wordings if v == versions[0] or wordings[v] != wordings[v - 1])
    found = Amendments(stated, last_change=first)
    judge_definition(study, question, first, found)
    for version in (version for version in later if is_changed(study, version, question)):
        found.last_change = version
        judge_change(study, question, first, version, found)
    found.because += under_withdrawn(study, question)
    return found


def judge_definition(study: Registration, question: str, version: int, found: Amendments) -> None:
    stated, defined = tag_name(found.stated), tag_name(version)
    if seen := seen_before(study, found.stated, question, [version]):
        found.because.append(f"{stated} stated the hypothesis after {seen}.")
    elif seen := seen_before(study, version, question, [version]):
        found.disclosures.append(
            f"{stated} announced the question; {defined} defined it after {seen}."
        )
    elif names := lookalikes(study, version, question, measured(study)):
        found.disclosures.append(f"{defined} defined the question after {names} {RAN_ALIKE}.")


def judge_change(
    study: Registration, question: str, first: int, version: int, found: Amendments
) -> None:
    changed = f"{tag_name(version)} changed the question"
    seen = seen_before(study, version, question, [version - 1, version])
    if not seen and (names := lookalikes(study, version, question, scouting(study, first))):
        seen = f"{names} {RAN_ALIKE}"
    if seen:
        found.original = found.original or version - 1
        found.because.append(f"{changed} after {seen}.")
        return
    if names := lookalikes(study, version, question, measured(study)):
        found.disclosures.append(f"{changed} after {names} {RAN_ALIKE}.")
    experiments = experiments_for(study.plan(version - 1), question)
    failed = [e for e in study.events if e["type"] == "failed" and e["experiment"] in experiments]
    if count := len(before(study, version, failed)):
        found.disclosures.append(f"{changed} after {count} attempt(s) had failed and left logs.")
    late = late_paths(study.plan(version - 1)) & inputs_of(study.plan(version - 1), question)
    if late and not study.locks[version - 1].record_blob:
        found.disclosures.append(
            f"{changed} by a tag made by hand, which cannot show that {', '.join(sorted(late))} "
            "had not arrived."
        )


def is_changed(study: Registration, version: int, question: str) -> bool:
    old, new = study.plan(version - 1), study.plan(version)
    if definition(old, question) != definition(new, question):
        return True
    if study.locks[version - 1].pins.keys() & {*inputs_of(new, question), *old.locks}:
        return True
    # A program may read a constant that no expression names.
    experiments = experiments_for(new, question)
    read = {
        name
        for event in measured(study)
        if event["experiment"] in experiments
        for name in event["constants"]
        if name in old.constants
    }
    return any(old.constants[name] != new.constants.get(name) for name in read)


def under_withdrawn(study: Registration, question: str) -> list[str]:
    reasons = []
    for withdrawal in (event for event in study.events if event["type"] == "withdrawal"):
        events = [e for e in measured(study) if e["tag_id"] in withdrawal["ids"]]
        if (
            question in withdrawal["questions"]
            or set(withdrawal["arrived"]) & inputs_of(study.plan(), question)
            or overlap(study, study.version, question, events)
        ):
            name, reason = withdrawal["name"], withdrawal["reason"]
            reasons.append(f"It had results under a {name} that was withdrawn: {reason}")
    return reasons
