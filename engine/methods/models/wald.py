"""The interval and the tests that come of a model's own standard errors."""

import math
from functools import reduce

import numpy as np

from ....spec.expressions.models.combinations import combination_of, readings_in
from ....spec.expressions.null import null_value
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ...analysis.scope import Observed
from ...lockstep import per_run
from ..base import Figures, around, ratio_test


def interval(scope: Observed, name: str, interval: Interval) -> Figures:
    value, se, df, is_ratio = _on_link(scope, name)
    found = around(value, interval.level, se, df)
    if not is_ratio:
        return found
    with np.errstate(over="ignore"):
        return Figures(*np.exp([found.low, found.high]), se=np.exp(value) * se, df=df)


def test(scope: Observed, name: str, test: Test) -> Figures:
    value, se, df, is_ratio = _on_link(scope, name)
    if not is_ratio:
        return ratio_test(test, value - null_value(scope.context, test), se, df)
    found = ratio_test(test, value - math.log(null_value(scope.context, test, 1)), se, df)
    return found._replace(se=np.exp(value) * se)


def term_test(scope: Observed, name: str, _test: Test) -> Figures:
    (reading,) = readings_in(scope.context, name)
    return scope.fit(reading.model).term_test(reading)


def _on_link(scope: Observed, name: str) -> tuple[float, float, float, bool]:
    """The value before any `exp`, its standard error and df, and whether there is an `exp`."""
    combination = combination_of(scope.context, name)
    assert combination, "validation refuses every other form"
    weighted, constant, is_ratio = combination
    fit = scope.fit(weighted[0][1].model)
    contrast = reduce(np.add, (w * fit.used.layout.contrast(each) for w, each in weighted))
    value = constant + sum(weight * per_run(fit.read(each).value) for weight, each in weighted)
    return value, fit.used.fitted.error(contrast), fit.used.fitted.df(contrast), is_ratio
