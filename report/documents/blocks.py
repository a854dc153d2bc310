"""What a page is made of. Every string is plain text; each renderer escapes it in its own way."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from ..numbers import one_line
from ..tables import Table


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    link: str | None = None  # another page, without its .html or .md
    anchor: str = ""  # what the table of contents links to


@dataclass(frozen=True)
class TableOfContents:
    headings: list[Heading]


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
class GlanceCell:
    text: str
    notes: list[str] = field(default_factory=list)  # in smaller print, below it
    is_verdict: bool = False


@dataclass(frozen=True)
class Glance:
    """A table to read at a glance. Its header and its first column name the figures."""

    header: list[GlanceCell]
    rows: list[list[GlanceCell]]
    caption: str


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


Block = (
    Heading
    | TableOfContents
    | Paragraph
    | Bullets
    | Facts
    | Glance
    | Steps
    | Table
    | Figure
    | Links
)
SHORT = 8  # a page with more sections gets a table of contents


def with_contents(top: list[Block], body: list[Block]) -> list[Block]:
    """Join the two, with a table of contents between them if the body is long."""
    blocks, sections, taken = [], [], Counter()
    for block in body:
        if not isinstance(block, Heading):
            blocks.append(block)
            continue
        # As GitHub names a heading's anchor, so that the Markdown needs no HTML.
        slug = re.sub(r"[^\w -]", "", one_line(block.text).lower()).replace(" ", "-")
        heading = replace(block, anchor=f"{slug}-{taken[slug]}" if taken[slug] else slug)
        taken[slug] += 1
        blocks.append(heading)
        if heading.level == 2:
            sections.append(heading)
    if len(sections) <= SHORT:
        return [*top, *body]
    return [*top, TableOfContents(sections), *blocks]


def cut(
    table: Table, most: int, total: int | None = None, rest: str = "result.json"
) -> list[Block]:
    """The first rows of a table, and where the others are."""
    total = len(table.rows) if total is None else total
    first = [Table(table.header, table.rows[:most], table.keys)] if table.rows else []
    note = [Paragraph(f"These are the first {most:,} of {total:,} rows of {rest}.")]
    return [*first, *(note if total > most else [])]
