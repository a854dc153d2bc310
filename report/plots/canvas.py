"""A figure that gives the same SVG everywhere. Only this module imports Matplotlib."""

import io
import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from ..numbers import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = object  # only for annotations: Matplotlib is slow to import, so `as_svg` does that

INK, SOFT, LINE, ACCENT, MARGIN = "#1c2330", "#566072", "#d6dae2", "#1d5c9e", "#b45309"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#000000", "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#999999"]
CHARACTER = 0.07  # inches; margins come from this, since a layout pass doubles the time
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "prereg",
    "text.parse_math": False,
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,
    "axes.edgecolor": SOFT,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
}
NO_METADATA = dict.fromkeys(["Date", "Creator", "Format", "Type"])


class Box(NamedTuple):
    """The size of the axes and of the margins around them, in inches."""

    width: float
    height: float
    left: float = 0.65
    right: float = 0.15
    top: float = 0.3
    bottom: float = 0.5


@dataclass(frozen=True)
class Drawing:
    description: str
    box: Box
    draw: Callable[[Axes], None]


class Plot(NamedTuple):
    name: str
    drawings: list[Drawing]
    caption: str


def as_svg(drawing: Drawing, stamp: str) -> bytes:
    """`stamp` goes in a corner, so that it travels with the picture."""
    # It logs to stderr while it builds its font cache, or if the home folder is read-only.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from matplotlib import style
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    box, out = drawing.box, io.BytesIO()
    width, height = box.left + box.width + box.right, box.bottom + box.height + box.top
    # "default" keeps the user's matplotlibrc out of the bytes.
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|.*does not support")  # the viewer's fonts draw it
        figure = Figure(figsize=(width, height))
        place = (box.left / width, box.bottom / height, box.width / width, box.height / height)
        drawing.draw(figure.add_axes(place))
        figure.text(0.005, 0.03 / height, stamp, size=7, color=MARGIN)
        FigureCanvasSVG(figure).print_svg(out, metadata=NO_METADATA)
    return re.sub(rb"<!DOCTYPE[^>]*>\s*", b"", out.getvalue(), count=1)


def label(text: str, most: int = 46) -> str:
    """Shortened in the middle, since names tend to differ at their ends."""
    line = re.sub("[\ufffe\uffff]", "?", one_line(text))  # XML has no way to write these two
    return line if len(line) <= most else f"{line[: most // 2]}\u2026{line[-((most - 1) // 2) :]}"


def abridged(names: list[str], most: int) -> list[str]:
    """Labels for long names that are alike, such as paths, from where they start to differ."""
    if max(map(len, names)) <= most:
        return [label(name, most) for name in names]
    words = [re.findall(r"[^\W_]+|.", name) for name in names]
    alike = (len(set(column)) == 1 for column in zip(*words, strict=False))
    shared = min(sum(takewhile(bool, alike)), min(map(len, words)) - 1) if len(names) > 1 else 0
    rests = ["".join(each[max(shared, 0) :]) for each in words]
    heads = [rest if len(rest) <= most else f"{rest[: most - 1]}\u2026" for rest in rests]
    # Names that differ only at their ends are better shortened in the middle.
    choices = [[label(each, most) for each in choice] for choice in (heads, rests)]
    return max(choices, key=lambda labels: len(set(labels)))


def room(labels: list[str]) -> float:
    return 0.15 + CHARACTER * max(map(len, labels), default=0)


def beside(axes: Axes, y: float, text: str, side: str = "left") -> None:
    """Write a row's label beside the axes. A tick label would take five times as long."""
    x, align, colour = (-0.02, "right", INK) if side == "left" else (1.03, "left", SOFT)
    axes.text(x, y, text, transform=axes.get_yaxis_transform(), ha=align, va="center", color=colour)


def as_rows(axes: Axes, count: int) -> None:
    axes.set_ylim(count - 0.4, -0.6)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
