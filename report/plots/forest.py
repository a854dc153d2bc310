"""Estimates with their intervals, against no effect and the numbers that their rule compares."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...spec.compiled.names import Context
from ...spec.expressions.syntax import spelled
from ...spec.plan.questions import Question
from ...spec.results.analysis import Analysis, Estimate
from ..closeness import ENDS, Closeness
from ..numbers import UNDEFINED, exact, named
from ..tables import estimate_names
from ..wording.legend import meanings_of
from .canvas import ACCENT, INK, MARGIN, Axes, Box, Drawing, Plot, as_rows, beside, label, room

ROWS = 80
LABEL = 46  # characters of an estimate's label
FACTORS_IN_ROW = 2
ROW_HEIGHT = 0.19


class Row(NamedTuple):
    label: str
    estimate: Estimate | None  # None for a stratum's heading
    verdict: str = ""


def forests(context: Context, analysis: Analysis) -> Iterator[Plot]:
    """Estimates share an axis where their rules give them the same margins, and so one scale.

    The primary ones come first, on an axis of their own.
    """
    question = context.question
    names = [name for name in estimate_names(analysis.strata) if has_interval(analysis, name)]
    margins = {name: margins_of(context, name) for name in names}
    groups: dict[object, list[str]] = {}
    for name in [name for name in names if margins[name] or question.rule_of(name)] or names:
        scale = frozenset(margins[name]) or question.rule_of(name) or (name,)
        groups.setdefault((name in question.primary, scale, null_of(analysis, name)), []).append(
            name
        )
    for group in groups.values():
        yield forest(context, analysis, group, margins[group[0]])


def null_of(analysis: Analysis, name: str) -> int:
    """Where an estimate shows no effect."""
    return int(name in analysis.notation and analysis.notation[name].is_ratio)


def has_interval(analysis: Analysis, name: str) -> bool:
    found = (stratum.estimates.get(name) for stratum in analysis.strata)
    return any(each and None not in each.ends for each in found)


def margins_of(context: Context, name: str) -> dict[float, str]:
    question = context.question
    found: dict[float, str] = {}
    if rule := question.rule_of(name):
        found |= Closeness(context, rule).margins(set(ENDS))
    if question.decide:
        names = {spelled(name), *(f"{spelled(name)}.{end}" for end in ENDS)}
        found |= Closeness(context, question.decide).margins(names)
    return found


def forest(
    context: Context, analysis: Analysis, names: list[str], margins: dict[float, str]
) -> Plot:
    question, meanings = context.question, meanings_of(context)
    labels = labels_of(names, meanings)
    rows, null = list(rows_of(analysis, labels)), null_of(analysis, names[0])
    shown, marks = rows[:ROWS], {at: name for at, name in sorted(margins.items()) if at != null}
    left = room([row.label for row in shown if row.estimate])
    right = room([row.verdict for row in shown])
    box = Box(max(2.6, 5.0 - left - right), ROW_HEIGHT * len(shown) + 0.2, left, right + 0.1, 0.1)
    title = label(", ".join(names))
    axis = "estimate" if len(names) > 1 else label(labels[names[0]], LABEL)
    drawing = Drawing(f"Forest plot of {title}", box, partial(draw, shown, null, list(marks), axis))
    caption = [f"{', '.join(names)}: estimates with {levels(question, names)} intervals."]
    for name in names:
        if name in meanings and labels[name] == name:
            caption.append(f"{name}: {meanings[name].strip().removesuffix('.')}.")
    if len(names) == 1 and question.by:
        caption.append(f"Rows are {' and '.join(question.by[-FACTORS_IN_ROW:])}.")
    caption.append("The solid line is 1." if null else "The solid line is zero.")
    if marks:
        lines = (
            name if name == exact(at) else f"{name} = {exact(at)}" for at, name in marks.items()
        )
        caption.append(f"Dashed, from the rule: {', '.join(lines)}.")
    if len(rows) > ROWS:
        caption.append(f"These are the first {ROWS} of {len(rows):,} rows.")
    return Plot("forest", [drawing], " ".join(caption))


def labels_of(names: list[str], meanings: dict[str, str]) -> dict[str, str]:
    """Label the estimates by their meanings if all of those fit and differ, and else by name."""
    labels = {name: meanings.get(name, name) for name in names}
    if max(map(len, labels.values())) <= LABEL and len({*labels.values()}) == len(names):
        return labels
    return {name: name for name in names}


def levels(question: Question, names: list[str]) -> str:
    found = {interval.level for name in names if (interval := question.interval_of(name))}
    return " and ".join(f"{100 * level:g}%" for level in sorted(found)) or "their"


def rows_of(analysis: Analysis, labels: dict[str, str]) -> Iterator[Row]:
    """Rows are named by estimate, or if there is one by the last factors; headings say the rest."""
    heading = ""
    for stratum in analysis.strata:
        by = list(stratum.by.items())
        split = len(by) if len(labels) > 1 else max(len(by) - FACTORS_IN_ROW, 0)
        if heading != (heading := named(dict(by[:split]))):
            yield Row(label(heading, 72), None)
        for name, own_label in labels.items():
            estimate = stratum.estimates[name]
            text = ", ".join(exact(value) for _, value in by[split:] if value is not None)
            verdict = estimate.verdict or (stratum.verdict if len(stratum.estimates) == 1 else "")
            note = verdict or (UNDEFINED if estimate.value is None else "")
            yield Row(label(text, 34) or label(own_label, LABEL), estimate, label(note, 40))


def draw(rows: list[Row], null: int, margins: list[float], title: str, axes: Axes) -> None:
    estimates = [(y, row.estimate) for y, row in enumerate(rows) if row.estimate]
    bars = [(y, e.low, e.high) for y, e in estimates if e.low is not None and e.high is not None]
    points = [(e.value, y) for y, e in estimates if e.value is not None]
    axes.axvline(null, color=INK, linewidth=0.8)
    for margin in margins:
        axes.axvline(margin, color=MARGIN, linewidth=0.9, linestyle=(0, (4, 3)))
    if bars:
        axes.hlines(*zip(*bars, strict=True), color=ACCENT, linewidth=1.8)
    if points:
        axes.plot(*zip(*points, strict=True), "o", color=ACCENT, markersize=4.5)
    for y, row in enumerate(rows):
        draw_labels(axes, y, row)
    ends = [end for _, e in estimates for end in (e.low, e.high) if end is not None]
    axes.update_datalim([(x, 0) for x in (null, *margins, *ends)])
    axes.autoscale_view()
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(title)
    for y, estimate in estimates:
        draw_unbounded(axes, y, estimate)
    as_rows(axes, len(rows))


def draw_unbounded(axes: Axes, y: int, estimate: Estimate) -> None:
    """Draw an interval with an infinite end as a bar that runs to the edge, with an arrow there."""
    if not estimate.unbounded:
        return
    left, right = axes.set_xlim(axes.get_xlim())
    low = left if estimate.low is None else estimate.low
    high = right if estimate.high is None else estimate.high
    axes.hlines(y, low, high, color=ACCENT, linewidth=1.8)
    for end in estimate.unbounded:
        x, arrow = (left, "<") if end == "low" else (right, ">")
        axes.plot(x, y, arrow, color=ACCENT, markersize=5, clip_on=False)


def draw_labels(axes: Axes, y: int, row: Row) -> None:
    if row.estimate:
        beside(axes, y, row.label)
        beside(axes, y, row.verdict, "right")
        return
    cover = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    place = ("figure fraction", "data")
    axes.annotate(row.label, (0.01, y), xycoords=place, va="center", weight="bold", bbox=cover)
