"""The full check: read, judge, and remember what may be remembered."""

from ...spec.errors import BadInput, CannotVerify, Refused
from ...spec.layout import plan_file
from ..ledger.journal import Journal
from ..study import Study
from .evidence import Evidence, gather
from .report import CheckReport
from .rules import exit_code, judge_all
from .sealed import read_cache, write_cache
from .snapshots import Hasher

FAILURES = {
    Refused.exit_code: "The study is off its plan.",
    BadInput.exit_code: "The draft is not valid.",
    CannotVerify.exit_code: "The study cannot be verified from this clone.",
}


def full_check(study: Study, *, staged: bool) -> tuple[CheckReport, Evidence]:
    cache = study.private / "digests.json"
    hasher = Hasher(study, read_cache(cache))
    evidence = gather(hasher, staged=staged)
    # A staged check sees no working file, and must not forget them.
    if (
        large := {**hasher.remembered, **hasher.large} if staged else hasher.large
    ) != hasher.remembered:
        write_cache(cache, large)
    findings = judge_all(evidence)
    code = exit_code(findings)
    if not code and not staged:  # a hook may be installed before there is a plan
        require_study(study, evidence)
    if not code and not study.shallow:
        remember_tags(study, evidence)
    report: CheckReport = {
        "ok": not code,
        "exit_code": code,
        "tag": evidence.in_force[-1].name if evidence.in_force else None,
        "summary": FAILURES[code] if code else passed(evidence),
        "findings": [finding.public() for finding in findings],
    }
    return report, evidence


def require_study(study: Study, evidence: Evidence) -> None:
    if not (evidence.locks or evidence.plan_files() or (study.root / plan_file(1)).exists()):
        raise BadInput(f"There is no {plan_file(1)} in {study.git.top}. `prereg init` writes one.")


def remember_tags(study: Study, evidence: Evidence) -> None:
    for lock in evidence.in_force:
        Journal(study).mark_seen(lock.name, lock.tag.id)


def passed(evidence: Evidence) -> str:
    if evidence.shallow:
        return "ok: Nothing of the study is staged."
    draft = plan_file(len(evidence.in_force) + 1)
    said = [f"The study is as {lock.name} locked it." for lock in evidence.in_force[-1:]]
    if draft in evidence.plan_files():
        unlocked = len(evidence.in_force) == len(evidence.locks)
        said.append(f"{draft} is a valid draft{'; `prereg lock` locks it' if unlocked else ''}.")
    return "ok: " + (" ".join(said) or "Nothing is locked here.")
