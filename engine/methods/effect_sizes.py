"""Standardised means, and standardised differences of two."""

import math
from typing import NamedTuple

import numpy as np

from ...spec.methods.intervals import Interval
from .base import Figures, Undefined
from .summaries import Array, centred, in_range, mean, products, sd


class EffectSize(NamedTuple):
    d: float
    size: float  # d times its root is Student's t
    df: int


def cohen_d(x: Array, y: Array | None = None) -> Array:
    if y is None:
        return mean(x) / sd(x)
    x, y = in_range(x, y)
    pooled = (products(centred(x)) + products(centred(y))) / _freedom(x, y)
    return (mean(x) - mean(y)) / np.sqrt(pooled)


def hedges_g(*samples: Array) -> Array:
    half = _freedom(*samples) / 2
    unbiased = math.exp(math.lgamma(half) - math.lgamma(half - 0.5)) if half > 0.5 else math.nan
    return cohen_d(*samples) * unbiased / np.sqrt(half)


def design_of(*samples: Array) -> tuple[float, int]:
    """Give the effective size and the degrees of freedom of Student's t on these samples."""
    sizes = [sample.shape[-1] for sample in samples]
    return (1 / sum(1 / n for n in sizes) if all(sizes) else math.nan), _freedom(*samples)


def noncentral_interval(interval: Interval, effect: EffectSize) -> Figures:
    """Find the effects under which the observed t would lie in either tail."""
    from scipy.optimize import brentq
    from scipy.stats import nct

    root = math.sqrt(effect.size)
    t, tail = effect.d * root, (1 - interval.level) / 2
    reach = 10 * (1 + abs(t))

    def upper_end(t: float) -> float:
        def excess(centre: float) -> float:
            # Far out in its tail SciPy gives NaN for a share of nothing.
            return float(np.nan_to_num(nct.cdf(t, effect.df, centre), nan=centre < t)) - tail

        found = brentq(excess, t - reach, t + reach, xtol=1e-12)
        return float(np.asarray(found)) / root

    try:
        return Figures(-upper_end(-t), upper_end(t), df=effect.df)
    except (ValueError, RuntimeError):
        raise Undefined("The effect is too large for a noncentral t.") from None


def _freedom(*samples: Array) -> int:
    return sum(sample.shape[-1] - 1 for sample in samples)
