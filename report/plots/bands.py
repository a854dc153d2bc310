"""The band of ranks that each unit can claim, from a published table."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...spec.compiled.names import Context
from ...spec.expressions.syntax import function_of, walk
from ...spec.results.analysis import Analysis, Record
from ..numbers import exact, named
from .canvas import ACCENT, LINE, Axes, Box, Drawing, Plot, abridged, as_rows, beside, label, room

ROWS = 60
PANELS = 4


class Band(NamedTuple):
    best: float
    worst: float
    unit: str


def rank_bands(context: Context, analysis: Analysis) -> Iterator[Plot]:
    for name, columns in context.tables.items():
        ends = [column for end in ("min", "max") for column in ranks(columns, end)[:1]]
        if len(ends) < 2:
            continue
        drawings = [
            drawing(named(stratum.by), bands)
            for stratum in analysis.strata[:PANELS]
            if (bands := bands_of(stratum.tables.get(name, []), columns, *ends))
        ]
        caption = f"Table {name}: each bar runs from a unit's {ends[0]} rank to its {ends[1]}."
        if any(stratum.n > ROWS for stratum in analysis.strata):
            caption += f" These are the first {ROWS}."
        if len(analysis.strata) > PANELS:
            caption += f" Only the first {PANELS} strata are drawn."
        yield Plot("bands", drawings, caption)


def ranks(trees: dict[str, ast.expr], end: str) -> list[str]:
    """The columns that are the least, or the greatest, of several ranks."""
    return [
        name
        for name, tree in trees.items()
        if function_of(tree) == end and "rank" in map(function_of, walk(tree))
    ]


def bands_of(
    records: list[Record], columns: dict[str, ast.expr], best: str, worst: str
) -> list[Band]:
    bands = [
        Band(low, high, ", ".join(exact(v) for key, v in record.items() if key not in columns))
        for record in records
        if isinstance(low := record[best], int | float)
        and isinstance(high := record[worst], int | float)
    ]
    return sorted(bands, key=lambda band: (band.best + band.worst, band.best))[:ROWS]


def drawing(title: str, bands: list[Band]) -> Drawing:
    units = abridged([band.unit for band in bands], 34)
    box = Box(2.8, 0.145 * len(bands) + 0.1, left=room(units) + 0.1, top=0.3 if title else 0.1)
    return Drawing(f"Rank bands {title}", box, partial(draw, title, bands, units))


def draw(title: str, bands: list[Band], units: list[str], axes: Axes) -> None:
    best, worst, _ = zip(*bands, strict=True)
    rows = range(len(bands))
    axes.hlines(rows, 0.5, best, color=LINE, linewidth=0.5)
    axes.hlines(rows, best, worst, color=ACCENT, linewidth=4)
    axes.plot([*best, *worst], [*rows, *rows], "o", color=ACCENT, markersize=4, markeredgewidth=0)
    for y, unit in enumerate(units):
        beside(axes, y, unit)
    axes.set_xlim(0.25, max(worst) + 1)
    axes.locator_params(axis="x", integer=True, nbins=6, steps=[1, 2, 5, 10])
    axes.set(xlabel="rank (1 is the highest)", title=label(title))
    as_rows(axes, len(bands))
