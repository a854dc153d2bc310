"""DeLong's variance of an area under the ROC curve, or of the difference of two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ..base import Figures, Undefined, around, ratio_test
from ..ranks import average_ranks
from ..summaries import Array, var


class Curves(NamedTuple):
    value: float  # the area under one, or the difference of two areas
    columns: Sequence[Sequence[Array]]  # the scores and the labels of each
    is_paired: bool  # two scores on the same units
    null: float


def interval(interval: Interval, curves: Curves) -> Figures:
    found = around(curves.value, interval.level, _error(curves))
    least = 1 - len(curves.columns)
    return found._replace(low=max(found.low, least), high=min(found.high, 1))


def test(test: Test, curves: Curves) -> Figures:
    return ratio_test(test, curves.value - curves.null, _error(curves))


def _error(curves: Curves) -> float:
    parts = [_placements(*curve) for curve in curves.columns]
    if curves.is_paired:
        (_, labels), (_, other_labels) = curves.columns
        if not np.array_equal(labels, other_labels):
            raise Undefined("DeLong's test of two scores on the same units needs the same labels.")
        parts = [[(a - b, size) for (a, size), (b, _) in zip(*parts, strict=True)]]
    if min(len(wins) for part in parts for wins, _ in part) < 2:
        raise Undefined("DeLong's method needs at least two units of each label.")
    variance = sum(var(wins).item() / size**2 / len(wins) for part in parts for wins, size in part)
    if not variance:
        raise Undefined("Every unit is placed alike, so nothing shows the area's uncertainty.")
    return variance**0.5


def _placements(score: Array, label: Array) -> list[tuple[Array, int]]:
    """For each label: how many of the other each of its units outranks, and out of how many."""
    ranks = average_ranks(score)
    return [
        (ranks[own] - average_ranks(score[own]), (~own).sum()) for own in (label == 1, label == 0)
    ]
