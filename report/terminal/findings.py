"""The outcome of `check` as lines of text. The standard library only: the hook prints these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def finding_lines(findings: Iterable[Mapping[str, Any]]) -> str:
    blocks = []
    for finding in findings:
        first, *rest = [*finding["what"].splitlines(), *finding["remedy"].splitlines()]
        mark = "x" if finding["code"] else "note:"
        blocks.append("\n".join([f"{mark} {first}", *(f"  {line}" for line in rest)]))
    return "\n".join(blocks)
