"""Data and code are as they were pinned, or as a logged deviation left them."""

from collections.abc import Collection, Iterator, Sequence

from ....spec.layout import LEDGER
from ...ledger.events import Counted, Pinned, of_type
from ...locks.in_force import pin_states
from ...locks.pins import Pin, covers, is_unlisted, pin_digest
from ..evidence import Evidence
from ..snapshots import POINTER, WORKING_TREE, Snapshot
from ..stored_files import UPDATE, within
from .finding import NOTE, Finding, listed, restoring

SHOWN = 5  # files per pin
MISSING = "is missing"


def pin_findings(evidence: Evidence, *, whole_record: bool) -> Iterator[Finding]:
    ledger = evidence.ledger
    states = pin_states(evidence.in_force, ledger.events())
    # A checkout from before a deviation has neither the event nor the changed file.
    here = evidence.ledger_files()
    local = pin_states(evidence.in_force, ledger.events(here))[-1]
    fresh = newly_pinned(evidence)
    counted = {pair for event in ledger.of_type(Counted) for pair in event.data.items()}
    for path, pin in states[-1].items():
        ever = [state[path] for state in states if path in state]
        faults: dict[tuple[str, str], list[str]] = {}
        for snapshot in evidence.snapshots:
            if path in fresh and snapshot.name != WORKING_TREE:
                continue  # git may still hold the data as they were coming in
            # A commit may hold a deviation's event without its file yet, or the other way round.
            allowed = [pin, local.get(path, pin)] if snapshot.name == WORKING_TREE else ever
            for fault in faults_in(evidence, snapshot, path, allowed):
                faults.setdefault(fault, []).append(snapshot.name)
        if (path, pin_digest(pin)) in counted and is_only_other_content(faults):
            yield grown(path)
            continue
        for (file, how), where in list(faults.items())[:SHOWN]:
            yield off_pin(evidence, path, file, how, where)
        if (
            whole_record
            and not faults
            and any(faults_in(evidence, evidence.snapshots[-1], path, [pin]))
        ):
            yield Finding(
                "pin",
                path,
                f"A deviation that this checkout does not hold has replaced the pin of {path}.",
                "Merge the branch that holds it. Or go back to this version, on record: "
                '`prereg deviate --reason "..."`.',
            )
        yield from unchecked(evidence, path, pin, {file for file, _ in faults})


def is_only_other_content(faults: Collection[tuple[str, str]]) -> bool:
    return bool(faults) and all(how != MISSING for _, how in faults)


def grown(path: str) -> Finding:
    """More people may arrive after a sample is complete. To tell that takes reading the table."""
    what = f"Not checked: {path} has changed since its sample was complete."
    remedy = "Later arrivals change nothing. `prereg status` tells whether that is all."
    return Finding("pin", path, what, remedy, NOTE)


def newly_pinned(evidence: Evidence) -> set[str]:
    """List the data that were pinned at first use, where no commit holds that event yet."""
    fresh, committed = set(), set()
    for name, segment in evidence.ledger.segments.items():
        paths = committed if f"{LEDGER}/{name}" in evidence.history.all_paths else fresh
        paths.update(path for event in of_type(segment.events, Pinned) for path in event.pins)
    roles = evidence.in_force[-1].paths if evidence.in_force else {}
    at_lock = {path for lock in evidence.in_force for path in lock.pins}
    return {path for path in fresh - committed - at_lock if roles.get(path) == "data"}


def faults_in(
    evidence: Evidence, snapshot: Snapshot, path: str, allowed: Sequence[Pin]
) -> Iterator[tuple[str, str]]:
    if any(map(is_unlisted, allowed)):
        present = []
    elif snapshot.name == WORKING_TREE:
        present = evidence.pinned_now[path]
    else:
        present = [file for file in snapshot.digests if covers(path, file)]
    for file in sorted({*present, *(file for pin in allowed for file in pin)}):
        digest = snapshot.digests.get(file)
        if digest == POINTER or any(pin.get(file) == digest for pin in allowed):
            continue
        if digest is not None:
            yield (
                file,
                "differs from its pin" if any(file in pin for pin in allowed) else "was added",
            )
        elif must_exist(evidence, snapshot, path, file):
            yield file, MISSING


def must_exist(evidence: Evidence, snapshot: Snapshot, path: str, file: str) -> bool:
    """Data may be kept out of git, and so be absent from a clone."""
    if snapshot.name == WORKING_TREE and file in evidence.snapshots[-2].digests:
        return True
    if evidence.in_force[-1].paths[path] == "data" or within(snapshot.unread)(file):
        return False
    held = file in evidence.in_submodules or any(file in lock.tree for lock in evidence.in_force)
    return held or (snapshot.name == WORKING_TREE and file in evidence.lost_links)


def off_pin(evidence: Evidence, path: str, file: str, how: str, where: list[str]) -> Finding:
    role = {"data": "data", "code": "code", "locks": "file"}.get(evidence.in_force[-1].paths[path])
    under = f" under {path}" if path != file else ""
    pinned = pin_states(evidence.in_force, evidence.ledger.events())[-1][path].get(file)
    tagged = [
        lock.name
        for lock in evidence.in_force
        if file in lock.tree and pinned and lock.pins.get(path, {}).get(file) == pinned
    ]
    if tagged:
        back = f"Restore it with {restoring(evidence, file, tagged[-1], where)}."
    elif pinned and file in evidence.in_submodules:
        back = f"Put the pinned file back in its submodule. After a pull, {UPDATE} does."
    else:
        back = "Remove it." if how == "was added" else "Put the pinned file back."
    return Finding(
        "pin",
        path,
        f"Pinned {role}{under}: {file} {how} ({listed(where)}).",
        f'{back}\nOr keep the change, on record: `prereg deviate --reason "..."`.',
    )


def unchecked(evidence: Evidence, path: str, pin: Pin, faulty: set[str]) -> Iterator[Finding]:
    snapshot = evidence.snapshots[-1]
    absent = [
        file
        for file in pin
        if (file in snapshot.pointers or file not in snapshot.digests) and file not in faulty
    ]
    if absent and snapshot.name == WORKING_TREE:
        why = POINTER if absent[0] in snapshot.digests else "not in this checkout"
        more = f", like {len(absent) - 1} more of {path}" if len(absent) > 1 else ""
        remedy = UPDATE if within(snapshot.unread)(absent[0]) else ""
        yield Finding("pin", path, f"Not checked: {absent[0]} is {why}{more}.", remedy, NOTE)
