"""Where a question's numbers do not come from the code and data that were pinned."""

import math
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ...spec.compiled.depends import definition, experiments_for, root_of
from ...spec.results.result import Deviation
from ..ledger.events import (
    Completed,
    Deviated,
    Ended,
    Failed,
    Invalidated,
    Pinned,
    of_type,
)
from ..locks.pins import inputs_of, pin_digest
from .cells.attempts import CellRecord
from .counts import broken_counts
from .excuses import excuse
from .growth import earlier_versions
from .history import StudyHistory
from .registration import Registration
from .stages import second_looks

NOT_LOGGED = "None was logged."
LIMITS = {"time_limit": "time", "memory_limit": "memory"}  # by the cause of a failure


class Departures(NamedTuple):
    counted: list[Deviation]
    excused: list[str]  # they cannot have bent a verdict, and are only disclosed


def departures_of(history: StudyHistory, question: str, cells: Sequence[CellRecord]) -> Departures:
    registration, found = history.registration, Departures([], [])
    for event in logged(registration, question):
        if why := excuse(history, question, event):
            found.excused.append(f"{event.what} {why} Reason: {event.reason}")
        else:
            kind = "shrink" if event.shrink else "deviation"
            found.counted.append(Deviation(kind=kind, what=event.what, reason=event.reason))
    found.counted.extend(replaced_before_pinning(registration, question))
    found.counted.extend(
        [*invalidated(cells), *rescued(registration, cells), *mixed_libraries(cells)]
    )
    counted, excused = second_looks(registration, cells)
    return Departures(found.counted + counted, found.excused + excused)


def logged(registration: Registration, question: str) -> Iterator[Deviated]:
    plan = registration.pinned_plan().plan
    experiments, inputs = set(experiments_for(plan, question)), inputs_of(plan, question)
    # A shrink step may set a value that other experiments share.
    is_reshaped = definition(plan, question) != definition(registration.plan(), question)
    named = zip(registration.locks, registration.versions(), strict=True)
    too_early = {lock.tag.id for lock, then in named if root_of(question) not in then.questions}
    # One under a withdrawn tag counts too, even if all that it named has been renamed since.
    for event in of_type(registration.events, Deviated):
        is_orphan = event.experiments and not plan.experiments.keys() & set(event.experiments)
        if (
            experiments & set(event.experiments)
            or (
                root_of(question) in event.questions
                and (not event.pins or inputs & event.pins.keys())
            )
            or (event.tag_id not in too_early and inputs & event.pins.keys())
            or (event.shrink and is_reshaped)
            or (is_orphan and not event.pins and not event.shrink)
        ):
            yield event


def replaced_before_pinning(registration: Registration, question: str) -> Iterator[Deviation]:
    """A file that the lock could not pin was met at full size, or used, as another version."""
    inputs = inputs_of(registration.plan(), question)
    for path in sorted(inputs):
        used = {
            pin_digest(e.pins[path]) for e in of_type(registration.events, Pinned) if path in e.pins
        }
        if not used:
            continue
        until = (
            e
            for e in takewhile(
                lambda e, p=path: not (isinstance(e, Pinned) and p in e.pins), registration.events
            )
        )
        used |= {(e.data | e.code).get(path, "") for e in of_type(until, Ended) if e.tag} - {""}
        if len(used) > 1:
            what = f"Another version of {path} was analysed than the one that is pinned."
            yield Deviation(kind="deviation", what=what, reason=NOT_LOGGED)
    for version in earlier_versions(registration, question):
        if version.fault:
            what = f"{version.paths} {version.fault} after {version.meeting} {version.size}."
            yield Deviation(kind="data", what=what, reason=NOT_LOGGED)
    for what in dict.fromkeys(broken_counts(registration, question)):
        yield Deviation(kind="data", what=what, reason=NOT_LOGGED)


def invalidated(cells: Sequence[CellRecord]) -> Iterator[Deviation]:
    """But not where a change of code called for it, and the cell then measured the same."""
    touched: dict[tuple[str, str], set[bytes]] = {}
    for record in cells:
        for attempt, event in record.set_aside:
            if isinstance(event, Invalidated) and not is_superseded(attempt, record):
                touched.setdefault((record.cell.experiment, event.reason), set()).add(
                    record.cell.key
                )
    for (experiment, reason), keys in touched.items():
        what = f"{len(keys)} cell(s) of {experiment} were invalidated."
        yield Deviation(kind="invalidation", what=what, reason=reason)


def is_superseded(attempt: Ended, record: CellRecord) -> bool:
    if record.state != "complete" or attempt.code in ({}, record.attempt.code):
        return False
    now = record.attempt.files[record.attempt.measurement]
    return not isinstance(attempt, Completed) or attempt.files[attempt.measurement] == now


def rescued(registration: Registration, cells: Sequence[CellRecord]) -> Iterator[Deviation]:
    """A limit that was raised after it had killed a cell."""
    plans = dict(
        zip((lock.tag.id for lock in registration.locks), registration.versions(), strict=True)
    )
    failed = (event for record in cells for event in of_type(record.history, Failed))
    kills = {(e.experiment, str(e.tag_id), LIMITS[e.cause]) for e in failed if e.cause in LIMITS}
    for experiment, tag_id, limit in sorted(kills):
        if tag_id in plans:
            then, now = (
                plan.experiments[experiment].limits()[limit] or math.inf
                for plan in (plans[tag_id], registration.plan())
            )
            if now > then:
                what = f"The {limit} limit of {experiment} was raised after it had killed a cell."
                yield Deviation(kind="limit", what=what, reason="An addendum gives it.")


def mixed_libraries(cells: Sequence[CellRecord]) -> Iterator[Deviation]:
    """Where equal duplicates ran under two versions, one version may serve for all the cells."""
    used: dict[tuple[str, str], list[set[str]]] = {}
    for record in cells:
        for library in record.attempt.libraries if record.state == "complete" else ():
            versions = {
                event.libraries.get(library, "") for event in of_type(record.live, Completed)
            }
            used.setdefault((record.cell.experiment, library), []).append(versions)
    for (experiment, library), versions in used.items():
        if not set.intersection(*versions) or any(" and " in v for v in set.union(*versions)):
            each = sorted({v for text in set.union(*versions) for v in text.split(" and ")})
            what = f"{experiment} ran on {library} {' and '.join(each)}."
            yield Deviation(kind="libraries", what=what, reason="It changed in mid-experiment.")
