"""The specification curve: the estimates in order, and below them the choices behind each."""

from collections.abc import Iterator
from functools import partial
from math import nan
from typing import Any, NamedTuple

from ...spec.compiled.names import Context
from ...spec.results.analysis import Analysis, Estimate, Stratum
from ..numbers import exact
from ..text import counted
from ..wording.specifications import SpecificationCurve, curves_of
from .canvas import COLOURS, INK, LINE, Axes, Box, Drawing, Plot, as_rows, beside, label, room
from .forest import levels, null_of

WIDTH, CURVE_HEIGHT, ROW_HEIGHT = 5.2, 2.2, 0.15  # inches
ROWS = 80  # of choices
POINTS = 72  # to an inch


class ChoiceRow(NamedTuple):
    label: str
    ranks: list[int]  # of the specifications that made it
    is_first: bool  # of its name's values


def specification_curves(context: Context, analysis: Analysis) -> Iterator[Plot]:
    for curve in curves_of(analysis):
        if curve.ranked():
            yield _plot(context, curve, null_of(analysis, curve.estimate))


def _plot(context: Context, curve: SpecificationCurve, null: int) -> Plot:
    ranked = curve.ranked()
    choices = list(_choices(context, ranked))
    shown = choices[:ROWS]
    height = CURVE_HEIGHT + ROW_HEIGHT * (len(shown) + 1)
    box = Box(WIDTH, height, max(room([each.label for each in shown]), 0.8))
    estimates = [stratum.estimates[curve.estimate] for stratum in ranked]
    draw = partial(_draw, estimates, shown, null, label(curve.title), CURVE_HEIGHT / height)
    caption = [f"{curve.title} in {counted(len(ranked), 'specification')}, in ascending order."]
    if context.question.interval_of(curve.estimate):
        caption.append(f"Bars are {levels(context.question, [curve.estimate])} intervals.")
    caption.append("The marks below show the choices behind each.")
    if len(ranked) < len(curve.strata):
        caption.append(f"{len(curve.strata) - len(ranked):,} more have no value.")
    if len(choices) > ROWS:
        caption.append(f"These are the first {ROWS} of {len(choices):,} choices.")
    drawing = Drawing(f"Specification curve of {label(curve.title)}", box, draw)
    return Plot("specifications", [drawing], " ".join(caption))


def _choices(context: Context, ranked: list[Stratum]) -> Iterator[ChoiceRow]:
    for name, values in context.question.vary.items():
        for at, value in enumerate(values):
            ranks = [rank for rank, each in enumerate(ranked, 1) if each.by[name] == value]
            yield ChoiceRow(label(f"{name} = {exact(value)}", 36), ranks, at == 0)


def _draw(
    estimates: list[Estimate],
    choices: list[ChoiceRow],
    null: int,
    title: str,
    share: float,
    axes: Axes,
) -> None:
    """Split the axes: the curve takes `share` of their height."""
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left, bottom, width, height * (1 - share) * 0.96))
    above = axes.figure.add_axes((left, bottom + height * (1 - share), width, height * share))
    column = WIDTH * POINTS / len(estimates)
    verdicts = sorted({each.verdict or "" for each in estimates})
    colours = {verdict: COLOURS[1 + at % (len(COLOURS) - 1)] for at, verdict in enumerate(verdicts)}
    _draw_curve(above, estimates, colours, column)
    above.axhline(null, color=INK, linewidth=0.8)
    above.set_ylabel(title)
    above.set_xticks([])
    _draw_choices(axes, choices, [colours[each.verdict or ""] for each in estimates], column)
    for each in (above, axes):
        each.set_xlim(0.5, len(estimates) + 0.5)


def _draw_curve(
    axes: Axes, estimates: list[Estimate], colours: dict[str, str], column: float
) -> None:
    ends = [x for each in estimates for x in (each.low, each.value, each.high) if x is not None]
    margin = (max(ends) - min(ends)) * 0.04
    floor, ceiling = min(ends) - margin, max(ends) + margin  # an unbounded interval runs to these
    for verdict, colour in colours.items():
        own = {rank: e for rank, e in enumerate(estimates, 1) if (e.verdict or "") == verdict}
        bars = []
        for rank, estimate in own.items():
            low, high = estimate.ends
            if low is not None and high is not None:
                bars.append((rank, max(low, floor), min(high, ceiling)))
        _strokes(axes, bars, color=colour, linewidth=min(column, 2.5), alpha=0.45)
        values = [float(each.value or 0) for each in own.values()]
        size = min(max(column, 1.5), 4.5)
        axes.plot(list(own), values, "o", color=colour, ms=size, mew=0, label=label(verdict, 24))
    if any(colours):
        legend = axes.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, borderpad=0
        )
        for handle in legend.get_lines():
            handle.set_markersize(5)


def _draw_choices(axes: Axes, choices: list[ChoiceRow], colours: list[str], column: float) -> None:
    marks: dict[str, list[tuple[int, float, float]]] = {}
    for y, choice in enumerate(choices):
        beside(axes, y, choice.label)
        if choice.is_first and y:
            axes.axhline(y - 0.5, color=LINE, linewidth=0.6)
        for rank in choice.ranks:
            marks.setdefault(colours[rank - 1], []).append((rank, y - 0.3, y + 0.3))
    for colour, own in marks.items():
        _strokes(axes, own, color=colour, linewidth=min(column, 5))
    as_rows(axes, len(choices))
    axes.locator_params(axis="x", integer=True)
    axes.set_xlabel("specification, by rank")


def _strokes(axes: Axes, strokes: list[tuple[int, float, float]], **style: Any) -> None:
    """Draw upright strokes as one broken line, since thousands of paths are slow and large."""
    xs, ys = [], []
    for x, low, high in strokes:
        xs += [x, x, nan]
        ys += [low, high, nan]
    axes.plot(xs, ys, solid_capstyle="butt", snap=False, **style)
