"""Correlations of two columns, with their intervals and tests."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from .base import Figures, Undefined, around, each_replicate, ratio_test
from .ranks import average_ranks
from .summaries import Array, centred, in_range, products

# The variance of Fisher's z is a / (n - b). Those for ranks are Fieller, Hartley and Pearson's.
Z_VARIANCE = {"pearson": (1, 3), "spearman": (1.06, 3), "kendall": (0.437, 4)}


def pearson(x: Array, y: Array) -> Array:
    x, y = centred(*in_range(x)), centred(*in_range(y))
    r = np.clip(products(x, y) / np.sqrt(products(x) * products(y)), -1, 1)
    return r if x.shape[-1] >= 3 else r * np.nan


def spearman(x: Array, y: Array) -> Array:
    return pearson(average_ranks(x), average_ranks(y))


def kendall(x: Array, y: Array) -> Array:
    from scipy.stats import kendalltau

    def tau(a: Array, b: Array) -> Any:
        return kendalltau(a, b, method="asymptotic")[0] if len(a) >= 3 else math.nan

    return each_replicate(tau, x, y)


class Correlation(NamedTuple):
    kind: str  # pearson, spearman or kendall
    r: float
    n: int
    null: float


def _fisher(correlation: Correlation) -> tuple[float, float]:
    kind, r, n, _ = correlation
    scale, lost = Z_VARIANCE[kind]
    if n <= lost:
        raise Undefined(f"Fisher's z needs more than {lost} units.")
    return np.arctanh(r), math.sqrt(scale / (n - lost))


def fisher_interval(interval: Interval, correlation: Correlation) -> Figures:
    z, error = _fisher(correlation)
    ends = around(z, interval.level, error)
    return Figures(np.tanh(ends.low), np.tanh(ends.high), se=error / np.cosh(z) ** 2)


def fisher_test(test: Test, correlation: Correlation) -> Figures:
    z, error = _fisher(correlation)
    null = math.atanh(correlation.null)
    return ratio_test(test, z - null, error)._replace(se=math.nan)  # it is not on r's scale


def t_test(test: Test, correlation: Correlation) -> Figures:
    """Against another value than 0 it is Kraemer's."""
    _, r, n, null = correlation
    return ratio_test(test, r - null, np.sqrt((1 - r * r) * (1 - null * null) / (n - 2)), n - 2)
