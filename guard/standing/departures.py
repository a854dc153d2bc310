"""Where a question's numbers do not come from the code and data that were pinned."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from ...spec.compiled.depends import definition, experiments_for
from ...spec.results.result import Deviation
from ..ledger.events import (
    Completed,
    Deviated,
    Ended,
    Failed,
    Invalidated,
    Met,
    Pinned,
    of_type,
)
from ..locks.pins import inputs_of, pin_digest
from .cells.attempts import CellRecord
from .excuses import excuse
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
    since = {lock.tag.id for lock, then in named if question in then.questions}
    locks = {lock.tag.id for lock in registration.locks}
    # What was pinned under a withdrawn tag went with it.
    for event in (
        e for e in of_type(registration.events, Deviated) if e.tag_id in locks or e.shrink
    ):
        if (
            experiments & set(event.experiments)
            or question in event.questions
            or (event.tag_id in since and inputs & event.pins.keys())
            or (event.shrink and is_reshaped)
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
    for met, is_full in replaced_versions(registration, inputs):
        if is_full:
            what = f"{', '.join(met.data)} changed after `run` had met it {size_of(met)}."
            yield Deviation(kind="data", what=what, reason=NOT_LOGGED)


def replaced_versions(
    registration: Registration, inputs: Collection[str]
) -> Iterator[tuple[Met, bool]]:
    """Late data as `run` met them, where other rows are pinned; and if they may have been whole."""
    plan, pins = registration.plan(), registration.pinned_plan().pins
    met = [
        e
        for e in of_type([*registration.apart, *registration.events], Met)
        if e.data.keys() & inputs
    ]
    pinned = [
        e
        for e in met
        if all(path in pins and pin_digest(pins[path]) == e.data[path] for path in e.data)
    ]
    for event in met:
        if event in pinned or event.data.keys() - pins.keys():
            continue
        if event.table and any(
            holds_the_same(event.table, each.table) for each in pinned if each.table
        ):
            continue
        least = min(plan.data[event.entry].sizes(), default=0) if event.entry in plan.data else 0
        has_grown = any(event.id in each.extends for each in pinned)
        yield event, event.table["rows"] >= least if event.table else not has_grown


def holds_the_same(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """The digest of the rows leaves out the names of columns, which may have been swapped."""
    shared = one["columns"].keys() & other["columns"].keys()
    return one["digest"] == other["digest"] and all(
        one["columns"][n] == other["columns"][n] for n in shared
    )


def size_of(met: Met) -> str:
    return f"with {met.table['rows']:,} rows" if met.table else f"at {met.size:,} unreadable bytes"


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
