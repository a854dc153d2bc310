"""Intervals with a closed form. `samples` holds one sample, or two that are independent."""

from collections.abc import Sequence

import numpy as np

from ...spec.syntax import BadExpression
from .draws import Undefined
from .statistics import var

Samples = Sequence[np.ndarray]


def closed_interval(method: str, samples: Samples, level: float) -> tuple[float, float]:
    if method == "t":
        return _t_interval(samples, level)
    if len(samples) == 2:
        return _newcombe(samples, level)
    return _proportion_interval(method, samples[0], level)


def t_parts(samples: Samples) -> tuple[float, float, float]:
    """The mean or difference of means, its standard error, and Welch's degrees of freedom."""
    if min(map(len, samples)) < 2:
        raise Undefined("Student's t needs at least two values in each sample.")
    squares = np.array([var(sample)[0] / len(sample) for sample in samples])
    freedoms = np.array([len(sample) - 1 for sample in samples])
    freedom = 1 / ((squares / squares.sum()) ** 2 / freedoms).sum() if squares.any() else 1
    centre = samples[0].mean() - (samples[1].mean() if len(samples) == 2 else 0)
    return centre, np.sqrt(squares.sum()), freedom


def _t_interval(samples: Samples, level: float) -> tuple[float, float]:
    from scipy.special import stdtrit  # scipy.stats would take three times as long to import

    centre, error, freedom = t_parts(samples)
    half = stdtrit(freedom, (1 + level) / 2) * error
    return centre - half, centre + half


def successes(sample: np.ndarray, method: str) -> int:
    if len(others := sample[(sample != 0) & (sample != 1)]):
        raise BadExpression(
            f"`{method}` needs values that are 0 or 1, and one is {others[0]:g}. "
            "Write a condition, such as mean(x > 0), or choose another method."
        )
    return int(sample.sum())


def _proportion_interval(method: str, sample: np.ndarray, level: float) -> tuple[float, float]:
    from scipy.stats import binomtest

    test = binomtest(successes(sample, method), len(sample))
    low, high = test.proportion_ci(level, "wilson" if method == "wilson" else "exact")
    return low, high


def _newcombe(samples: Samples, level: float) -> tuple[float, float]:
    """The difference of two proportions, from the Wilson interval of each."""
    (low_a, high_a), (low_b, high_b) = (_proportion_interval("wilson", s, level) for s in samples)
    a, b = (sample.mean() for sample in samples)
    return a - b - np.hypot(a - low_a, high_b - b), a - b + np.hypot(high_a - a, b - low_b)
