"""Intervals and tests for proportions."""

import math
from typing import Any

import numpy as np

from ...spec.expressions.syntax import BadExpression
from ...spec.methods.tests import Test
from .base import Compared, Samples, Undefined, normal_p, sided


def successes(sample: np.ndarray, method: str) -> int:
    if len(others := sample[(sample != 0) & (sample != 1)]):
        raise BadExpression(
            f"`{method}` needs values that are 0 or 1, and one is {others[0]:g}. "
            "Write a condition, such as mean(x > 0), or choose another method."
        )
    return int(sample.sum())


def _binomial(sample: np.ndarray, level: float, method: str, ends: Any) -> tuple[float, float]:
    from scipy.stats import binomtest

    return binomtest(successes(sample, method), len(sample)).proportion_ci(level, ends)


def clopper_pearson(samples: Samples, level: float) -> tuple[float, float]:
    return _binomial(samples[0], level, "clopper_pearson", "exact")


def wilson(samples: Samples, level: float) -> tuple[float, float]:
    """For a difference, Newcombe's combination of the two intervals."""
    (low_a, high_a), *other = (_binomial(each, level, "wilson", "wilson") for each in samples)
    if not other:
        return low_a, high_a
    (a, b), [(low_b, high_b)] = (sample.mean() for sample in samples), other
    return a - b - np.hypot(a - low_a, high_b - b), a - b + np.hypot(high_a - a, b - low_b)


def z_test(test: Test, compared: Compared) -> float:
    a, b = compared.samples
    pooled = (successes(a, "z") + successes(b, "z")) / (len(a) + len(b))
    if pooled in (0, 1):
        raise Undefined("The z test is undefined: all values are equal.")
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(a) + 1 / len(b)))
    return normal_p(test, (a.mean() - b.mean()) / error)


def mcnemar(test: Test, compared: Compared) -> float:
    from scipy.special import bdtr

    [changes] = compared.samples
    if not np.isin(changes, (-1, 0, 1)).all():
        raise BadExpression("`mcnemar` needs the difference of two columns that are 0 or 1.")
    gains, losses = int((changes > 0).sum()), int((changes < 0).sum())
    if not gains + losses:
        return 1.0
    if test.exact:
        return sided(test, bdtr(gains, gains + losses, 0.5), bdtr(losses, gains + losses, 0.5))
    return normal_p(test, (gains - losses) / math.sqrt(gains + losses))
