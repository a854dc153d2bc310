"""The built-in statistics. Each reduces the last axis to length one, so all replicates go at once.

None of them skips an undefined value, and none multiplies matrices: sums in a BLAS library depend
on the processor and the number of threads, and a result must come out the same everywhere.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...spec.syntax import BadExpression
from .arrays import undefined

Array = np.ndarray


def total(x: Array) -> Array:
    return x.sum(-1, keepdims=True)


def mean(x: Array) -> Array:
    return total(x) / x.shape[-1]


def var(x: Array) -> Array:
    return _products(_centred(x)) / max(x.shape[-1] - 1, 0)


def _centred(x: Array) -> Array:
    # Measured from the first value, a constant column has no variance, not 1e-34 of it.
    shifted = x - x[..., :1]
    shifted -= mean(shifted)
    return shifted


def _products(x: Array, y: Array | None = None) -> Array:
    return total(x * (x if y is None else y))


def count(x: Array) -> Array:
    return _unless_undefined(float(x.shape[-1]), x)


def quantile(x: Array, share: Any) -> Array:
    """Linear interpolation, as is NumPy's default. Its sort is faster than its selection."""
    share = _number(share)
    if not 0 <= share <= 1:
        raise BadExpression(f"quantile() needs a share between 0 and 1, not {share:g}.")
    if not x.shape[-1]:
        return mean(x)
    ordered = np.sort(x, -1)
    position = share * (x.shape[-1] - 1)
    below, above = (ordered[..., [step(position)]] for step in (math.floor, math.ceil))
    return _unless_undefined(below + (above - below) * (position % 1), ordered[..., -1:])


def pearson(x: Array, y: Array) -> Array:
    x, y = _centred(x), _centred(y)
    r = np.clip(_products(x, y) / np.sqrt(_products(x) * _products(y)), -1, 1)
    return r if x.shape[-1] >= 3 else r * np.nan


def spearman(x: Array, y: Array) -> Array:
    return pearson(average_ranks(x), average_ranks(y))


def average_ranks(x: Array) -> Array:
    """Lowest first, from 1; equal values share the mean of their ranks."""
    if not x.size:
        return x
    order = np.argsort(x, -1)
    ordered = np.take_along_axis(x, order, -1)
    is_new = np.ones(x.shape, bool)
    is_new[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(is_new)
    sizes = np.diff(starts, append=x.size)
    shared = np.repeat(starts % x.shape[-1] + (sizes + 1) / 2, sizes).reshape(x.shape)
    ranks = np.empty(x.shape)
    np.put_along_axis(ranks, order, shared, -1)
    return _unless_undefined(ranks, ordered[..., -1:])


def rank(x: Array, ties: Array) -> Array:
    """Highest first, from 1; of equal values, the one that is lower in `ties` comes first."""
    order = np.lexsort(np.broadcast_arrays(ties, -x), -1)
    return _unless_undefined(np.argsort(order, -1) + 1.0, x)


def top_overlap(x: Array, y: Array, k: Any, ties: Array) -> Array:
    k = _number(k)
    if k < 1 or k % 1:
        raise BadExpression(f"top_overlap() needs a whole number of places, not {k:g}.")
    worse = np.maximum(rank(x, ties), rank(y, ties))
    shared = _unless_undefined(total(worse <= k), worse)
    return shared if x.shape[-1] >= k else shared * np.nan


def cohen_d(x: Array, y: Array | None = None) -> Array:
    if y is None:
        return mean(x) / np.sqrt(var(x))
    pooled = (_products(_centred(x)) + _products(_centred(y))) / _freedom(x, y)
    return (mean(x) - mean(y)) / np.sqrt(pooled)


def hedges_g(*samples: Array) -> Array:
    half = _freedom(*samples) / 2
    unbiased = math.exp(math.lgamma(half) - math.lgamma(half - 0.5)) if half > 0.5 else math.nan
    return cohen_d(*samples) * unbiased / np.sqrt(half)


def _freedom(*samples: Array) -> int:
    return sum(sample.shape[-1] - 1 for sample in samples)


def _number(value: Any) -> float:
    if np.size(value) != 1:
        raise BadExpression("A share or a number of places must be the same in all replicates.")
    return float(np.ravel(value)[0])


def _unless_undefined(result: Any, x: Array) -> Array:
    return np.where(undefined(x).any(-1, keepdims=True), np.nan, result)


def per_group(reduce: Callable[[Array], Array], x: Array, labels: Array, groups: int) -> Array:
    """Reduce each group of the last axis. Labels count from 0, and may differ by replicate."""
    if labels.ndim == 2:
        apart = labels + groups * np.arange(len(labels))[:, None]
        return per_group(reduce, x.ravel(), apart.ravel(), groups * len(x)).reshape(-1, groups)
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels, minlength=groups)
    starts, result = np.cumsum(sizes) - sizes, np.empty((*x.shape[:-1], groups))
    for size in np.unique(sizes):  # groups of one size make a rectangle
        alike = np.flatnonzero(sizes == size)
        members = order[starts[alike, None] + np.arange(size)]
        result[..., alike] = reduce(x.take(members, -1))[..., 0]
    return result


STATISTICS: dict[str, Callable[..., Array]] = {
    "mean": mean,
    "median": lambda x: quantile(x, 0.5),
    "sd": lambda x: np.sqrt(var(x)),
    "var": var,
    "sum": total,
    "count": count,
    "quantile": quantile,
    "min": lambda x: x.min(-1, keepdims=True, initial=np.inf),
    "max": lambda x: x.max(-1, keepdims=True, initial=-np.inf),
    "rank": rank,
    "pearson": pearson,
    "spearman": spearman,
    "top_overlap": top_overlap,
    "cohen_d": cohen_d,
    "hedges_g": hedges_g,
}
