"""Kaplan and Meier's curve, what is read from it, and Greenwood's variance, as in `survfit`."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from .base import Figures, Undefined, around, each_replicate, ratio_test
from .summaries import Array

HALF = 1e-8  # a share this near to 0.5 is one


class Curve(NamedTuple):
    times: Array  # of events
    shares: Array  # without an event, from each of those on
    greenwood: Array  # what each adds to the variance of the share's logarithm
    end: float  # beyond which nothing is known


class SurvivalEstimate(NamedTuple):
    statistic: str  # survival or restricted_mean
    value: float  # of one curve, or the difference of two
    arguments: Sequence[Sequence[Array]]  # the times, the events and the horizon of each
    null: float


def curve_of(time: Array, event: Array) -> Curve:
    times, deaths = np.unique(time[event == 1], return_counts=True)
    at_risk = (len(time) - np.searchsorted(np.sort(time), times)).astype(float)
    left = at_risk - deaths
    greenwood = deaths / (at_risk * np.where(left > 0, left, np.inf))
    end = time.max() if left.all() else math.inf
    return Curve(
        times, np.cumprod(left / at_risk), greenwood, end if time.min() >= 0 else -math.inf
    )


def _share(curve: Curve, at: float) -> tuple[float, float]:
    """Give the height of the curve, and its variance."""
    if not 0 <= at <= curve.end:
        return math.nan, math.nan
    count = np.searchsorted(curve.times, at, "right")
    share = curve.shares[count - 1] if count else 1.0
    return share, share**2 * curve.greenwood[:count].sum()


def _area(curve: Curve, upto: float) -> tuple[float, float]:
    """Give the area under the curve, and its variance."""
    if not 0 <= upto <= curve.end:
        return math.nan, math.nan
    count = np.searchsorted(curve.times, upto, "right")
    strips = np.diff(np.r_[0, curve.times[:count], upto]) * np.r_[1, curve.shares[:count]]
    after_each_event = np.cumsum(strips[::-1])[::-1][1:]
    return strips.sum(), float(after_each_event**2 @ curve.greenwood[:count])


READERS = {"survival": _share, "restricted_mean": _area}


def _read(reader: Callable, time: Array, event: Array, horizon: Array) -> Array:
    def of_one(time: Array, event: Array, horizons: Array) -> float:
        return reader(curve_of(time, event), horizons[0])[0]

    return each_replicate(of_one, *np.broadcast_arrays(time, event, horizon))


def survival(time: Array, event: Array, at: Array) -> Array:
    return _read(_share, time, event, at)


def restricted_mean(time: Array, event: Array, upto: Array) -> Array:
    return _read(_area, time, event, upto)


def median(time: Array, event: Array) -> Array:
    return each_replicate(_median, time, event)


def _median(time: Array, event: Array) -> float:
    """Where the curve rests at exactly a half, take the middle of that stretch."""
    curve = curve_of(time, event)
    reached = np.flatnonzero(curve.shares < 0.5 + HALF)
    if not len(reached) or curve.end < 0:
        return math.nan
    is_level = curve.shares[reached[0]] > 0.5 - HALF
    return curve.times[reached[: 2 if is_level else 1]].mean()


def interval(interval: Interval, estimate: SurvivalEstimate) -> Figures:
    found = around(estimate.value, interval.level, _error(estimate))
    horizon = max(np.asarray(each[-1]).item() for each in estimate.arguments)
    most = 1 if estimate.statistic == "survival" else horizon
    least = 0 if len(estimate.arguments) == 1 else -most
    return found._replace(low=max(found.low, least), high=min(found.high, most))


def test(test: Test, estimate: SurvivalEstimate) -> Figures:
    return ratio_test(test, estimate.value - estimate.null, _error(estimate))


def _error(estimate: SurvivalEstimate) -> float:
    variance = 0.0
    for time, event, horizon in estimate.arguments:
        curve = curve_of(time, event)
        variance += READERS[estimate.statistic](curve, np.asarray(horizon).item())[1]
    if not variance > 0:
        raise Undefined("By that time nobody or everybody has had an event: no standard error.")
    return math.sqrt(variance)
