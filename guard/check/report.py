"""What `check` reports."""

from typing import Any, TypedDict


class CheckReport(TypedDict):
    ok: bool
    exit_code: int
    tag: str | None
    summary: str
    findings: list[dict[str, Any]]
