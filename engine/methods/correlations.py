"""Correlations of two columns."""

import numpy as np

from .ranks import average_ranks
from .summaries import Array, centred, in_range, products


def pearson(x: Array, y: Array) -> Array:
    x, y = centred(*in_range(x)), centred(*in_range(y))
    r = np.clip(products(x, y) / np.sqrt(products(x) * products(y)), -1, 1)
    return r if x.shape[-1] >= 3 else r * np.nan


def spearman(x: Array, y: Array) -> Array:
    return pearson(average_ranks(x), average_ranks(y))
