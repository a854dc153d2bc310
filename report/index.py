"""The study's index: results/index.html and index.md."""

from collections.abc import Sequence
from html import escape

from ..guard.timeline import Entry, Milestone
from ..spec.plan import Plan
from ..spec.result import Result
from .tables import headline


def index_files(
    plan: Plan, results: Sequence[Result], milestones: Sequence[Milestone], entries: Sequence[Entry]
) -> dict[str, bytes]:
    text = "".join(f"<p>{escape(f'{r.question}: {headline(r)}')}</p>\n" for r in results).encode()
    return {"index.html": text, "index.md": text}
