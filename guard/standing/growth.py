"""Late data may only grow: each version that a run met, held against the one that is pinned."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from ...spec.compiled.depends import experiments_for
from ...spec.layout import PILOT, REGISTERED
from ...spec.plan.data import Data
from ..ledger.events import Completed, Met, PinChange, of_type
from ..locks.pins import collected_paths, inputs_of, pin_digest
from .matching import compared_for
from .registration import Registration


class EarlierVersion(NamedTuple):
    paths: str
    size: str  # a phrase: "with 39 rows"
    meeting: str  # a clause: "`run` had met it"
    fault: str | None  # why it is a deviation; None if the data only grew


def earlier_versions(registration: Registration, subject: str) -> Iterator[EarlierVersion]:
    plan, pins = registration.plan(), registration.pinned_plan().pins
    digests = {path: pin_digest(pin) for path, pin in pins.items()}
    inputs = inputs_of(plan, subject)
    events = of_type([*registration.apart, *registration.events], Met)
    met = [e for e in events if e.data.keys() & inputs and e.data.keys() <= pins.keys()]
    pinned = [e for e in met if e.data.items() <= digests.items()]
    for event in (e for e in met if e not in pinned):
        finals = [each for each in pinned if each.data.keys() & event.data.keys()]
        finals = [each for each in finals if each.entry == event.entry] or finals
        # Where a sample's `size` says when to stop, a run has only counted the people.
        is_collected = not collected_paths(plan).isdisjoint(event.data)
        if event.table:
            least = min(sizes_of(plan.data, event.entry), default=0)
            is_enough = event.table["rows"] >= least and not event.was_refused
            is_enough = is_enough and not is_collected
            yield from version_of(event, finals, subject, is_enough=is_enough)
        elif not is_collected:  # nobody was counted in a file that was caught half written
            has_grown = any(event.id in each.extends for each in finals)
            yield earlier_version(event, None if has_grown else "changed")
    for final in {each.entry: each for each in pinned if each.table}.values():
        for event in interim_analyses(registration, subject, final):
            # An outcome at any size can steer what is collected next.
            for version in version_of(event, [final], subject, is_enough=True):
                is_copy = event.data.keys().isdisjoint(final.data)
                size = f"{version.size}, as the copy {version.paths}" if is_copy else version.size
                yield version._replace(paths=", ".join(final.data), size=size)


def sizes_of(entries: Mapping[str, Data], name: str) -> list[int]:
    return entries[name].sizes() if name in entries else []


def interim_analyses(registration: Registration, subject: str, final: Met) -> Iterator[Completed]:
    """Find the tables that were analysed off the plan, in place of late data not yet pinned."""
    plan = registration.plan()
    own = [
        e for e in experiments_for(plan, subject) if final.entry in plan.experiments[e].data_names()
    ]
    before = takewhile(
        lambda e: not (isinstance(e, PinChange) and e.pins.keys() & final.data.keys()),
        registration.events,
    )
    for event in of_type([*registration.apart, *before], Completed):
        if event.arm == REGISTERED or not (event.tag and event.table):
            continue
        if event.arm != PILOT and event.experiment in own:
            # A sealed file leaves nothing to choose.
            if final.entry in plan.data and not plan.data[final.entry].sha256:
                yield event
        elif compared_for(final.table, "shows", event.table, subject):
            yield event


def version_of(
    event: Met | Completed, finals: list[Met], subject: str, *, is_enough: bool
) -> Iterator[EarlierVersion]:
    """Give nothing for a version with the very rows that are pinned."""
    tables = [each.table for each in finals if each.table]
    is_kept = any(keeps_rows_of(table, event.table, subject) for table in tables)
    if is_kept and any(table["rows"] == event.table["rows"] for table in tables):
        return
    if is_enough:
        yield earlier_version(event, "grew" if is_kept else "changed")
    elif is_kept or not any("keeps" in table for table in tables):  # before 0.4.0 none could tell
        yield earlier_version(event, None)
    else:
        yield earlier_version(event, "cannot be shown to have kept every row")


def keeps_rows_of(table: Mapping[str, Any], earlier: Mapping[str, Any], subject: str) -> bool:
    is_kept = compared_for(table, "keeps", earlier, subject)
    if is_kept is not None:
        return is_kept
    if table["digest"] == earlier["digest"]:  # it leaves out the names, which may have been swapped
        shared = table["columns"].keys() & earlier["columns"].keys()
        return all(table["columns"][name] == earlier["columns"][name] for name in shared)
    return earlier["digest"] in table.get("starts", {}).values()


def earlier_version(event: Met | Completed, fault: str | None) -> EarlierVersion:
    return EarlierVersion(", ".join(event.data), size_of(event), meeting_of(event), fault)


def meeting_of(event: Met | Completed) -> str:
    if isinstance(event, Completed):
        return f"the post-hoc run `{event.arm.partition('/')[2]}` had analysed it"
    return "`status` had counted it" if event.by_status else "`run` had met it"


def size_of(event: Met | Completed) -> str:
    if isinstance(event, Met) and not event.table:
        return f"at {event.size:,} unreadable bytes"
    bound = "at least " if isinstance(event, Met) and event.by_status else ""
    return f"with {bound}{event.table['rows']:,} rows"
