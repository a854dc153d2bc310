"""The fit that a likelihood tends to when it has no peak (Geyer 2009, Electron. J. Stat. 3).

Along a direction of recession no row fits worse, and some come to fit perfectly. A linear
programme finds those rows. They then say nothing more, and the others have an ordinary fit.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..base import Undefined
from .base import NO_CONVERGENCE, Matrices, Solution, centred_within
from .fitting import first_aliased, fit, in_basis, library_failures
from .limit import Limit


class Recession(NamedTuple):
    rest: Matrices  # with every row, and for a Cox model the strata of the limit
    remains: np.ndarray  # marks the rows that still say something
    growing: np.ndarray  # the contrasts that tend to plus infinity


def fit_or_limit(matrices: Matrices, *, may_be_aliased: bool = False) -> Solution:
    """Fit a model. Only one that has no ordinary fit is searched for separation.

    A replicate may be aliased, for lack of a small site. What does not rest on that is estimable.
    """
    try:
        if may_be_aliased and first_aliased(matrices.x) is not None:
            every_row = np.ones(len(matrices.y), bool)
            return _fit_remaining(Recession(matrices, every_row, matrices.x[:0]))
        return fit(matrices)
    except Undefined:
        with library_failures():
            recession = _recession(matrices)
            if recession is not None:
                return _fit_remaining(recession)
        raise


def _recession(matrices: Matrices) -> Recession | None:
    """Find what separates, if anything does."""
    outcome, y = matrices.model.entry.outcome, matrices.y
    if outcome == "time":
        found = _of_risk_sets(matrices)
    elif outcome == "binary":
        found = _of_rows(matrices, 1.0 * (y == 1) - (y == 0))
    elif outcome == "count":
        found = _of_rows(matrices, -1.0 * (y == 0))
    elif outcome == "ordered":
        found = _of_rows(matrices, 1.0 * (y == y.max()) - (y == y.min()))
        if found.remains.any() and not np.isin(y, y[found.remains]).all():
            return None  # a threshold is infinite too
    else:
        return None
    return found if len(found.growing) else None


def _of_rows(matrices: Matrices, sides: np.ndarray) -> Recession:
    """`sides` is 1 or -1 for a row that fits best at that infinity, and else 0."""
    contrasts = matrices.x * np.where(sides < 0, -1, 1)[:, None]
    grows = _can_grow(contrasts, is_held=sides == 0)
    return Recession(matrices, ~grows, contrasts[grows])


def _of_risk_sets(matrices: Matrices) -> Recession:
    """No row may gain on an event at which it is at risk. The latest stands for all of those.

    Rows that fall infinitely far behind an event leave its risk set, as if in another stratum.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    x, times, count = matrices.x, matrices.y, len(matrices.y)
    is_event = matrices.columns["event"] == 1
    strata = matrices.columns.get("within", np.zeros(count))
    order = np.lexsort((~is_event, times, strata))
    latest = np.maximum.accumulate(np.where(is_event[order], np.arange(count), -1))[:-1]
    events, rows = order[latest], order[1:]
    is_at_risk = (latest >= 0) & (strata[events] == strata[rows])
    events, rows = events[is_at_risk], rows[is_at_risk]
    contrasts = x[events] - x[rows]
    grows = _can_grow(contrasts, is_held=is_event[rows] & (times[rows] == times[events]))
    links = coo_array((np.ones((~grows).sum()), (events[~grows], rows[~grows])), (count, count))
    _, sets = connected_components(links, directed=False)
    rest = replace(matrices, columns={**matrices.columns, "within": sets})
    return Recession(rest, np.bincount(sets)[sets] > 1, contrasts[grows])


def _can_grow(contrasts: np.ndarray, is_held: np.ndarray) -> np.ndarray:
    """Mark the contrasts that a direction raises while it lowers none, and moves no held one."""
    from scipy import sparse
    from scipy.optimize import linprog

    if is_held.all():
        return ~is_held
    marked = np.c_[contrasts / _sizes(contrasts), is_held]
    distinct, which = np.unique(marked, axis=0, return_inverse=True)
    is_loose = distinct[:, -1] == 0
    loose, held = distinct[is_loose, :-1], distinct[~is_loose, :-1]
    count, width = loose.shape
    # Each loose contrast has a gain, up to 1 and up to its own rise. Directions add up, so at the
    # optimum every gain is 0 or 1.
    found: Any = linprog(
        np.r_[np.zeros(width), -np.ones(count)],
        A_ub=sparse.hstack([sparse.csr_array(-loose), sparse.eye_array(count)]),
        b_ub=np.zeros(count),
        A_eq=sparse.hstack([sparse.csr_array(held), sparse.csr_array((len(held), count))]),
        b_eq=np.zeros(len(held)),
        bounds=[(None, None)] * width + [(0, 1)] * count,
    )
    if not found.success:
        raise Undefined(NO_CONVERGENCE)
    grows = np.zeros(len(distinct), bool)
    grows[is_loose] = found.x[width:] > 0.5
    return grows[which]


def _sizes(x: np.ndarray) -> np.ndarray:
    largest = abs(x).max(0, initial=0)
    return np.where(largest > 0, largest, 1)


def _fit_remaining(recession: Recession) -> Solution:
    """Fit the rows that remain, on the columns that they tell apart."""
    matrices, remains, growing = recession
    rest, sizes = _only(matrices, remains), _sizes(matrices.x)
    design = rest.x / sizes
    if "within" in rest.columns and remains.any():
        # With 1 put back, a column that centring wipes out is a second intercept.
        design = centred_within(rest.columns["within"], design) + 1
    kept, free = _split_columns(design)
    if matrices.model.entry.outcome == "time":
        free[0] = 0  # its constant column has no coefficient
    limit = Limit(sizes, free, np.unique(growing / sizes @ free, axis=0), remains)
    if len(kept):
        fitted = fit(replace(rest, x=rest.x[:, kept]))
    elif len(growing) and not remains.any():
        fitted = Solution(np.empty(0), np.empty((0, 0)), log_likelihood=0.0)
    else:
        raise Undefined("Every term is aliased.")
    whole = in_basis(fitted, np.eye(len(sizes))[:, kept])
    return replace(whole, effects=_of_all_groups(matrices, remains, fitted), limit=limit)


def _only(matrices: Matrices, rows: np.ndarray) -> Matrices:
    def relabelled(labels: np.ndarray) -> np.ndarray:
        return np.unique(labels[rows], return_inverse=True)[1]

    columns = {key: values[rows] for key, values in matrices.columns.items()}
    for key in columns.keys() & {"within", *matrices.model.grouping_columns}:
        columns[key] = relabelled(matrices.columns[key])
    random = [b._replace(z=b.z[rows], labels=relabelled(b.labels)) for b in matrices.random]
    return replace(matrices, y=matrices.y[rows], x=matrices.x[rows], columns=columns, random=random)


def _split_columns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the columns that are not aliased, and for each other a direction that moves no row."""
    kept = np.arange(x.shape[1] if len(x) else 0)
    while len(kept):
        aliased = first_aliased(x[:, kept])
        if aliased is None:
            break
        kept = np.delete(kept, aliased)
    free = np.delete(np.eye(x.shape[1]), kept, axis=1)
    if len(kept):
        free[kept] = -np.linalg.lstsq(x[:, kept], x @ free)[0]
    return kept, free


def _of_all_groups(matrices: Matrices, remains: np.ndarray, fitted: Solution) -> list[np.ndarray]:
    """Give a random effect of zero to each group that has no row left."""
    effects = [np.zeros((b.labels.max() + 1, b.z.shape[1])) for b in matrices.random]
    for block, whole, known in zip(matrices.random, effects, fitted.effects, strict=False):
        whole[np.unique(block.labels[remains])] = known
    return effects
