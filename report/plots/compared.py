"""The values that a question compares: one column against another, or arms side by side."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np

from ...engine.analysis.own_statistics import OwnCode
from ...engine.analysis.samples.table import table_of
from ...engine.analysis.selection.frame import RowTable
from ...engine.analysis.selection.strata import split
from ...engine.analysis.stratum import StratumAnalysis
from ...engine.data.rows import RowSource
from ...spec.compiled.deciding import Unavailable
from ...spec.compiled.names import Context, Reference
from ...spec.expressions.syntax import function_of, walk
from ..numbers import named
from .canvas import ACCENT, INK, SOFT, Axes, Box, Drawing, Plot, as_rows, beside, label, room

PANELS = 4
POINTS = 1000  # past this many units, neighbours share a dot
BINS = 36
PERCENTILES = [5, 25, 50, 75, 95]
PAIRED = "One dot per eligible unit; a larger dot stands for several that coincide or lie close."
APART = "Each arm's median (dot), middle half (bar) and 5th to 95th percentile (line)."


class Pair(NamedTuple):
    columns: tuple[Reference, ...]
    same_scale: bool

    @property
    def names(self) -> list[str]:
        return [label(f"{c.owner}.{c.name}" if c.owner else c.name, 34) for c in self.columns]


def comparisons(context: Context, rows: RowSource, table: RowTable | None) -> Iterator[Plot]:
    if not (pairs := pairs_of(context)):
        return
    table = table or table_of(context, rows)
    selections, _ = split(context, table)
    drawings = []
    for selection in selections[:PANELS]:
        stratum = StratumAnalysis(context, table, selection, OwnCode(None), unavailable)
        stratum.apply_eligible()
        drawings += filter(None, (drawing(stratum, pair) for pair in pairs))
    caption = APART if context.is_independent else PAIRED
    if not context.is_independent and any(pair.same_scale for pair in pairs):
        caption += " On the diagonal the two are equal."
    if max(len(selections), len(drawings)) > PANELS:
        caption += " Only the first comparisons are drawn."
    yield Plot("compared", drawings[:PANELS], caption)


def unavailable(*_: object) -> NoReturn:
    raise Unavailable("A plot reads no other question.")


def pairs_of(context: Context) -> list[Pair]:
    """Columns that an estimate takes from two arms, subtracts or correlates."""
    found: dict[frozenset[Reference], Pair] = {}
    for name in context.question.estimates:
        node = context.tree(name)
        columns = tuple(r for r in context.reached(node, "stratum") if r.kind == "column")
        if len(columns) != 2 or (context.is_independent and columns[0].name != columns[1].name):
            continue
        subtracts = any(isinstance(part, ast.Sub) for part in ast.walk(node))
        same_scale = subtracts or columns[0].name == columns[1].name
        if same_scale or {"pearson", "spearman"} & set(map(function_of, walk(node))):
            # In a difference, what is subtracted is the baseline and goes on the x axis.
            pair = Pair(columns[::-1] if subtracts else columns, same_scale)
            found.setdefault(frozenset(columns), pair)
    return list(found.values())


def drawing(stratum: StratumAnalysis, pair: Pair) -> Drawing | None:
    try:
        x, y = (stratum.scope.column(column.owner, column.name) for column in pair.columns)
    except Unavailable:
        return None
    if not (is_measure(x) and is_measure(y)) or np.isin(np.concatenate([x, y]), [0, 1]).all():
        return None
    title = label(named(stratum.selection.by))
    description = " ".join([" against ".join(pair.names[::-1]), title])
    if stratum.context.is_independent:
        box = Box(2.6, 0.8, left=room(pair.names), bottom=0.4)
        return Drawing(description, box, partial(draw_apart, [x, y], pair, title))
    return Drawing(description, Box(2.9, 2.7, left=0.8), partial(draw_paired, x, y, pair, title))


def is_measure(values: np.ndarray) -> bool:
    """Numbers with no hole, and not so large that an axis around them would overflow."""
    return values.dtype.kind == "f" and len(values) > 1 and bool((abs(values) < 1e300).all())


def draw_paired(x: np.ndarray, y: np.ndarray, pair: Pair, title: str, axes: Axes) -> None:
    points, counts = dots(x, y)
    sizes = np.ceil(5 * np.sqrt(counts / max(counts.max(), 12)))
    for size in np.unique(sizes):
        marks = {"markersize": 2 + size * (1.4 if len(x) <= POINTS else 0.8), "markeredgewidth": 0}
        axes.plot(*points[sizes == size].T, "o", color=ACCENT, alpha=0.7, **marks)
    if pair.same_scale:
        ends = [min(x.min(), y.min()), max(x.max(), y.max())]
        axes.plot(ends, ends, color=SOFT, linewidth=0.8, zorder=1)
    axes.locator_params(nbins=5)
    axes.set(xlabel=pair.names[0], ylabel=pair.names[1], title=title)


def dots(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places, and how many units each stands for."""
    if len(x) <= POINTS:
        return np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    edges = [np.linspace(v.min(), v.max(), BINS + 1) for v in (x, y)]
    counts, *_ = np.histogram2d(x, y, edges)
    places = [(e[at] + e[at + 1]) / 2 for e, at in zip(edges, np.nonzero(counts), strict=True)]
    return np.column_stack(places), counts[counts > 0]


def draw_apart(samples: list[np.ndarray], pair: Pair, title: str, axes: Axes) -> None:
    for y, (name, values) in enumerate(zip(pair.names, samples, strict=True)):
        low, lower, median, upper, high = np.percentile(values, PERCENTILES)
        axes.plot([low, high], [y, y], color=ACCENT, linewidth=1)
        axes.plot([lower, upper], [y, y], color=ACCENT, linewidth=9, solid_capstyle="butt")
        axes.plot(median, y, "o", color="white", markeredgecolor=INK, markersize=5)
        beside(axes, y, name)
    axes.locator_params(axis="x", nbins=5)
    axes.set_title(title)
    as_rows(axes, len(samples))
