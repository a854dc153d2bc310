"""Statistics that bring their own p, from the chi-square distribution."""

import math

import numpy as np

from ...spec.expressions.syntax import BadExpression
from .base import each_replicate
from .labels import codes_of, cross_table
from .ranks import average_ranks
from .summaries import Array, centred, products, total, var

MOST_CELLS = 10_000_000  # of a table of counts


def friedman(*columns: Array) -> Array:
    ranks = average_ranks(np.stack(np.broadcast_arrays(*columns), -1)) - (len(columns) + 1) / 2
    between = (len(columns) - 1) * products(ranks.sum(-2))
    return between / total(products(ranks)[..., 0]) * (1 if ranks.shape[-2] > 1 else np.nan)


def kruskal(groups: Array, x: Array) -> Array:
    def between(codes: Array, ranks: Array) -> float:
        sizes, sums = np.bincount(codes), np.bincount(codes, ranks)
        has_groups = 1 < np.count_nonzero(sizes) < len(codes)
        return (sums**2 / np.maximum(sizes, 1)).sum() if has_groups else math.nan

    ranks = centred(average_ranks(x))
    return each_replicate(between, _few(groups, "kruskal"), ranks) / var(ranks)


def chi_square(rows: Array, columns: Array) -> Array:
    """With Yates's correction in a 2 x 2 table, as in R and SciPy."""
    from scipy.stats import chi2_contingency

    def of_table(a: Array, b: Array) -> float:
        table = cross_table(a, b)
        return chi2_contingency(table)[0] if min(table.shape) > 1 else math.nan  # type: ignore

    rows, columns = _few(rows, "chi_square"), _few(columns, "chi_square")
    _require_room(rows, columns, "chi_square")
    return each_replicate(of_table, rows, columns)


def log_rank(groups: Array, time: Array, event: Array) -> Array:
    groups = _few(groups, "log_rank")
    _require_room(groups, codes_of(time), "log_rank")
    _require_room(groups, groups, "log_rank")  # the covariances of the groups
    return each_replicate(lambda *one: _log_rank(*one)[0], groups, time, event)


def _log_rank(groups: Array, time: Array, event: Array) -> tuple[float, int]:
    """The statistic and its df. A group that is never at risk at an event adds to neither."""
    moments, groups = codes_of(time), codes_of(groups)
    leaving = cross_table(moments, groups)
    at_risk, deaths = leaving[::-1].cumsum(0)[::-1], np.bincount(moments, event)
    n = at_risk.sum(1)
    shares, weights = at_risk / n[:, None], deaths * (n - deaths) / np.maximum(n - 1, 1)
    excess = np.bincount(groups, event) - np.einsum("t,tg->g", deaths, shares)
    variance = np.diag(np.einsum("t,tg->g", weights, shares))
    variance -= np.einsum("t,tg,th->gh", weights, shares, shares)
    kept = np.flatnonzero(np.diag(variance) > 0)[1:]
    if not len(kept):
        return math.nan, 0
    return (excess[kept] * np.linalg.solve(variance[np.ix_(kept, kept)], excess[kept])).sum(), len(
        kept
    )


def _few(labels: Array, function: str) -> Array:
    """A measure in place of the groups would give a number that means nothing."""
    codes = codes_of(labels)
    if labels.ndim == 1 and (count := codes.max(initial=0) + 1) > max(len(labels) / 2, 10):
        raise BadExpression(
            f"{function}() is given {count:,} groups for {len(labels):,} units. "
            "Check the order of its arguments: a measure or an id makes no groups."
        )
    return codes


def _require_room(rows: Array, columns: Array, function: str) -> None:
    if (rows.max(initial=0) + 1) * (columns.max(initial=0) + 1) > MOST_CELLS:
        raise BadExpression(
            f"The table of {function}() has over {MOST_CELLS:,} cells. Merge labels."
        )


def friedman_df(*columns: Array) -> int:
    return len(columns) - 1


def kruskal_df(groups: Array, _x: Array) -> int:
    return codes_of(groups).max()


def chi_square_df(rows: Array, columns: Array) -> int:
    return codes_of(rows).max() * codes_of(columns).max()


def log_rank_df(groups: Array, time: Array, event: Array) -> int:
    return _log_rank(groups, time, event)[1]
