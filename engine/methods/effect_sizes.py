"""Standardised means, and standardised differences of two."""

import math

import numpy as np

from .summaries import Array, centred, in_range, mean, products, sd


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


def _freedom(*samples: Array) -> int:
    return sum(sample.shape[-1] - 1 for sample in samples)
