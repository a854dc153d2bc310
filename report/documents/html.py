"""A page as one HTML file that holds its own style and pictures, and no script."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from ..numbers import named, one_line
from ..tables import Table, is_numeric
from .blocks import Block

PROSE = 28  # a column with a longer cell wraps


def as_html(title: str, blocks: Iterable[Block]) -> bytes:
    return template().render(title=title, blocks=blocks).encode()


@cache
def template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else one_line(str(value)),
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: Markup(b64encode(content).decode()),
        "column_style": column_style,
        "grouped": grouped,
    }
    return environment.get_template("page.html")


def column_style(column: tuple[str, ...]) -> str:
    if is_numeric(column[1:]):
        return "number"
    return "prose" if max(map(len, column)) > PROSE else "word"


def grouped(table: Table) -> tuple[Table, dict[int, str]]:
    """Leading columns that repeat become headings, by the row they stand above, to save width."""
    for width in range(table.keys - 1, 0, -1):
        leading = [row[:width] for row in table.rows]
        starts = {at: keys for at, keys in enumerate(leading) if not at or keys != leading[at - 1]}
        if len(starts) < len(table.rows):
            headings = {
                at: named({k: cell or None for k, cell in zip(table.header, keys, strict=False)})
                for at, keys in starts.items()
            }
            return Table(table.header[width:], [row[width:] for row in table.rows]), headings
    return table, {}
