"""A simulation as one HTML page."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ...spec.plan.plan import Plan
from ...spec.results.simulation import Simulated
from ..documents.blocks import Block, Bullets, Fact, Facts, Figure, Heading, Panel, Paragraph
from ..documents.html import as_html
from ..plots.canvas import as_svg
from .curves import USUAL_POWER, curves
from .prose import assumptions
from .tables import by_question, heading_of, legend, notes_of, shares_table, warning_lines

MOST_PANELS = 24  # of one question


def simulation_page(plan: Plan, found: Sequence[Simulated]) -> bytes:
    title = f"Simulation: {plan.title}"
    return as_html(title, [Heading(title, 1), *_blocks(plan, found)])


def _blocks(plan: Plan, found: Sequence[Simulated]) -> Iterator[Block]:
    yield Paragraph(f"All data here are synthetic. {legend(found)}")
    if warnings := warning_lines(found):
        yield Facts([Fact("Warning", line, "warning") for line in warnings])
    for scenario, questions in by_question(found).items():
        yield Heading(heading_of(scenario, questions))
        yield assumptions(plan.scenarios[scenario])
        for question, entries in questions.items():
            hypothesis = plan.questions[question].hypothesis if question in plan.questions else ""
            yield Heading(f"{question}: {hypothesis}" if hypothesis else question, 3)
            yield from [shares_table(entries), Bullets([*notes_of(entries)]), *_figure(entries)]


def _figure(entries: Sequence[Simulated]) -> Iterator[Figure]:
    drawings = list(islice(curves(entries), MOST_PANELS + 1))
    caption = f"Bars are two standard errors of simulation. The dashed line is {USUAL_POWER:.0%}."
    if len(drawings) > MOST_PANELS:
        caption += f" These are the first {MOST_PANELS} curves."
    panels = [Panel("", as_svg(d, "synthetic"), d.description) for d in drawings[:MOST_PANELS]]
    yield from [Figure(panels, caption)] if panels else ()
