"""The table of deviations that a journal asks for: deviations.md and deviations.tex."""

from collections.abc import Sequence
from typing import NamedTuple

from ..documents.blocks import Heading, Paragraph
from ..documents.markdown import as_markdown
from ..tables import Table
from .latex import breakable, tex, tex_file
from .numbers import heading

HEADER = ["Departure", "Planned", "Done", "Why", "Results seen", "Verdict before", "Verdict after"]
NONE = "No departure from the registered plan is on record."


class DeviationRow(NamedTuple):
    kind: str
    planned: str
    done: str
    why: str
    seen: str
    before: str
    after: str


def deviations_markdown(rows: Sequence[DeviationRow]) -> bytes:
    table = Table(HEADER, [list(row) for row in rows]) if rows else Paragraph(NONE)
    page = as_markdown([Heading("Deviations from the pre-registration", 1), table])
    return f"<!-- {heading(rows)} -->\n\n".encode() + page


def deviations_tex(rows: Sequence[DeviationRow]) -> bytes:
    """A `tabular` for each, so that pages break between them, also in two columns."""
    lines = [line for number, row in enumerate(rows, 1) for line in block(number, row)]
    return tex_file(rf"{heading(rows)} Needs \usepackage{{booktabs}}.", lines or [NONE])


def block(number: int, row: DeviationRow) -> list[str]:
    pairs = zip(HEADER[1:], row[1:], strict=True)
    return [
        r"\par\noindent\begin{tabular}{@{}p{7em}p{\dimexpr\linewidth-7em-2\tabcolsep}@{}}",
        r"\toprule",
        rf"\multicolumn{{2}}{{@{{}}l}}{{\textbf{{{number}. {tex(row.kind)}}}}} \\",
        *(
            rf"{label} & \raggedright {breakable(tex(text))}\tabularnewline"
            for label, text in pairs
        ),
        r"\end{tabular}\par\smallskip",
    ]
