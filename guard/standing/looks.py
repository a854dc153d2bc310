"""Every event after which someone could know outcomes, and the locks that it came before.

The order comes from the tag that each event names, never from a date.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from ...spec.layout import PILOT, REGISTERED, TAG, version_in
from ..ledger.events import (
    Completed,
    Counted,
    Ended,
    Event,
    Failed,
    LogShown,
    Met,
    MetBlind,
    Unblinded,
    Watched,
    Withdrew,
    of_type,
)
from ..locks.reading import Lock, declared_blind
from .registration import Registration

Shown = Literal["measurement", "log", "file", "blind"]


class Look(NamedTuple):
    locks: int  # it came after this many of the locks in force, and before all later ones
    shows: Shown
    what: str  # a clause: "cells of E1 had completed"
    event: Ended | None = None  # the attempt; None for late data that had arrived
    data: Mapping[str, str] = {}  # the paths that it saw, with their digests where they are known
    table: Mapping[str, Any] = {}  # a `TableDigests`
    withdrawn: bool = False  # it was made under a tag that is no longer a lock
    is_interim: bool = False  # it told a decision that rests on the true outcomes, even if blind

    @property
    def is_pilot(self) -> bool:
        return self.event is not None and self.event.arm == PILOT

    @property
    def may_show_outcome(self) -> bool:
        is_harmless = isinstance(self.event, Failed) and self.event.is_harmless
        return self.event is not None and not is_harmless


def looks_of(registration: Registration) -> list[Look]:
    in_force = {None, *(lock.tag.id for lock in registration.locks)}
    looks = [
        look._replace(withdrawn=event.tag_id not in in_force)
        for event, locks in dated(registration)
        for look in looks_in(event, locks)
    ]
    for lock in registration.locks:
        looks += arrivals_at(registration, lock)
        looks += [arrival(lock.version - 1, met["data"], met["table"]) for met in lock.met]
    return looks


def arrivals_at(registration: Registration, lock: Lock) -> Iterator[Look]:
    """Blind data that are there at their first lock are on record, and no look."""
    earlier = registration.locks[: lock.version - 1]
    blind = declared_blind(earlier)
    before = [e for e, locks in dated(registration) if locks < lock.version] if blind else []
    unblinded = {path for event in of_type(before, Unblinded) for path in event.paths}
    for path in lock.arrived:
        if earlier and path in earlier[-1].paths and path not in unblinded:
            yield bare_arrival(len(earlier), path, is_blind=path in blind)


def dated(registration: Registration) -> list[tuple[Event, int]]:
    """Each event, with the number of locks in force that came before it."""
    versions = {lock.tag.id: lock.version for lock in registration.locks}
    found, standing = [], registration.version
    for event in reversed([*registration.apart, *registration.events]):
        if isinstance(event, Withdrew):  # whatever took its number came later
            standing = min(standing, (version_in(TAG, event.name) or 1) - 1)
        if event.tag_id in versions and not isinstance(event, Withdrew):
            found.append((event, versions[event.tag_id]))
        else:
            found.append((event, min(standing, (version_in(TAG, event.tag or "") or 1) - 1)))
    return found[::-1]


def looks_in(event: Event, locks: int) -> Iterator[Look]:
    match event:
        case Completed():
            yield Look(
                locks,
                "measurement",
                f"{cells(event)} had completed",
                event,
                event.data,
                event.table,
            )
        case LogShown():
            what = f"the logs of failed {cells(event)} had been read"
            yield Look(locks, "log", what, event, event.data)
        case Watched():
            yield Look(
                locks, "log", f"{cells(event)} had been watched as they ran", event, event.data
            )
        case Failed() if event.files:  # a withheld log is none of them
            yield Look(locks, "log", f"{cells(event)} had failed and left logs", event, event.data)
        case Met():
            yield arrival(locks, event.data, event.table)
        case MetBlind() if not event.is_unblinding:
            how = "had been reviewed blind" if event.is_review else "had arrived, still blind"
            yield Look(locks, "blind", f"{', '.join(event.paths)} {how}", None, unread(event.paths))
        case Unblinded():
            what = f"{', '.join(event.paths)} had been unblinded"
            yield Look(locks, "file", what, None, unread(event.paths))
        case Counted():
            for count in event.first_told:
                what = f"the analysis of {event.sample} at {count:,} had gone on"
                shows = "blind" if event.is_blind else "file"
                yield Look(locks, shows, what, None, event.data, is_interim=True)
            if event.is_blind and event.stopped_at:  # that gives the verdict away
                what = f"the analysis of {event.sample} at {event.stopped_at:,} had said to stop"
                yield Look(locks, "file", what, None, event.data)
        case Withdrew():
            for path in event.arrived:
                yield bare_arrival(locks, path, is_blind=path in event.blind)


def unread(paths: Iterable[str]) -> dict[str, str]:
    return dict.fromkeys(paths, "")


def bare_arrival(locks: int, path: str, *, is_blind: bool) -> Look:
    """Note a file that was there, and was not opened."""
    if is_blind:
        return Look(locks, "blind", f"{path} had arrived, still blind", None, unread([path]))
    return arrival(locks, unread([path]), {})


def arrival(locks: int, data: Mapping[str, str], table: Mapping[str, Any]) -> Look:
    return Look(locks, "file", f"{', '.join(data)} had arrived", None, data, table)


def cells(event: Ended) -> str:
    arm = {REGISTERED: "", PILOT: "pilot "}.get(event.arm, "post-hoc ")
    return f"{arm}cells of {event.experiment}"


def seen_before(looks: Iterable[Look], version: int) -> list[str]:
    """Word each kind of look that came before that version's lock."""
    return sorted({look.what for look in looks if look.locks < version})
