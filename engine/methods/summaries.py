"""Summaries. Like every statistic they reduce the last axis, so all replicates go at once.

None of them skips an undefined value, and none multiplies matrices: sums in a BLAS library depend
on the processor and the number of threads, and a result must come out the same everywhere.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...spec.expressions.syntax import BadExpression
from ..arrays import undefined

Array = np.ndarray


def total(x: Array) -> Array:
    return x.sum(-1, keepdims=True)


def mean(x: Array) -> Array:
    return total(x) / x.shape[-1]


def var(x: Array) -> Array:
    return products(centred(x)) / max(x.shape[-1] - 1, 0)


def centred(x: Array) -> Array:
    # Measured from the first value, a constant column has no variance, not 1e-34 of it.
    shifted = x - x[..., :1]
    shifted -= mean(shifted)
    return shifted


def magnitude(*samples: Array) -> float:
    """A power of two to divide by, so that squares neither vanish nor overflow; mostly 1."""
    firsts = (x[(0,) * (x.ndim - 1)] for x in samples if x.size)  # of replicates, one tells enough
    _, exponent = math.frexp(max((abs(x).max() for x in firsts), default=0))
    return 2.0 ** (exponent - 1) if abs(exponent) > 100 else 1.0


def in_range(*samples: Array) -> list[Array]:
    unit = magnitude(*samples)
    return [x if unit == 1 else x / unit for x in samples]


def products(x: Array, y: Array | None = None) -> Array:
    return total(x * (x if y is None else y))


def count(x: Array) -> Array:
    return unless_undefined(float(x.shape[-1]), x)


def quantile(x: Array, share: Any) -> Array:
    """Linear interpolation, as is NumPy's default. Its sort is faster than its selection."""
    share = single_number(share)
    if not 0 <= share <= 1:
        raise BadExpression("quantile() needs a share between 0 and 1.")
    if not x.shape[-1]:
        return mean(x)
    ordered = np.sort(x, -1)
    position = share * (x.shape[-1] - 1)
    below, above = (ordered[..., [step(position)]] for step in (math.floor, math.ceil))
    with np.errstate(invalid="ignore"):
        between = below + (above - below) * (position % 1)
        between = np.where(np.isinf(below), below + above, between)  # replicates can be infinite
    return unless_undefined(between, ordered[..., -1:])


def single_number(value: Any) -> float:
    if np.size(value) != 1:
        raise BadExpression("A share or a number of places must be the same in all replicates.")
    return float(np.ravel(value)[0])


def unless_undefined(result: Any, x: Array) -> Array:
    return np.where(undefined(x).any(-1, keepdims=True), np.nan, result)


def per_group(reduce: Callable[[Array], Array], x: Array, labels: Array, groups: int) -> Array:
    """Reduce each group of the last axis. Labels count from 0, and may differ by replicate."""
    if labels.ndim == 2:
        x, apart = (
            np.broadcast_to(x, labels.shape),
            labels + groups * np.arange(len(labels))[:, None],
        )
        return per_group(reduce, x.ravel(), apart.ravel(), groups * len(x)).reshape(-1, groups)
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels, minlength=groups)
    starts, result = np.cumsum(sizes) - sizes, np.empty((*x.shape[:-1], groups))
    for size in np.unique(sizes):  # groups of one size make a rectangle
        alike = np.flatnonzero(sizes == size)
        members = order[starts[alike, None] + np.arange(size)]
        result[..., alike] = reduce(x.take(members, -1))[..., 0]
    return result


def per_group_where(
    reduce: Callable[[Array], Array], x: Array, labels: Array, groups: int, chosen: Array
) -> Array:
    """Reduce the chosen values of each group. Which they are may differ by replicate."""
    x, labels, chosen = np.broadcast_arrays(x, labels, chosen)
    replicates = x.shape[:-1]
    count = math.prod(replicates)
    apart = labels + groups * np.arange(count).reshape(*replicates, 1)
    return per_group(reduce, x[chosen], apart[chosen], groups * count).reshape(*replicates, groups)


def median(x: Array) -> Array:
    return quantile(x, 0.5)


def sd(x: Array) -> Array:
    return np.sqrt(var(*in_range(x))) * magnitude(x)


def lowest(x: Array) -> Array:
    return x.min(-1, keepdims=True, initial=np.inf)


def highest(x: Array) -> Array:
    return x.max(-1, keepdims=True, initial=-np.inf)


def mode(x: Array) -> Array:
    from scipy import stats

    if not x.shape[-1]:
        return mean(x)
    return unless_undefined(stats.mode(np.nan_to_num(x), -1, keepdims=True).mode, x)
