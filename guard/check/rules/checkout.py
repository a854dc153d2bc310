"""What the form of this checkout keeps from being judged."""

from collections.abc import Iterator

from ....spec.errors import BadInput, CannotVerify
from ....spec.layout import plan_file
from ...locks.pins import covers, registered_paths, stem
from ..evidence import Evidence
from ..survey import is_own
from .finding import NOTE, Finding

SHOWN = 5
UNSHALLOW = "`git fetch --unshallow --tags`"
WIDEN = "Widen it with `git sparse-checkout add`, or run `git sparse-checkout disable`."


def checkout_findings(evidence: Evidence, *, writing: bool) -> Iterator[Finding]:
    for path, what, remedy in evidence.doubts[:SHOWN]:
        yield Finding("checkout", path, what, remedy, CannotVerify.exit_code)
    for path in evidence.sparse[:1]:
        more = f", like {len(evidence.sparse) - 1} more" if evidence.sparse[1:] else ""
        what = f"{path} lies outside this sparse checkout{more}."
        if writing:
            yield Finding("checkout", path, what, WIDEN, CannotVerify.exit_code)
        else:
            yield Finding("checkout", path, f"{what} Git's copy was checked.", code=NOTE)


def shallow_finding(evidence: Evidence) -> Finding:
    what = "This is a shallow clone, and its history is too short to verify the lock."
    is_harmless = evidence.staged is not None and not touches_study(evidence, evidence.staged)
    return Finding(
        "tag", "history", what, UNSHALLOW, NOTE if is_harmless else CannotVerify.exit_code
    )


def touches_study(evidence: Evidence, files: list[str]) -> bool:
    """The tags may be missing, so the staged plan says what is pinned. It is HEAD's as well."""
    recorded = {path for event in evidence.ledger.events() for path in event.files}
    if any(is_own(file) or file in recorded for file in files):
        return True
    if not files or plan_file(1) not in evidence.plan_files():
        return False
    from ....spec.load import load_plan

    try:
        paths = registered_paths(load_plan(evidence.plan_files()))
    except BadInput:
        return True
    # A submodule is staged as its folder.
    return any(covers(p, file) or covers(file, stem(p)) for p in paths for file in files)
