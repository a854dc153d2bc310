"""F1 in each slot after training, with the slots in which each arm refitted or alarmed."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...engine.analysis.selection.frame import RowTable, measured_table
from ...engine.analysis.selection.strata import Selection, split
from ...engine.data.rows import RowSource
from ...spec.compiled.names import Context
from ..numbers import exact, named
from .canvas import COLOURS, SOFT, Axes, Box, Drawing, Plot, label, room

PANEL = ("data", "model")
PANELS = 6
HEIGHT, AXIS, STRIP = 1.6, 0.5, 0.15  # inches
DASHES = ["-", "--", "-.", ":"]  # so that lines that coincide, or are printed in grey, stay apart
EVENTS = {"refit": ("^", -0.12), "alarm": ("x", 0.12)}

Lines = dict[str, np.ndarray]  # a line's name -> its rows


def f1_over_time(context: Context, rows: RowSource) -> Iterator[Plot]:
    table = measured_table(context, lambda name, _, wanted: rows(name, "slots", wanted))
    strata: dict[str, list[Selection]] = {}
    for selection in split(context, table)[0]:
        title = named({key: value for key, value in selection.by.items() if key in PANEL})
        strata.setdefault(title, []).append(selection)
    panels = {title: lines_of(table, selections) for title, selections in strata.items()}
    drawings = [drawing(table, title, lines) for title, lines in panels.items() if lines]
    caption = (
        "Mean F1 over each arm's windows and seeds. Below the axis, a triangle marks a refit and a "
        "cross an alarm; the larger the mark, the more of the runs had one."
    )
    if others := [name for name in context.question.by if name not in PANEL]:
        caption += f" Names give the arm, then {', '.join(others)}."
    if len(drawings) > PANELS or any(len(lines) > len(COLOURS) for lines in panels.values()):
        caption += f" At most the first {len(COLOURS)} arms and {PANELS} panels are drawn."
    yield Plot("f1", drawings[:PANELS], caption)


def lines_of(table: RowTable, selections: Sequence[Selection]) -> Lines:
    """A control that strata share is drawn once, and an arm that lacks a cell not at all."""
    found: dict[bytes, tuple[str, np.ndarray]] = {}
    is_scored = ~table.nulls("position") & ~table.nulls("f1")
    for selection in selections:
        for arm, members in selection.rows.items():
            if table.stand_ins(members) or not is_scored[members].any():
                continue
            own = table.records([key for key in selection.by if key not in PANEL], members[:1])[0]
            name = ", ".join(exact(word) for word in [arm, *own.values()] if word is not None)
            found.setdefault(members.tobytes(), (name or "all", members[is_scored[members]]))
    return dict(found.values())


def drawing(table: RowTable, title: str, lines: Lines) -> Drawing:
    shown = [(label(name, 28), members) for name, members in lines.items()][: len(COLOURS)]
    left = max(0.6, room([name for name, _ in shown]) + 0.3)
    box = Box(max(2.3, 3.7 - left), HEIGHT, left=left, bottom=AXIS + STRIP * len(shown) + 0.1)
    return Drawing(f"F1 over time, {title}", box, partial(draw, table, title, shown))


def draw(table: RowTable, title: str, lines: list[tuple[str, np.ndarray]], axes: Axes) -> None:
    for at, (name, members) in enumerate(lines):
        style = {"color": COLOURS[at], "linestyle": DASHES[at % len(DASHES)], "linewidth": 1.2}
        axes.plot(*by_position(table, "f1", members), **style)
        y = -(AXIS + STRIP * (at + 0.5)) / HEIGHT
        axes.plot([-0.12, -0.02], [y, y], transform=axes.transAxes, clip_on=False, **style)
        axes.text(-0.14, y, name, transform=axes.transAxes, ha="right", va="center", size=8)
        draw_events(axes, table, members, y, COLOURS[at])
    axes.locator_params(axis="x", integer=True, nbins=6)
    axes.locator_params(axis="y", nbins=4)
    axes.set(xlabel="slots after training", ylabel="F1")
    axes.set_title(label(title), loc="right")


def draw_events(axes: Axes, table: RowTable, members: np.ndarray, y: float, colour: str) -> None:
    below = {"transform": axes.get_xaxis_transform(), "clip_on": False}
    axes.plot([0, 1], [y, y], transform=axes.transAxes, clip_on=False, color=SOFT, linewidth=0.2)
    for event, (marker, shift) in EVENTS.items():
        positions, shares = by_position(table, event, members)
        if (seen := shares > 0).any():
            x, sizes = positions[seen] + shift, 9 + 24 * shares[seen]
            axes.scatter(x, [y] * len(x), sizes, colour, marker=marker, linewidths=0.9, **below)


def by_position(table: RowTable, column: str, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    positions, index = np.unique(table.values("position")[members], return_inverse=True)
    values = np.nan_to_num(table.values(column)[members])  # with no monitor, there is no alarm
    return positions, np.bincount(index, values) / np.bincount(index)
