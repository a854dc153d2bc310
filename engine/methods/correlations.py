"""Correlations of two columns, with their intervals and tests."""

import math
from typing import Any

import numpy as np

from ...spec.expressions.null import null_value
from ...spec.expressions.syntax import function_of, parse
from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from ..analysis.scope import Observed
from ..lockstep import per_run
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


def _observed(scope: Observed, name: str) -> tuple[float, int]:
    r, noise = scope.rounded_estimate(name)
    if (1 - abs(r) <= np.maximum(noise, 10.0**-scope.digits)).any():
        raise Undefined("The correlation is perfect, so nothing shows its uncertainty.")
    return per_run(r), scope.arguments(parse(scope.context.expressions[name]))[0].shape[-1]


def _fisher(scope: Observed, name: str) -> tuple[float, float]:
    r, n = _observed(scope, name)
    scale, lost = Z_VARIANCE[str(function_of(parse(scope.context.expressions[name])))]
    if n <= lost:
        raise Undefined(f"Fisher's z needs more than {lost} units.")
    return np.arctanh(r), math.sqrt(scale / (n - lost))


def fisher_interval(scope: Observed, name: str, interval: Interval) -> Figures:
    z, error = _fisher(scope, name)
    ends = around(z, interval.level, error)
    return Figures(np.tanh(ends.low), np.tanh(ends.high), se=error / np.cosh(z) ** 2)


def fisher_test(scope: Observed, name: str, test: Test) -> Figures:
    z, error = _fisher(scope, name)
    null = math.atanh(null_value(scope.context, test))
    return ratio_test(test, z - null, error)._replace(se=math.nan)  # it is not on r's scale


def t_test(scope: Observed, name: str, test: Test) -> Figures:
    """Against another value than 0 it is Kraemer's."""
    (r, n), null = _observed(scope, name), null_value(scope.context, test)
    return ratio_test(test, r - null, np.sqrt((1 - r * r) * (1 - null * null) / (n - 2)), n - 2)
