"""Every file of events is whole, and none that was ever here has gone."""

import shlex
from collections.abc import Iterable, Iterator
from posixpath import basename

from ....spec.layout import LEDGER, LEDGER_FILE
from ...ledger.events import Deviated, Event
from ..evidence import Evidence
from ..snapshots import WORKING_TREE
from .finding import NOTE, Finding, Topic, grouped, listed

RESTORE = "`prereg run --all` restores it from the journal or from history, and repeats no cell"


def ledger_findings(evidence: Evidence) -> Iterator[Finding]:
    for file, what in evidence.ledger.journal_damage.items():
        remedy = f"Remove it with `rm {shlex.quote(file)}`; {LEDGER} keeps what was published."
        yield Finding("ledger", file, f"The journal file {file} is damaged: {what}.", remedy)
    yield from removed_or_damaged(evidence)
    for name in lost_files(evidence):
        yield Finding(
            "ledger",
            f"{LEDGER}/{name}",
            f"{LEDGER}/{name} is missing: a later file of the ledger says that it came before.",
            "Get it from whoever ran it. If it is lost, go on record with "
            '`prereg deviate --reason "..."`.',
        )
    yield from unpublished(evidence)
    yield from left_behind(evidence)


def removed_or_damaged(evidence: Evidence) -> Iterator[Finding]:
    ledger = evidence.ledger
    present = {path for snapshot in evidence.snapshots for path in snapshot.digests}
    paths = {*filter(LEDGER_FILE.fullmatch, present), *(f"{LEDGER}/{name}" for name in ledger.own)}
    for path in sorted(paths):
        name = basename(path)
        for digest, where in grouped(evidence.snapshots, path):
            if digest is None and name in ledger.segments:
                yield from removed(evidence, path, where, was_published=name in evidence.published)
            elif digest and (what := ledger.damage.get((name, digest))):
                yield altered(path, where, f"is damaged in {listed(where)}: {what}", "ledger")


def unpublished(evidence: Evidence) -> Iterator[Finding]:
    """Runs that are still going, were killed, or were made in another worktree."""
    ledger, snapshot = evidence.ledger, evidence.snapshots[-1]
    names = [n for n in ledger.own - evidence.published if f"{LEDGER}/{n}" not in snapshot.digests]
    if (count := len(names) + len(ledger.unsealed)) and snapshot.name == WORKING_TREE:
        what = f"{count} run(s) are on record but not in this checkout's {LEDGER}."
        yield Finding("ledger", LEDGER, what, "`prereg run --all` brings them in.", NOTE)


def left_behind(evidence: Evidence) -> Iterator[Finding]:
    """`git commit -a` takes the files that changed, and not the new file of the ledger."""
    ledger, staged = evidence.ledger, evidence.snapshots[-1]
    absent = ledger.segments.keys() - evidence.ledger_files()
    if staged.name == WORKING_TREE or not absent:
        return
    here = vouched_by(ledger.events(evidence.ledger_files()))
    if (vouched_by(ledger.events(absent)) - here) & staged.digests.items():
        what = "This commit lacks the record of what it changes, so it would fail in a clone."
        yield Finding("ledger", LEDGER, what, "`git add results`, and commit again.", NOTE)


def vouched_by(events: Iterable[Event]) -> set[tuple[str, str]]:
    parts = ([e.files, *(e.pins.values() if isinstance(e, Deviated) else ())] for e in events)
    return {item for part in parts for files in part for item in files.items()}


def lost_files(evidence: Evidence) -> list[str]:
    ledger = evidence.ledger
    admitted = {name for event in ledger.of_type(Deviated) for name in event.lost}
    return sorted(ledger.earlier() - ledger.segments.keys() - admitted)


def removed(
    evidence: Evidence, path: str, where: list[str], *, was_published: bool
) -> Iterator[Finding]:
    """What is not committed yet is incomplete, and what another branch holds has not gone."""
    history = evidence.history
    if path not in history.our_paths:
        gone = was_published and WORKING_TREE in where and path not in history.all_paths
        where = [WORKING_TREE] if gone else []
    if where:
        remedy = f"{RESTORE}. Then commit it." if WORKING_TREE in where else recommit(path)
        what = f"{path} was removed from {listed(where)}."
        yield Finding("ledger", path, what, remedy, stops_run=False)


def altered(path: str, where: list[str], what: str, topic: Topic) -> Finding:
    remedy = f"Delete the file; {RESTORE}." if WORKING_TREE in where else recommit(path)
    return Finding(topic, path, f"{path} {what}.", remedy, stops_run=WORKING_TREE in where)


def recommit(path: str) -> str:
    return f"Commit {path} as prereg wrote it. If you no longer have it, delete it; {RESTORE}."
