"""A stream cut into slots, runs and windows."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from ....spec.errors import BadInput
from ....spec.kinds.temporal import TemporalExperiment
from ....spec.plan.data import Data
from ....spec.plan.slots import Slots
from ...data.streams import Stream
from .draws import cap, exact


@dataclass(frozen=True)
class Slot:
    id: str
    rows: range
    positives: int  # those left after the class ratio
    negatives: int
    below_target: bool
    skipped: str | None

    @property
    def evaluated(self) -> int:
        return self.positives + self.negatives


@dataclass(frozen=True)
class Window:
    key: str  # seeds its draws
    train: list[Slot]
    test: list[Slot]
    initial: range  # the rows of the first fit
    holdout: range

    @property
    def id(self) -> str:
        return self.train[0].id


@dataclass(frozen=True)
class Timeline:
    slots: list[Slot]
    windows: list[Window]
    excluded: int  # windows with one evaluation slot, which has no AUT
    short_runs: int  # runs that hold no window


def timeline_of(stream: Stream, name: str, data: Data, experiment: TemporalExperiment) -> Timeline:
    assert data.slots and data.windows, "validation requires both"
    slots = cut_slots(stream, data.slots, experiment)
    cuts = [data.windows.cut(run) for run in runs_of(slots)]
    spans = [span for spans in cuts for span in spans]
    windows = [
        window_of(stream, name, slots[train.start : test.stop], len(train), experiment)
        for train, test in spans
        if len(test) > 1
    ]
    if not windows:
        raise BadInput(no_window(name, data, slots))
    return Timeline(slots, windows, len(spans) - len(windows), cuts.count([]))


def cut_slots(stream: Stream, slots: Slots, experiment: TemporalExperiment) -> list[Slot]:
    edges = np.array(slots.edges(), "datetime64[us]")
    weeks = slots.length if slots.unit == "week" else 1
    if slots.unit == "week":
        edges = edges[0] + np.timedelta64(7, "D") * np.arange(weeks * (len(edges) - 1) + 1)
    bounds = np.searchsorted(stream.time, edges).tolist()
    return [
        slot_of(stream, id, bounds[index * weeks : (index + 1) * weeks + 1], experiment)
        for index, id in enumerate(slots.ids())
    ]


def slot_of(stream: Stream, id: str, bounds: list[int], experiment: TemporalExperiment) -> Slot:
    """`bounds` are the rows at which the slot, and each of its weeks, starts and ends."""
    rows = range(bounds[0], bounds[-1])
    positives = int(np.count_nonzero(stream.label[rows.start : rows.stop]))
    negatives = len(rows) - positives
    most = positives if experiment.ratio is None else cap(negatives, experiment.ratio)
    reasons = {
        "gap": not rows,
        "partial": any(start == end for start, end in pairwise(bounds)),
        "size_gate": min(positives, most) < experiment.min_positives,
    }
    skipped = next((reason for reason, holds in reasons.items() if holds), None)
    return Slot(id, rows, min(positives, most), negatives, positives < most, skipped)


def runs_of(slots: list[Slot]) -> list[range]:
    groups = groupby(range(len(slots)), lambda index: slots[index].skipped is None)
    runs = [list(indices) for passing, indices in groups if passing]
    return [range(run[0], run[-1] + 1) for run in runs]


def window_of(
    stream: Stream, name: str, slots: list[Slot], train: int, experiment: TemporalExperiment
) -> Window:
    for slot in slots:
        if not (slot.positives and slot.negatives):
            raise BadInput(
                f"data.{name}: slot {slot.id} has {slot.positives} positive and {slot.negatives} "
                "negative rows to score, and F1 needs both classes. Use longer slots, or set "
                "`ratio` and `min_positives` so that it is skipped."
            )
    rows = range(slots[0].rows.start, slots[train].rows.start)
    cut = len(rows)
    if experiment.holdout is not None:
        cut = holdout_cut(stream.time[rows.start : rows.stop], experiment.holdout)
    initial = rows if experiment.calibration_in_pool else rows[:cut]
    if not cut or len(np.unique(stream.label[initial.start : initial.stop])) < 2:
        raise BadInput(
            f"data.{name}: in the window from {slots[0].id}, the rows older than the hold-out do "
            "not hold both classes (no timestamp is split). Train on more slots, lower `holdout`, "
            "or register a finer `time`."
        )
    key = f"{name}:{slots[0].id}:{train}:{len(slots) - train}"
    return Window(key, slots[:train], slots[train:], initial, rows[cut:])


def holdout_cut(time: np.ndarray, share: float) -> int:
    """Rows tied with the last training row train too, unless that leaves no hold-out."""
    cut = min(max(round((1 - exact(share)) * len(time)), 1), len(time) - 1)
    later = int(np.searchsorted(time, time[cut - 1], "right"))
    return later if later < len(time) else int(np.searchsorted(time, time[-1]))


def no_window(name: str, data: Data, slots: list[Slot]) -> str:
    assert data.windows
    train, test = data.windows.train, data.windows.test
    if test == 1:
        return f"data.{name}.windows: AUT needs two evaluation slots. Raise `test`."
    longest = max(map(len, runs_of(slots)), default=0)
    return (
        f"data.{name}: a window needs {train + (2 if test == 'rest' else test)} adjacent slots, "
        f"but the longest run has {longest} (of {len(slots)} slots, skipped: {skips(slots)}). "
        "Check `slots.start` and `slots.end`, shorten `windows`, or lower `min_positives`."
    )


def skips(slots: list[Slot]) -> str:
    """Such as `gap: a to c (3); size_gate: e`."""
    stretches: dict[str, list[str]] = {}
    for reason, group in groupby(slots, lambda slot: slot.skipped):
        first, *rest = (slot.id for slot in group)
        if reason:
            text = f"{first} to {rest[-1]} ({len(rest) + 1})" if rest else first
            stretches.setdefault(reason, []).append(text)
    listed = {
        reason: ", ".join(texts[:10]) + (f" and {len(texts) - 10} more" if texts[10:] else "")
        for reason, texts in stretches.items()
    }
    return "; ".join(f"{reason}: {text}" for reason, text in listed.items()) or "none"
