"""Did an addendum change a question after its results could be seen?

The order comes from the tag that each event names, never from a date.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..spec.cells import Cell
from ..spec.depends import code_for, definition, experiments_for
from ..spec.plan import Plan
from .attempts import Attempts, CellRecord
from .chain import Event
from .layout import PILOT, REGISTERED, tag_name
from .pins import paths_of
from .registration import Edition, Registration


@dataclass
class Amendments:
    last_change: int = 1  # the last version that changed the question
    original: int | None = None  # the last version before the first amendment, if it had one
    because: list[str] = field(default_factory=list)
    disclosures: list[str] = field(default_factory=list)


def amendments(study: Registration, question: str) -> Amendments:
    found = Amendments()
    versions = [v for v in range(1, study.version + 1) if question in study.plan(v).questions]
    defined = [v for v in versions if study.plan(v).questions[question].is_defined]
    first = found.last_change = defined[0]
    # What was announced in time is the hypothesis, so a new wording is a new announcement.
    wordings = {v: study.plan(v).questions[question].hypothesis for v in versions if v <= first}
    announced = max(v for v in wordings if v == versions[0] or wordings[v] != wordings[v - 1])
    if seen := seen_before(study, announced, question, [first]):
        found.because.append(f"{tag_name(announced)} stated the hypothesis after {seen}.")
    elif seen := seen_before(study, first, question, [first]):
        found.disclosures.append(
            f"{tag_name(announced)} announced the question; "
            f"{tag_name(first)} defined it after {seen}."
        )
    elif names := lookalikes(study, first, question, measured(study)):
        found.disclosures.append(
            f"{tag_name(first)} defined the question after {names} had run the same factors on "
            "the same data and code."
        )
    for version in defined[1:]:
        if is_changed(study, version, question):
            found.last_change = version
            seen = seen_before(study, version, question, [version - 1, version])
            if names := lookalikes(study, version, question, off_plan(study, since=first)):
                seen = seen or f"{names} had tried its cells off the plan"
            if seen:
                found.original = found.original or version - 1
                found.because.append(f"{tag_name(version)} changed the question after {seen}.")
    found.because += under_withdrawn(study, question)
    return found


def inputs_of(plan: Plan, question: str) -> set[str]:
    """The registered paths of its data and code."""
    paths = {path for name in experiments_for(plan, question) for path in paths_of(plan, name)}
    return paths | set(code_for(plan, question))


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


def completed(study: Registration) -> list[Event]:
    return [event for event in [*study.events, *study.apart] if event["type"] == "complete"]


def measured(study: Registration) -> list[Event]:
    return [event for event in completed(study) if event["arm"] != PILOT]


def off_plan(study: Registration, since: int) -> list[Event]:
    """Pilots and post-hoc runs that were made once this version was locked."""
    tags = {lock.tag.id for lock in study.locks[since - 1 :]}
    return [e for e in completed(study) if e["arm"] != REGISTERED and e["tag_id"] in tags]


def before(study: Registration, version: int, events: list[Event]) -> list[Event]:
    earlier = {lock.tag.id for lock in study.locks[: version - 1]}
    return [event for event in events if event["tag_id"] in earlier]


def lookalikes(study: Registration, version: int, question: str, events: list[Event]) -> str:
    """The experiments that differ from the question's in settings alone, which may be trivial."""
    if not (events := before(study, version, events)):
        return ""
    edition = study.edition(version)
    cells = planned(edition, experiments_for(edition.plan, question))
    work = {likeness(cell.cell.factors, cell.data, cell.code) for cell in cells}
    alike = [e for e in events if likeness(e["factors"], e["data"], e["code"]) in work]
    return ", ".join(sorted({event["experiment"] for event in alike}))


def likeness(factors: dict, data: dict[str, str], code: dict[str, str]) -> tuple:
    return Cell("", factors).key, *sorted([*data.values(), *code.values()])


def planned(edition: Edition, experiments: Iterable[str]) -> list[CellRecord]:
    attempts = Attempts([])
    return [r for name in experiments for r in attempts.records(edition.plan, edition.pins, name)]


def seen_before(study: Registration, version: int, question: str, plans: list[int]) -> str | None:
    """What existed, when this version was locked, of the question as those versions define it."""
    events = before(study, version, measured(study))
    arrived = {path for lock in study.locks[:version] for path in lock.arrived}
    for number in plans if version > 1 else ():
        if names := overlap(study, number, question, events):
            return f"cells of {', '.join(names)} had completed"
        if paths := sorted(arrived & inputs_of(study.plan(number), question)):
            return f"{', '.join(paths)} had arrived"
    return None


def overlap(study: Registration, version: int, question: str, events: list[Event]) -> list[str]:
    """The experiments among these events that the question uses, or copies under a new name."""
    if not events:
        return []
    edition = study.edition(version)
    names = experiments_for(edition.plan, question)
    work = identities(edition, names)
    return sorted(
        {
            event["experiment"]
            for event in events
            if event["experiment"] in names
            or identity(event["factors"], event["definition"], event["data"]) in work
        }
    )


def identities(edition: Edition, experiments: Iterable[str]) -> set[str]:
    """What their cells measure, whatever the experiments are called."""
    cells = planned(edition, experiments)
    return {identity(record.cell.factors, record.definition, record.data) for record in cells}


def identity(factors: dict, definition: str, data: dict[str, str]) -> str:
    # A table has no factors, and its measurements are its file under any name and reading.
    if not factors and any(data.values()):
        return " ".join(sorted(data.values()))
    return f"{Cell('', factors).key.decode()} {definition}"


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
