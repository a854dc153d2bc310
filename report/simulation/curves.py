"""Power curves: the share of a verdict over each `given` that varies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle

from ...spec.results.analysis import NOT_COMPUTED, NOT_TESTED
from ...spec.results.simulation import Simulated
from ..numbers import exact, named
from ..plots.canvas import COLOURS, LINE, Axes, Box, Drawing, label
from .tables import Line, lines_of

USUAL_POWER = 0.8
MARKERS = "osD^v"


def curves(entries: Sequence[Simulated]) -> Iterator[Drawing]:
    """Of each verdict but the rule's last, which is what remains."""
    varying = [name for name in entries[0].given if len({e.given[name] for e in entries}) > 1]
    subjects: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in lines_of(entries):
        ruled = [v for v in line.shares.verdicts if v not in (NOT_COMPUTED, NOT_TESTED)]
        for verdict in ruled[:-1]:
            subjects[" ".join(filter(None, [line.subject, named(line.by)])), verdict].append(line)
    for (subject, verdict), lines in subjects.items():
        for name in varying if any(line.shares.verdicts[verdict] for line in lines) else ():
            series = _series(lines, [other for other in varying if other != name])
            legend = 0.17 * len(series) if len(varying) > 1 else 0
            box = Box(3.0, 2.0, bottom=0.6 + legend)
            title = f"{entries[0].question} {subject}"
            draw = partial(_draw, title, verdict, name, series)
            yield Drawing(f"{title}: the share of '{verdict}' over {name}", box, draw)


def _series(lines: list[Line], others: list[str]) -> dict[str, list[Line]]:
    series = defaultdict(list)
    for line in lines:
        series[named({name: line.given[name] for name in others})].append(line)
    return series


def _draw(title: str, verdict: str, name: str, series: dict[str, list[Line]], axes: Axes) -> None:
    values = list(dict.fromkeys(line.given[name] for lines in series.values() for line in lines))
    is_scale = all(type(value) in (int, float) for value in values)
    place = {value: float(value or 0) if is_scale else at for at, value in enumerate(values)}
    axes.axhline(100 * USUAL_POWER, color=LINE, linewidth=1, linestyle="--")
    for (key, lines), colour, marker in zip(series.items(), cycle(COLOURS), cycle(MARKERS)):
        points = sorted(
            (place[x.given[name]], 100 * x.shares.verdicts[verdict], 200 * x.shares.errors[verdict])
            for x in lines
        )
        x, y, errors = zip(*points, strict=True)
        style = {"color": colour, "marker": marker, "markersize": 3.5, "linewidth": 1.2}
        axes.errorbar(x, y, errors, label=label(key), clip_on=False, **style)
    if not is_scale or len(values) <= 6:
        axes.set_xticks([*place.values()], [label(exact(value), 12) for value in values])
    ylabel = f"{label(verdict, 24)}, % of runs"
    axes.set(ylim=(0, 100), xlabel=label(name), ylabel=ylabel, title=label(title))
    if any(series):
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.2), frameon=False, labelspacing=0.3)
