"""What `verify` found, and the one rule for when that is called verified."""

from typing import Any, NotRequired, TypedDict

from ...report.terminal.verification import ending
from ...spec.errors import CannotVerify, Refused

RENEW = "run `prereg report` and verify again"
RERUN = "add --rerun, which runs the study's own code"
FETCH = "verify where all the data and measurements are"


class Verification(TypedDict):
    ok: bool  # nothing is wrong
    verified: bool  # and nothing that it vouches for went unchecked
    summary: str  # the last line
    exit_code: int
    findings: list[dict[str, Any]]
    locks: list[dict[str, Any]]
    questions: list[dict[str, Any]]
    known_at_lock: dict[str, str]  # by tag
    record: list[dict[str, Any]]
    problems: list[str]
    unchecked: list[str]
    to_check: list[str]  # what would check the results and pages among those
    corrections: list[str]
    anonymous: NotRequired[bool]  # of an archive without history
    repeated: NotRequired[int]  # cells that gave the same measurements again
    on_repetition: NotRequired[list[str]]  # whether the verdicts hold, and what else differed


def unexamined(code: int, findings: list[dict[str, Any]], problems: list[str]) -> Verification:
    return Verification(
        ok=False,
        verified=False,
        summary="",
        exit_code=code,
        findings=findings,
        locks=[],
        questions=[],
        known_at_lock={},
        record=[],
        problems=problems,
        unchecked=[],
        to_check=[],
        corrections=[],
    )


def not_checked(report: Verification, what: str, remedy: str) -> None:
    """Note a result or a page that cannot be vouched for. That accuses nobody."""
    report["unchecked"].append(what)
    if remedy not in report["to_check"]:
        report["to_check"].append(remedy)


def concluded(report: Verification) -> Verification:
    if report["problems"]:
        report["exit_code"] = Refused.exit_code
    elif report["corrections"]:
        report["exit_code"] = CannotVerify.exit_code
    report["ok"] = not report["exit_code"]
    states = {row["state"] for row in report["questions"]} - {"has no result"}
    is_whole = states == {"recomputes"} and not report["to_check"]
    report["verified"] = report["ok"] and is_whole and not report.get("anonymous")
    report["summary"] = ending(report)
    return report
