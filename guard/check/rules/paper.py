"""The files that a manuscript reads are made from the present results."""

from collections.abc import Iterator, Sequence

from ....spec.layout import PAPER_FILES
from ...ledger.events import Wrote
from ..evidence import Evidence
from ..snapshots import WORKING_TREE
from .finding import Finding, listed, pathspec

Version = tuple[str, str]  # a path and its digest


def stale_paper(evidence: Evidence, current: set[Version]) -> Iterator[Finding]:
    """`current` is what no event in this checkout's ledger has replaced.

    A result that is newer than a file, and not in it, makes no number wrong.
    """
    snapshot, written = evidence.snapshots[-1], evidence.ledger.of_type(Wrote)
    replaced = {earlier for event in written for earlier in event.replaces}
    latest = {item for event in written if event.id not in replaced for item in event.files.items()}
    stale: dict[str, str] = {}
    for file in filter(snapshot.digests.get, PAPER_FILES):
        for path, digests in sources_of(written, file, snapshot.digests[file]).items():
            here = snapshot.digests.get(path, "")
            is_ahead = (path, here) not in latest and any((path, d) in current for d in digests)
            if here not in digests and not is_ahead:
                stale[file] = path
    if stale:
        files, (first, source) = " ".join(pathspec(evidence, f) for f in stale), min(stale.items())
        what = f"{listed(stale)}: stale in {snapshot.name}, since {source} has changed."
        then = "" if snapshot.name == WORKING_TREE else f", then `git add {files}`"
        yield Finding("result", first, what, f"Run `prereg report`{then}.", stops_run=False)


def sources_of(written: Sequence[Wrote], file: str, digest: str) -> dict[str, set[str]]:
    """The versions of each result that have given this very file."""
    found: dict[str, set[str]] = {}
    for event in (event for event in written if event.files.get(file) == digest):
        for path, each in event.sources.items():
            found.setdefault(path, set()).add(each)
    return found
