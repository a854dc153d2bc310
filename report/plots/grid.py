"""AUT for each label delay and budget of a temporal experiment."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from ...engine.analysis.selection.frame import measured_table
from ...engine.analysis.selection.strata import RowScope
from ...engine.arrays import numbers
from ...engine.data.rows import RowSource
from ...spec.compiled.names import Context
from ..numbers import exact, named
from .canvas import INK, Axes, Box, Drawing, Plot, label

AXES = ["delay", "budget"]
PANELS = 8
CELLS = 64
SPAN = 0.03  # the colours cover at least this much AUT, so that noise does not look like a pattern


def delay_by_budget(context: Context, rows: RowSource) -> Iterator[Plot]:
    question = context.question
    if question.rows == "slots" or not {*question.by}.union(*question.arms.values()) >= {*AXES}:
        return
    frame = kept_rows(context, rows)
    if not {"aut", *AXES} <= {*frame.columns}:
        return
    frame = frame.drop_nulls(["aut", *AXES])
    delays, budgets = (frame[name].n_unique() for name in AXES)
    panels = panels_of(frame, other_factors(context, frame)) if frame.height else []
    if min(delays, budgets) < 2 or delays * budgets > CELLS or len(panels) > PANELS:
        return
    caption = (
        "Mean AUT by label delay and budget, over all windows and the seeds that every cell of the "
        "panel has. Darker is higher, on each panel's own scale."
    )
    yield Plot("grid", [drawing(title, panel) for title, panel in panels if panel.height], caption)


def kept_rows(context: Context, rows: RowSource) -> pl.DataFrame:
    table, where = measured_table(context, rows), context.where
    kept = numbers(RowScope(context, table).evaluate(where)) if where else 1
    return table.frame.filter(~table.is_stand_in & (abs(kept) > 0))


def other_factors(context: Context, frame: pl.DataFrame) -> list[str]:
    """The factors that split the plot into panels, so that only windows and seeds are averaged."""
    grids = (context.plan.experiments[e].grid() for e in context.question.experiments)
    names = dict.fromkeys(["experiment", *(n for grid in grids for entry in grid for n in entry)])
    present = [name for name in names if name in frame.columns and name not in ["seed", *AXES]]
    return [name for name in present if name in ("data", "model") or frame[name].n_unique() > 1]


def panels_of(frame: pl.DataFrame, factors: list[str]) -> list[tuple[str, pl.DataFrame]]:
    cell = pl.struct(AXES)
    in_every_cell = cell.n_unique().over("seed") == cell.n_unique()
    return [
        (named(dict(zip(factors, key, strict=True))), panel.filter(in_every_cell))
        for key, panel in frame.partition_by(factors, as_dict=True).items()
    ]


def drawing(title: str, panel: pl.DataFrame) -> Drawing:
    delays, budgets = (sorted(set(panel[name])) for name in AXES)
    means = np.full((len(delays), len(budgets)), np.nan)
    for (delay, budget), cell in panel.partition_by(AXES, as_dict=True).items():
        # NumPy adds in one order; polars' order depends on its threads.
        means[delays.index(delay), budgets.index(budget)] = cell["aut"].to_numpy().mean()
    box = Box(max(2.9, 0.55 * len(budgets)), 0.36 * len(delays) + 0.2, left=0.6)
    description = f"AUT by delay and budget, {title}"
    return Drawing(description, box, partial(draw, means, delays, budgets, title))


def draw(means: np.ndarray, delays: list, budgets: list, title: str, axes: Axes) -> None:
    shade = (means - np.nanmin(means)) / max(np.nanmax(means) - np.nanmin(means), SPAN)
    axes.pcolormesh(shade, cmap="Blues", vmin=-0.1, vmax=1.25, edgecolors="white", linewidth=1)
    for (row, column), mean in np.ndenumerate(means):
        text = "no cell" if np.isnan(mean) else f"{mean:.4f}"
        colour = "white" if shade[row, column] > 0.72 else INK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(budgets)) + 0.5, [exact(budget) for budget in budgets])
    axes.set_yticks(np.arange(len(delays)) + 0.5, [exact(delay) for delay in delays])
    axes.set(xlabel="label budget (%)", ylabel="delay (slots)", title=label(title))
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
