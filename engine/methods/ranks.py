"""Ranks, and statistics of them."""

from typing import Any

import numpy as np

from ...spec.expressions.syntax import BadExpression
from .summaries import Array, single_number, total, unless_undefined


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
    return unless_undefined(ranks, ordered[..., -1:])


def rank(x: Array, ties: Array) -> Array:
    """Highest first, from 1; of equal values, the one that is lower in `ties` comes first."""
    order = np.lexsort(np.broadcast_arrays(ties, -x), -1)
    return unless_undefined(np.argsort(order, -1) + 1.0, x)


def top_overlap(x: Array, y: Array, k: Any, ties: Array) -> Array:
    k = single_number(k)
    if k < 1 or k % 1:
        raise BadExpression("top_overlap() needs a whole number of places.")
    worse = np.maximum(rank(x, ties), rank(y, ties))
    shared = unless_undefined(total(worse <= k), worse)
    return shared if x.shape[-1] >= k else shared * np.nan
