"""Each lock is the tag that it has always been, and came before its results."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ....spec.errors import CannotVerify
from ....spec.layout import PILOT, RECORD_FILE, RESULTS, TAG, record_file, tag_name, version_in
from ...ledger.events import Ended, Withdrew
from ...locks.pins import covers
from ...locks.reading import Lock
from ..evidence import Evidence
from .finding import NOTE, Finding, listed


class LockTrace(NamedTuple):
    """A sign that a lock of this number was once made."""

    version: int
    source: str
    tag_id: str | None = None
    record: str | None = None  # the blob id of its lock record
    ours: bool = True  # False where only another branch shows it


def traces(evidence: Evidence) -> list[LockTrace]:
    """Those that no withdrawal explains."""
    ledger, history = evidence.ledger, evidence.history
    named = {(event.tag, event.tag_id) for event in ledger.events() if event.tag}
    tags = [
        *(
            (name, tag_id, "this repository's journal")
            for name, tag_id in sorted(evidence.seen_tags)
        ),
        *((name, tag_id, "the ledger") for name, tag_id in sorted(named)),
        *(
            (tag_name(lock.version - 1), lock.previous, record_file(lock.version))
            for lock in evidence.locks
            if lock.previous
        ),
    ]
    found = [LockTrace(version_in(TAG, name) or 0, source, tag_id) for name, tag_id, source in tags]
    apart = {(event.tag, event.tag_id) for event in ledger.events_apart() if event.tag}
    for name, tag_id in sorted(apart):
        source = "the ledger of another branch"
        found.append(LockTrace(version_in(TAG, name) or 0, source, tag_id, ours=False))
    # A record that was edited later is no new lock; one that was added is.
    records = [(edit.path, edit.blob, True) for edit in history.ours if edit.added]
    records += [(edit.path, edit.blob, False) for edit in history.others if edit.added]
    records += [
        (path, blob, True)
        for path, blob in evidence.record_blobs.items()
        if path not in history.our_paths
    ]
    for path, blob, ours in records:
        if version := version_in(RECORD_FILE, path):
            found.append(LockTrace(version, f"{path} in git's history", record=blob, ours=ours))
    retired = ledger.withdrawn()
    return [trace for trace in found if (trace.tag_id or trace.record) not in retired]


def earlier_locks(evidence: Evidence, version: int) -> list[LockTrace]:
    """Traces of a lock of this number other than the present one."""
    lock = evidence.locks[version - 1] if version <= len(evidence.locks) else None
    present = {lock.tag.id, lock.record_blob} if lock else set()
    return [
        trace
        for trace in traces(evidence)
        if trace.version == version and (trace.tag_id or trace.record) not in present
    ]


def tag_findings(evidence: Evidence) -> Iterator[Finding]:
    found = traces(evidence)
    highest = max([0, *evidence.tags, *(trace.version for trace in found if trace.ours)])
    for lock in evidence.locks:
        yield from moved(lock, [trace for trace in found if trace.version == lock.version])
    if highest > len(evidence.locks) and not any(lock.fault for lock in evidence.locks):
        version = len(evidence.locks) + 1
        yield absent(evidence, version, [trace for trace in found if trace.version == version])
    for lock in evidence.locks[len(evidence.in_force) :]:
        what = f"This checkout is from before {lock.name}, so that lock is not checked here."
        if not lock.fault:
            yield Finding("tag", lock.name, what, code=NOTE)


def moved(lock: Lock, found: Sequence[LockTrace]) -> Iterator[Finding]:
    others = [t for t in found if (t.tag_id or t.record) not in (lock.tag.id, lock.record_blob)]
    old_id = next((trace.tag_id for trace in others if trace.tag_id), None)
    back = (
        f"Put it back with `git update-ref refs/tags/{lock.name} {old_id}`. Or " if old_id else ""
    )
    if lock.fault:
        retire = f'`prereg withdraw {lock.name} --reason "..."`'
        remedy = f"{back}{'r' if back else 'R'}etire it with {retire}."
        yield Finding("tag", lock.name, f"{lock.name} is no valid lock: {lock.fault}", remedy)
    elif others:
        sources = listed(dict.fromkeys(trace.source for trace in others))
        retire = f'`prereg withdraw {lock.name} --earlier --reason "..."`'
        yield Finding(
            "tag",
            lock.name,
            f"{lock.name} was moved or made again: another lock of that name is in {sources}.",
            f"{back}{'p' if back else 'P'}ut the other lock on record as retired with {retire}. "
            f"If a colleague took the number first, retire your own: the same without --earlier.",
        )


def absent(evidence: Evidence, version: int, found: Sequence[LockTrace]) -> Finding:
    name = tag_name(version)
    sources = listed(dict.fromkeys(trace.source for trace in found)) if found else "a higher number"
    was_here = [tag_id for tag, tag_id in sorted(evidence.seen_tags) if tag == name]
    was_here = [tag_id for tag_id in was_here if any(trace.tag_id == tag_id for trace in found)]
    if evidence.remote and not was_here:
        # git will not fetch over a withdrawn tag of the same name unless it is told to.
        withdrawn = any(event.name == name for event in evidence.ledger.of_type(Withdrew))
        fetch = f"git fetch {evidence.remote} --tags{' --force' if withdrawn else ''}"
        return Finding(
            "tag",
            name,
            f"The tag {name} is not in this clone, but is implied by {sources}.",
            f"`{fetch}`. If it is not there either, whoever locked the plan must "
            f"run `git push {evidence.remote} {name}`.",
            CannotVerify.exit_code,
        )
    ids = was_here + [trace.tag_id for trace in found if trace.tag_id]
    back = (
        f"`git update-ref refs/tags/{name} {ids[0]}`" if ids else "`git fetch --tags` from a clone"
    )
    retired = name if found else tag_name(max(evidence.tags, default=version))
    retire = f'`prereg withdraw {retired} --reason "..."`'
    what = f"The tag {name} is missing, but is implied by {sources}."
    return Finding("tag", name, what, f"Put it back with {back}. Or go on record with {retire}.")


def results_before(
    evidence: Evidence, version: int, experiment: str, files: Sequence[str]
) -> list[str]:
    """Signs that an experiment ran, other than as a pilot, before the version that introduces it.

    `files` are the files under results/ at the time of that lock, without its registered data.
    """
    earlier = {lock.tag.id for lock in evidence.locks[: version - 1]}
    events = evidence.ledger.of_type(Ended)
    arms = {
        event.arm
        for event in events
        if event.experiment == experiment and event.arm != PILOT and event.tag_id in earlier
    }
    recorded = {path for event in events for path in event.files}
    strays = [f for f in files if f.startswith(f"{RESULTS}/{experiment}/") and f not in recorded]
    visible = [file for file in strays if not file.rpartition("/")[2].startswith(".")]
    return [*(f"a {arm} run in the ledger" for arm in sorted(arms)), *visible[:3]]


def dropped_questions(before: Collection[str], after: Collection[str]) -> str | None:
    if gone := [name for name in before if name not in after]:
        return f"It removes {listed(gone)}. A registered question stays, even if it is never run."
    return None


def order_findings(evidence: Evidence) -> Iterator[Finding]:
    known: set[str] = set()
    for before, lock in pairwise(evidence.in_force):
        if what := dropped_questions(before.resolved["questions"], lock.resolved["questions"]):
            retire = f'Retire the tag with `prereg withdraw {lock.name} --reason "..."`.'
            yield Finding("tag", lock.name, f"{lock.name}: {what}", retire)
    for lock in evidence.in_force:
        results = [file for file in lock.tree if file.startswith(f"{RESULTS}/")]
        introduced = sorted(lock.resolved["experiments"].keys() - known)
        files = (
            [f for f in results if not any(covers(p, f) for p in lock.paths)] if introduced else []
        )
        for experiment in introduced:
            if signs := results_before(evidence, lock.version, experiment, files):
                yield Finding(
                    "tag",
                    lock.name,
                    f"{experiment} had results before {lock.name} registered it: {listed(signs)}.",
                    f'Retire the tag with `prereg withdraw {lock.name} --reason "..."`, and '
                    "register an experiment that has not been run.",
                )
        known |= set(introduced)
