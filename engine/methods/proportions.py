"""Intervals and tests for proportions."""

import math
from typing import Any

import numpy as np

from ...spec.expressions.syntax import BadExpression
from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from .base import Compared, Figures, Samples, Undefined, normal_p, side_of, sided

EDGE = 1e-14  # how near to 0 or 1 a proportion is looked for


def successes(sample: np.ndarray, method: str) -> int:
    if ((sample != 0) & (sample != 1)).any():
        raise BadExpression(
            f"`{method}` needs values that are 0 or 1. "
            "Write a condition, such as mean(x > 0), or choose another method."
        )
    return int(sample.sum())


def _binomial(sample: np.ndarray, level: float, method: str, ends: Any) -> tuple[float, float]:
    from scipy.stats import binomtest

    return binomtest(successes(sample, method), len(sample)).proportion_ci(level, ends)


def clopper_pearson(interval: Interval, samples: Samples) -> Figures:
    return Figures(*_binomial(samples[0], interval.level, "clopper_pearson", "exact"))


def wilson(interval: Interval, samples: Samples) -> Figures:
    """For a difference, Newcombe's combination of the two intervals."""
    (low_a, high_a), *other = (_binomial(x, interval.level, "wilson", "wilson") for x in samples)
    if not other:
        return Figures(low_a, high_a)
    (a, b), [(low_b, high_b)] = (sample.mean() for sample in samples), other
    return Figures(a - b - np.hypot(a - low_a, high_b - b), a - b + np.hypot(high_a - a, b - low_b))


def binomial(test: Test, compared: Compared) -> Figures:
    from scipy.stats import binomtest

    [x] = compared.samples
    count = successes(x, "binomial")
    return Figures(
        p=float(binomtest(count, len(x), compared.null, side_of(test)).pvalue), statistic=count
    )


def fisher_exact(test: Test, compared: Compared) -> Figures:
    from scipy import stats

    table = [[k := successes(x, "fisher_exact"), len(x) - k] for x in compared.samples]
    result: Any = stats.fisher_exact(table, side_of(test))
    return Figures(p=float(result.pvalue))


def z_test(test: Test, compared: Compared) -> Figures:
    """The score test. Against a margin it is Farrington and Manning's."""
    (a, b), null = compared.samples, compared.null
    pooled = (successes(a, "z") + successes(b, "z")) / (len(a) + len(b))
    if pooled in (0, 1) and not null:
        raise Undefined("The z test is undefined: all values are equal.")
    share = _likeliest(a, b, null) if null else pooled
    error = math.sqrt((share + null) * (1 - share - null) / len(a) + share * (1 - share) / len(b))
    z = (a.mean() - b.mean() - null) / error
    return Figures(p=normal_p(test, z), se=error, statistic=z)


def _likeliest(a: np.ndarray, b: np.ndarray, difference: float) -> float:
    """The second proportion, if the first is that much higher."""
    from scipy.optimize import brentq

    def slope(share: float) -> float:
        pairs = ((a, share + difference), (b, share))
        return sum((x.sum() - len(x) * p) / (p * (1 - p)) for x, p in pairs)

    low, high = max(0, -difference) + EDGE, min(1, 1 - difference) - EDGE
    if slope(low) <= 0 or slope(high) >= 0:
        return low if slope(low) <= 0 else high
    root: Any = brentq(slope, low, high, xtol=EDGE)
    return root


def mcnemar(test: Test, compared: Compared) -> Figures:
    from scipy.special import bdtr

    [changes] = compared.samples
    if not np.isin(changes, (-1, 0, 1)).all():
        raise BadExpression("`mcnemar` needs the difference of two columns that are 0 or 1.")
    gains, losses = int((changes > 0).sum()), int((changes < 0).sum())
    if not gains + losses and not compared.null:
        return Figures(p=1.0, statistic=0)
    if test.exact:
        p = sided(test, bdtr(gains, gains + losses, 0.5), bdtr(losses, gains + losses, 0.5))
        return Figures(p=p, statistic=gains)
    z = _tango(gains, losses, len(changes), compared.null)
    return Figures(p=normal_p(test, z), statistic=z)


def _tango(gains: int, losses: int, n: int, null: float) -> float:
    """The score statistic of a paired difference. Against 0 it is McNemar's."""
    b, c = (2 * n - gains + losses) * null - gains - losses, -losses * null * (1 - null)
    loss = (math.sqrt(max(b * b - 8 * n * c, 0)) - b) / (4 * n)
    return (gains - losses - n * null) / math.sqrt(n * (2 * loss + null * (1 - null)))
