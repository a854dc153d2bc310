"""The files that a manuscript reads are made from the present results and the present record."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise

from ....spec.layout import PAPER_FILES
from ...ledger.events import Attempt, Met, Pinned, Wrote, of_type
from ..evidence import Evidence
from ..snapshots import WORKING_TREE
from .finding import NOTE, Finding, listed, pathspec

Version = tuple[str, str]  # a path and its digest


def stale_paper(evidence: Evidence) -> Iterator[Finding]:
    """A result that is newer than a file, and not in it, makes no number wrong."""
    snapshot, written = evidence.snapshots[-1], evidence.ledger.of_type(Wrote)
    stale: dict[str, str] = {}
    cause_of = cache(partial(overtaken, evidence))
    for file in filter(snapshot.digests.get, PAPER_FILES):
        writings = [e for e in written if e.files.get(file) == snapshot.digests[file]]
        if writings and all(map(cause_of, reversed(writings))):
            stale[file] = cause_of(writings[-1])
    if stale:
        files = " ".join(pathspec(evidence, file) for file in stale)
        first, cause = next(iter(stale.items()))
        what = f"{listed(stale)}: stale in {snapshot.name}, since {cause}."
        then = "" if snapshot.name == WORKING_TREE else f", then `git add {files}`"
        finding = Finding("result", first, what, f"Run `prereg report`{then}.", stops_run=False)
        is_excused = {*stale.values()} == {just_locked(evidence)}
        yield finding._replace(code=NOTE) if is_excused else finding


def overtaken(evidence: Evidence, writing: Wrote) -> str:
    """By what, if by anything."""
    later = [
        evidence.ledger.segments[n]
        for n in evidence.ledger_files() & evidence.ledger.since(writing)
    ]
    if departed := sorted(part.opening.command for part in later if part.departures()):
        return f"a later `prereg {departed[0]}` put a departure on record"
    if path := next(replaced_sources(evidence, writing), None):
        return f"{path} has changed"
    if not (locks := evidence.in_force):
        return ""
    if has_merged_runs(evidence, writing):
        from .cited import changed_standing  # it loads the plan, which takes long

        if change := changed_standing(evidence, writing):
            return f"a merge has brought in runs by which {change}"
    if writing.tag_id in {lock.tag.id for lock in evidence.locks[len(locks) - 1 :]}:
        return ""
    if any(part.opening.tag_id == locks[-1].tag.id for part in later):
        return f"the record has gone on under {locks[-1].name}"
    # The hook lets any commit follow a lock, until the record of what came after is staged.
    return f"{locks[-1].name} was locked" if evidence.snapshots[-1].name == WORKING_TREE else ""


def has_merged_runs(evidence: Evidence, writing: Wrote) -> bool:
    """Tell whether runs have come since that did not follow it one after the other."""
    ledger = evidence.ledger
    later = sorted(evidence.ledger_files() & ledger.since(writing))
    if not any(isinstance(event, Attempt | Met | Pinned) for event in ledger.events(later)):
        return False
    own = [name for name, part in ledger.segments.items() if writing in part.events]
    return any(ledger.segments[b].opening.after != [a] for a, b in pairwise([*own, *later]))


def just_locked(evidence: Evidence) -> str | None:
    """The commit that `lock` makes is pushed at once, and cannot hold what follows its tag."""
    lock = next((each for each in evidence.in_force[-1:] if each.record_blob), None)
    return f"{lock.name} was locked" if lock and lock.tag.commit == evidence.head else None


def replaced_sources(evidence: Evidence, writing: Wrote) -> Iterator[str]:
    """Files that are staged ahead of their results are not stale."""
    digests, written = evidence.snapshots[-1].digests, evidence.ledger.of_type(Wrote)
    sources = (writing.sources | writing.outdated).items()
    if differing := [(path, digest) for path, digest in sources if digests.get(path) != digest]:
        latest, current = not_replaced(written, written), current_versions(evidence)
        for path, digest in differing:
            if (path, digests.get(path)) in latest or (path, digest) not in current:
                yield path


def current_versions(evidence: Evidence) -> set[Version]:
    """What no event in this checkout's ledger has replaced."""
    ledger = evidence.ledger
    return not_replaced(
        ledger.of_type(Wrote), of_type(ledger.events(evidence.ledger_files()), Wrote)
    )


def not_replaced(written: list[Wrote], by: list[Wrote]) -> set[Version]:
    replaced = {earlier for event in by for earlier in event.replaces}
    return {item for event in written if event.id not in replaced for item in event.files.items()}
