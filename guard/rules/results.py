"""Every measurement, result and report is as it was written."""

from collections.abc import Iterator

from ..evidence import Evidence
from ..layout import LEDGER, RESULTS, VERDICT_FILES
from ..places import POINTER, WORKING_TREE
from ..publish import lasting_files
from .finding import NOTE, Finding, grouped, listed
from .ledger import altered, removed


def result_findings(evidence: Evidence) -> Iterator[Finding]:
    recorded: dict[str, set[str]] = {}
    for event in evidence.ledger.events():
        for path, digest in event.get("files", {}).items():
            recorded.setdefault(path, {POINTER}).add(digest)
    for path, digests in recorded.items():
        for digest, where in grouped(evidence.places, path):
            if digest and digest not in digests:
                yield altered(path, where, f"was edited in {listed(where)}", "result")
    yield from unrecorded(evidence, set(recorded))
    yield from absent_measurements(evidence)
    yield from outdated(evidence)


def unrecorded(evidence: Evidence, recorded: set[str]) -> Iterator[Finding]:
    questions = evidence.held[-1].resolved["questions"] if evidence.held else {}
    paths = {f"{RESULTS}/{question}/{name}" for question in questions for name in VERDICT_FILES}
    for path in sorted(paths - recorded):
        if where := [place.name for place in evidence.places if path in place.digests]:
            yield Finding(
                "result",
                path,
                f"{path} in {listed(where)} was not written by any run in the ledger.",
                f"Get the files of {LEDGER} from whoever ran it, or move this file away.",
                stops_run=WORKING_TREE in where,
            )


def absent_measurements(evidence: Evidence) -> Iterator[Finding]:
    ledger, place = evidence.ledger, evidence.places[-1]
    kept: dict[str, bool] = {}  # path -> was it written into this worktree?
    for name in sorted(ledger.own):
        for path in lasting_files(ledger.segments[name].events):
            kept[path] = kept.get(path, False) or name in evidence.published
    unseen = 0
    for path, was_published in kept.items():
        where = [place.name for place in evidence.places if path not in place.digests]
        findings = (
            list(removed(evidence, path, where, was_published=was_published)) if where else []
        )
        unseen += not findings and place.digests.get(path, POINTER) == POINTER
        yield from findings
    if unseen and place.name == WORKING_TREE:
        what = f"Not checked: {unseen} measurement file(s) are not in this checkout."
        yield Finding("result", RESULTS, what, code=NOTE)


def outdated(evidence: Evidence) -> Iterator[Finding]:
    """An earlier result was honestly written, but may not be put back over a later one."""
    place = evidence.places[-1]
    written = evidence.ledger.of_type("wrote")
    here = [name for name in evidence.ledger.segments if f"{LEDGER}/{name}" in place.digests]
    local = [event for event in evidence.ledger.events(here) if event["type"] == "wrote"]
    replaced = {earlier for event in local for earlier in event["replaces"]}
    current = {
        item for event in written if event["id"] not in replaced for item in event["files"].items()
    }
    earlier = {item for event in written for item in event["files"].items()} - current
    for path, digest in sorted(earlier):
        if place.digests.get(path) == digest and path.rpartition("/")[2] in VERDICT_FILES:
            what = f"is an earlier version, which a later run replaced ({place.name})"
            if any(item[0] == path and item in evidence.committed for item in current):
                yield altered(path, [place.name], what, "result")._replace(stops_run=False)
            elif place.name == WORKING_TREE:
                yield Finding(
                    "result", path, f"{path} {what}.", "`prereg run --all` renews it.", NOTE
                )
