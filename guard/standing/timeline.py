"""The order of locks and runs, for people to read. Dates are shown but prove nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...spec.layout import REGISTERED
from ...spec.loading.files import decision_files
from ...spec.plan.cells import Cell
from ...spec.plan.plan import Decision, KnownLimit
from ...spec.plan.stages import in_words
from ..ledger.events import (
    Attempt,
    Chose,
    Completed,
    Corrected,
    Counted,
    Deviated,
    Drew,
    Event,
    Kept,
    LogShown,
    Met,
    MetBlind,
    Opened,
    Pinned,
    SetAside,
    Timestamped,
    Tried,
    Unblinded,
    Withdrew,
    of_type,
)
from ..ledger.reading import Ledger
from .growth import size_of
from .looks import looks_of, seen_before
from .registration import Registration

ON_ANOTHER_BRANCH = "On another branch: "
STATES = ("complete", "failed", "interrupted", "watched")


@dataclass(frozen=True)
class Milestone:
    """A lock, and what was measured under it."""

    tag: str
    tag_id: str
    date: str
    title: str
    known_at_lock: str
    data: dict[str, bool]  # each data path that it registers -> whether it existed at the lock
    cells: dict[str, int]  # experiment -> cells completed under this tag
    libraries: dict[str, tuple[str, str]]  # where they differ: (at the lock, in the runs)
    seen: list[str]  # the looks before it, at any experiment of the study
    known_limits: list[str | KnownLimit]
    decisions: list[Decision]  # the records that it locks


@dataclass(frozen=True)
class Entry:
    """A run, deviation or other ledger event, in one line."""

    date: str
    tag: str | None
    what: str


def milestones(registration: Registration, experiments: Collection[str]) -> list[Milestone]:
    found, by_lock = [], defaultdict(list)
    looks = looks_of(registration)
    for event in of_type(registration.events, Completed):
        if event.arm == REGISTERED and event.experiment in experiments:
            by_lock[event.tag_id].append(event)
    for lock, version in zip(
        registration.locks, registration.plan().versions if registration.locks else [], strict=True
    ):
        events = by_lock[lock.tag.id]
        cells = {Cell(e.experiment, e.factors).key: e.experiment for e in events}
        used = {
            (name, lock.environments.get(e.experiment, lock.libraries).get(name, now), now)
            for e in events
            for name, now in e.libraries.items()
        }
        known = registration.locks[lock.version - 2].paths if lock.version > 1 else {}
        new = [path for path, role in lock.paths.items() if role == "data" and path not in known]
        found.append(
            Milestone(
                tag=lock.name,
                tag_id=lock.tag.id,
                date=lock.tag.date,
                title=version.title,
                known_at_lock=version.known_at_lock,
                data={path: path in [*lock.pins, *lock.arrived] for path in new},
                cells=dict(sorted(Counter(cells.values()).items())),
                libraries={name: (then, now) for name, then, now in sorted(used) if then != now},
                seen=seen_before(looks, lock.version),
                known_limits=version.known_limits,
                decisions=[registration.plan().decisions[n] for n in decision_files(lock.files)],
            )
        )
    return found


def entries(ledger: Ledger) -> Iterator[Entry]:
    merged = [("", ledger.segments[name].events) for name in sorted(ledger.segments)]
    for note, events in merged + [(ON_ANOTHER_BRANCH, part.events) for part in ledger.apart]:
        ends = [0, *(n for n, e in enumerate(events, 1) if isinstance(e, Chose)), len(events)]
        for stage in (events[start:end] for start, end in pairwise(ends)):
            for what in [*runs(stage), *filter(None, map(described, stage))]:
                yield Entry(events[0].time, events[0].tag, note + what)


def runs(events: Sequence[Event]) -> Iterator[str]:
    counts: dict[tuple[str, str], Counter[str]] = {}
    for event in of_type(events, Attempt):
        if isinstance(event, LogShown):
            continue
        counts.setdefault((event.arm, event.experiment), Counter())[event.type] += 1
    for (arm, experiment), count in counts.items():
        count["interrupted"] = count["started"] - count["complete"] - count["failed"]
        states = [f"{count[s]} {s}" for s in STATES if count[s] > 0]
        yield f"Ran {experiment} ({arm}): {', '.join(states)}."


def described(event: Event) -> str | None:
    match event:
        case Deviated():
            return f"Deviation: {event.what} Reason: {event.reason}"
        case SetAside():
            count = len(event.attempts)
            return f"{event.type.title()} of {count} attempt(s). Reason: {event.reason}"
        case Withdrew():
            return f"Withdrew {event.name}. Reason: {event.reason}"
        case Pinned():
            return f"Pinned at first use: {', '.join(event.pins)}."
        case Met():
            what = "`status` had met" if event.by_status else "Met"
            return f"{what} {', '.join(event.data)} {size_of(event)}."
        case MetBlind() if event.is_corrected or not event.is_unblinding:
            what = "Blind review of" if event.is_review else "Met, still blind:"
            size = f" with {event.rows:,} rows" if event.rows else ""
            how = f", on the stand-in {event.stand_in}" if event.stand_in else size
            return f"{what} {', '.join(event.paths)}{how}{', corrected' * event.is_corrected}."
        case Unblinded():
            return f"Unblinded {', '.join(event.paths)}."
        case Counted():
            went_on = ""
            for n in event.first_told:
                how = "was undecided, and went on" if n in event.undecided else "went on"
                went_on += f" The analysis at {n:,} {how}."
            if event.is_blind and event.stopped_at:
                went_on += f" The analysis at {event.stopped_at:,} said to stop."
            return f"Counted {event.people:,} of {event.size:,} in {event.sample}.{went_on}"
        case Kept():
            return f"Kept {len(event.attempts)} attempt(s) of earlier code. Reason: {event.reason}"
        case Chose():
            picks = "; ".join(in_words(pick["by"]) for pick in event.picks)
            return f"{event.question} picked {picks} ({event.arm})."
        case LogShown():
            return f"Read the log of {Cell(event.experiment, event.factors)} ({event.arm})."
        case Tried():
            return f"Blind pilot of {', '.join(event.experiments)}."
        case Drew() if event.libraries:
            names = sorted(event.libraries, key=lambda name: (name != "R", name.casefold()))
            versions = ", ".join(f"{name} {event.libraries[name]}" for name in names)
            return f"The functions for {event.folder} ran on {versions}."
        case Corrected():
            return (
                f"Correction of {len(event.figures)} figure(s) in {event.folder}, from prereg "
                f"{event.earlier_release} to {event.release}."
            )
        case Timestamped():
            return f"Timestamp from {event.authority}."
        case Opened() if event.reason:
            return f"Post-hoc arm {event.label}. Reason: {event.reason}"
    return None
