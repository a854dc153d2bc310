"""The interval and the test that come of a model's own standard errors."""

import math
from typing import NamedTuple

import numpy as np

from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ..base import Figures, around, ratio_test


class LinearEstimate(NamedTuple):
    """A weighted sum of a model's coefficients."""

    value: float  # before any `exp`, as is its standard error
    se: float
    df: float
    is_ratio: bool  # the estimate is `exp` of the value
    null: float  # of the estimate itself


def interval(interval: Interval, estimate: LinearEstimate) -> Figures:
    value, se, df, is_ratio, _ = estimate
    found = around(value, interval.level, se, df)
    if not is_ratio:
        return found
    with np.errstate(over="ignore"):
        return Figures(*np.exp([found.low, found.high]), se=np.exp(value) * se, df=df)


def test(test: Test, estimate: LinearEstimate) -> Figures:
    value, se, df, is_ratio, null = estimate
    if not is_ratio:
        return ratio_test(test, value - null, se, df)
    found = ratio_test(test, value - math.log(null), se, df)
    return found._replace(se=np.exp(value) * se)
