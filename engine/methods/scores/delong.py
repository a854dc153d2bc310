"""DeLong's variance of an area under the ROC curve, or of the difference of two."""

import numpy as np

from ....spec.expressions.forms import terms_of
from ....spec.expressions.null import null_value
from ....spec.expressions.shapes import shape_of
from ....spec.expressions.syntax import operands, parse
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ...analysis.scope import Observed
from ..base import Figures, Undefined, around, ratio_test
from ..ranks import average_ranks
from ..summaries import Array, var


def interval(scope: Observed, name: str, interval: Interval) -> Figures:
    found = around(scope.estimate(name).item(), interval.level, _error(scope, name))
    least = 1 - len(terms_of(parse(scope.context.expressions[name])))
    return found._replace(low=max(found.low, least), high=min(found.high, 1))


def test(scope: Observed, name: str, test: Test) -> Figures:
    distance = scope.estimate(name).item() - null_value(scope.context, test)
    return ratio_test(test, distance, _error(scope, name))


def _error(scope: Observed, name: str) -> float:
    calls = terms_of(parse(scope.context.expressions[name]))
    curves = [scope.arguments(call) for call in calls]
    parts = [_placements(*curve) for curve in curves]
    if (
        len(calls) == 2
        and len({shape_of(scope.context, operands(c)[0], "unit") for c in calls}) == 1
    ):
        if not np.array_equal(curves[0][1], curves[1][1]):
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
