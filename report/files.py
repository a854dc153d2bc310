"""All of results/<Q>/ but result.json."""

from collections.abc import Sequence
from html import escape

from ..engine.rows import RowSource
from ..guard.timeline import Milestone
from ..spec.plan import Plan
from ..spec.result import Result
from .export import as_csv
from .tables import headline


def question_files(
    result: Result, plan: Plan, rows: RowSource, milestones: Sequence[Milestone]
) -> dict[str, bytes]:
    summary = escape(f"{result.question}: {headline(result)} ({result.standing}, {result.tag})")
    files = {"report.md": f"{summary}\n".encode(), "report.html": f"<p>{summary}</p>\n".encode()}
    rules = [rule.model_dump() for rule in plan.rules.values()]
    named = {case.get("publish") for rule in rules for case in rule.get("cases", [])}
    tables: dict[str, list] = {}
    for stratum in result.strata:
        for name, records in stratum.tables.items():
            if name not in named or (stratum.ruling and stratum.ruling.publish == name):
                tables.setdefault(name, []).extend(stratum.by | record for record in records)
    return files | {f"{name}.csv": as_csv(records) for name, records in tables.items()}
