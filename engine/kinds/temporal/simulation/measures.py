"""From predictions to a slot's measures, and from those to a window's."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from .....spec.kinds.temporal import TemporalExperiment
from .....spec.kinds.temporal.monitors import Alarms, Drops
from ....execution.work import Row
from ..timeline import Window

ROUNDING = 1e-9  # 0.85 - 0.80 must count as a fall of 0.05

# A window's measure -> the slots' measure that it sums.
SUMS = {
    "evaluated": "evaluated",
    "positives": "positives",
    "below_target_slots": "below_target",
    "queries": "queries",
    "released": "released",
    "refits": "refit",
    "noops": "noop",
    "not_converged": "not_converged",
    "seen_in_pool": "seen_in_pool",
    "seen_in_initial_train": "seen_in_initial_train",
    "calibration_skips": "calibration_skipped",
    "fallback_slots": "fallback",
    "undecided": "undecided",
}
MEANS = ("coverage", "set_size", "empty_share", "credibility")


class Trace(NamedTuple):
    """One arm on one window."""

    slots: list[Row]
    train_rows: int
    slowest_fit: float
    is_series: bool = True  # False for one score of the whole window


class Drop(NamedTuple):
    position: int
    recovery: int | None  # slots until F1 is back


def confusion(predicted: np.ndarray, labels: np.ndarray) -> Row:
    rows, positives = len(labels), int(np.count_nonzero(labels))
    tp = int(np.count_nonzero(labels[predicted]))
    fp, fn = int(np.count_nonzero(predicted)) - tp, positives - tp
    rates = {"f1": f1(tp, fp, fn), "fpr": fp / (rows - positives), "fnr": fn / positives}
    sizes = {"evaluated": rows, "positives": positives, "ratio": positives / rows}
    return rates | sizes | {"tp": tp, "fp": fp, "fn": fn, "tn": rows - positives - fp}


def f1(tp: int, fp: int, fn: int) -> float:
    return 2 * tp / (2 * tp + fp + fn)


def aut(series: Sequence[float]) -> float:
    return float(np.trapezoid(series)) / (len(series) - 1)


def drops_in(series: Sequence[float], rule: Drops) -> Iterator[Drop]:
    position = rule.trailing
    while position < len(series):
        level = fmean(series[position - rule.trailing : position])
        if level - series[position] >= rule.fall - ROUNDING:
            later = range(position + 1, len(series))
            back = next((u for u in later if series[u] >= rule.recovery * level - ROUNDING), None)
            yield Drop(position, None if back is None else back - position)
            position = len(series) if back is None else back
        position += 1


def summarise(trace: Trace, window: Window, experiment: TemporalExperiment) -> Row:
    """The window's row. It also marks the drops in the slots' rows."""
    slots = trace.slots
    row: Row = {name: sum(s[key] for s in slots) for name, key in SUMS.items() if key in slots[0]}
    for name in MEANS:
        if values := [slot[name] for slot in slots if name in slot]:
            row[name] = fmean(values)
    row |= {
        "f1": f1(*(sum(slot[count] for slot in slots) for count in ("tp", "fp", "fn"))),
        "test_slots": len(window.test),
        "train_rows": trace.train_rows,
        "holdout_rows": len(window.holdout),
        "queries_per_slot": row["queries"] / len(window.test),
        "queries_by_slot": " ".join(str(slot["queries"]) for slot in slots),
        "ignored": row["queries"] - row["released"],
        "refit_slots": " ".join(str(slot["position"]) for slot in slots if slot["refit"]) or "none",
    }
    return row | series_measures(slots, experiment) if trace.is_series else row


def series_measures(slots: list[Row], experiment: TemporalExperiment) -> Row:
    series = [slot["f1"] for slot in slots]
    drops = list(drops_in(series, experiment.drops)) if experiment.drops else []
    dropped = {drop.position for drop in drops}
    for slot in slots:
        slot["drop"] = int(slot["position"] in dropped)
    times = [drop.recovery for drop in drops if drop.recovery]
    row = {"aut": aut(series), "drops": len(drops), "recovered": len(times)}
    row["recovery_slots"] = sum(times)
    if experiment.alarms and "alarm" in slots[0]:
        return row | alarm_quality(slots, drops, experiment.alarms)
    return row


def alarm_quality(slots: list[Row], drops: list[Drop], rule: Alarms) -> Row:
    watched = slots[rule.count_from :]
    alarms = [slot["position"] for slot in watched if slot["alarm"]]
    matches = [
        [alarm for alarm in alarms if 0 <= alarm - drop.position <= (rule.within or 0)]
        for drop in drops
    ]
    lags = [found[0] - drop.position for drop, found in zip(drops, matches, strict=True) if found]
    return {
        "watched_slots": len(watched),
        "alarms": len(alarms),
        "matched_alarms": len(set().union(*matches)),
        "matched_drops": len(lags),
        "alarm_lag": sum(lags),
    }
