"""The rules of `check` for the results folder: every file is as it was written."""

from collections.abc import Iterator

from ....spec.layout import LEDGER, PAPER_FILES, PRIVATE, RESULTS, VERDICT_FILES
from ...ledger.events import Wrote
from ...ledger.publish import lasting_files
from ..evidence import Evidence
from ..snapshots import POINTER, WORKING_TREE
from .finding import NOTE, Finding, grouped, listed
from .ledger import altered, removed
from .paper import current_versions, stale_paper

REWRITE = "Delete the file, run `prereg report`, and commit what that writes."


def result_findings(evidence: Evidence) -> Iterator[Finding]:
    recorded: dict[str, set[str]] = {}
    for event in evidence.ledger.events():
        for path, digest in event.files.items():
            recorded.setdefault(path, {POINTER}).add(digest)
    for path, digests in recorded.items():
        for digest, where in grouped(evidence.snapshots, path):
            if digest and digest not in digests:
                finding = altered(path, where, f"was edited in {listed(where)}", "result")
                yield finding._replace(remedy=REWRITE) if path in PAPER_FILES else finding
    yield from unrecorded(evidence, set(recorded))
    yield from absent_measurements(evidence)
    yield from stale_paper(evidence)
    yield from outdated(evidence)


def unrecorded(evidence: Evidence, recorded: set[str]) -> Iterator[Finding]:
    questions = evidence.in_force[-1].resolved["questions"] if evidence.in_force else {}
    paths = {f"{RESULTS}/{question}/{name}" for question in questions for name in VERDICT_FILES}
    for path in sorted(paths - recorded):
        if where := [snapshot.name for snapshot in evidence.snapshots if path in snapshot.digests]:
            yield Finding(
                "result",
                path,
                f"{path} in {listed(where)} was not written by any run in the ledger.",
                f"Get the files of {LEDGER} from whoever ran it, or move this file away.",
                stops_run=WORKING_TREE in where,
            )


def absent_measurements(evidence: Evidence) -> Iterator[Finding]:
    ledger, snapshot = evidence.ledger, evidence.snapshots[-1]
    kept: dict[str, bool] = {}  # path -> was it written into this worktree?
    for name in sorted(ledger.own):
        for path in lasting_files(ledger.segments[name].events):
            if not path.startswith(
                f"{PRIVATE}/"
            ):  # `git clean -x` may take it, and a run restores it
                kept[path] = kept.get(path, False) or name in evidence.published
    unseen = 0
    for path, was_published in kept.items():
        where = [snapshot.name for snapshot in evidence.snapshots if path not in snapshot.digests]
        findings = (
            list(removed(evidence, path, where, was_published=was_published)) if where else []
        )
        unseen += not findings and (path in snapshot.pointers or path not in snapshot.digests)
        yield from findings
    if unseen and snapshot.name == WORKING_TREE:
        what = f"Not checked: {unseen} measurement file(s) are not in this checkout."
        yield Finding("result", RESULTS, what, code=NOTE)


def outdated(evidence: Evidence) -> Iterator[Finding]:
    """An earlier result was honestly written, but may not be put back over a later one."""
    snapshot = evidence.snapshots[-1]
    written = evidence.ledger.of_type(Wrote)
    current = current_versions(evidence)
    earlier = {item for event in written for item in event.files.items()} - current
    for path, digest in sorted(earlier):
        if snapshot.digests.get(path) == digest and path.rpartition("/")[2] in VERDICT_FILES:
            what = f"is an earlier version, which a later run replaced ({snapshot.name})"
            if any(item[0] == path and item in evidence.committed for item in current):
                yield altered(path, [snapshot.name], what, "result")._replace(stops_run=False)
            elif snapshot.name == WORKING_TREE:
                yield Finding(
                    "result", path, f"{path} {what}.", "`prereg run --all` renews it.", NOTE
                )
