"""A page as one HTML file that holds its own style and pictures, and no script."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from .document import Block
from .numbers import one_line
from .tables import is_numeric

PROSE = 36  # a column with a longer cell wraps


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
    }
    return environment.get_template("page.html")


def column_style(column: tuple[str, ...]) -> str:
    if is_numeric(column[1:]):
        return "number"
    return "prose" if max(map(len, column)) > PROSE else "word"
