"""What a page is made of. Every string is plain text; each renderer escapes it in its own way."""

from dataclasses import dataclass

from ..tables import Table


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    link: str | None = None  # another page, without its .html or .md


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Fact:
    name: str
    text: str
    style: str = ""  # `verdict`, `good` or `warning`


@dataclass(frozen=True)
class Facts:
    """What a reader must not miss."""

    facts: list[Fact]


@dataclass(frozen=True)
class Step:
    """One case of a rule."""

    verdict: str
    condition: str
    numbers: str
    state: str  # `met`, `not met`, `not reached`, or nothing where the rule is only quoted
    then: str


@dataclass(frozen=True)
class Steps:
    steps: list[Step]


@dataclass(frozen=True)
class Panel:
    path: str
    svg: bytes
    description: str


@dataclass(frozen=True)
class Figure:
    """Panels are separate pictures, so that they stack on a narrow screen."""

    panels: list[Panel]
    caption: str


@dataclass(frozen=True)
class Links:
    text: str
    paths: list[str]


Block = Heading | Paragraph | Bullets | Facts | Steps | Table | Figure | Links


def cut(
    table: Table, most: int, total: int | None = None, rest: str = "result.json"
) -> list[Block]:
    """The first rows of a table, and where the others are."""
    total = len(table.rows) if total is None else total
    first = [Table(table.header, table.rows[:most], table.keys)] if table.rows else []
    note = [Paragraph(f"These are the first {most:,} of {total:,} rows of {rest}.")]
    return [*first, *(note if total > most else [])]
