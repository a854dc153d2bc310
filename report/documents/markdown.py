"""A page as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from ..numbers import one_line
from ..tables import Table
from .blocks import (
    Block,
    Bullets,
    Facts,
    Figure,
    Glance,
    GlanceCell,
    Heading,
    Links,
    Paragraph,
    Step,
    Steps,
    TableOfContents,
)

# As little as will do, so that the source stays readable: `a_b` and `x < 1` mean nothing special.
INLINE = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|<(?![ =] ?[^@]*$)|&(?=#?\w+;)|#+$")
OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>=]|[-+](?![\d.])))")


def escape(text: str) -> str:
    """Text that renders as itself, on one line."""
    line = INLINE.sub(r"\\\g<0>", one_line(text))
    return OPENING.sub(r"\1\\", line)


def as_markdown(blocks: Iterable[Block]) -> bytes:
    return ("\n\n".join(filter(None, map(render, blocks))) + "\n").encode()


def render(block: Block) -> str:
    match block:
        case Heading(text, level, path):
            return f"{'#' * level} {link(text, f'{path}.md') if path else escape(text)}"
        case TableOfContents(headings):
            links = (f"[{escape(each.text)}](#{quote(each.anchor)})" for each in headings)
            return f"**Contents:** {' · '.join(links)}"
        case Glance(header, rows, caption):
            table = Table([*map(cell_text, header)], [[*map(cell_text, row)] for row in rows])
            return f"{render(table)}\n\n{escape(caption)}".rstrip()
        case Paragraph(text):
            return escape(text)
        case Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case Facts(facts):
            return "\n".join(f"- **{escape(fact.name)}:** {escape(fact.text)}" for fact in facts)
        case Steps(steps):
            return "\n".join(f"{at}. {case_of(step)}" for at, step in enumerate(steps, 1))
        case Table(header, rows):
            lines = [map(escape, header), ["---"] * len(header), *(map(escape, r) for r in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Figure(panels, caption):
            pictures = "\n".join(f"!{link(panel.description, panel.path)}" for panel in panels)
            return f"{pictures}\n\n{escape(caption)}"
        case Links(text, paths):
            return f"{escape(text)} {', '.join(link(path, path) for path in paths)}"


def cell_text(cell: GlanceCell) -> str:
    notes = "; ".join(cell.notes)
    if not notes:
        return cell.text
    if cell.is_verdict:
        return f"{cell.text}: {notes}"
    return f"{cell.text} {notes}" if notes.startswith("[") else f"{cell.text} ({notes})"


def link(text: str, path: str) -> str:
    return f"[{escape(text)}]({quote(path)})"


def case_of(step: Step) -> str:
    verdict = f"**{escape(step.verdict)}**" if step.state == "met" else escape(step.verdict)
    numbers = f", that is {step.numbers}" if step.numbers else ""
    state = f" ({step.state})" if step.state else ""
    then = f" Then: {step.then}" if step.then else ""
    return f"{verdict} {escape(f'{step.condition}{numbers}{state}.{then}')}"
