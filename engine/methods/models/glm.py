"""Generalised linear models. One search by Newton's method fits the data and their replicates.

statsmodels fits one set of rows at a time, which is too slow for replicates.
"""

from typing import NamedTuple

import numpy as np

from ..base import Undefined
from .base import (
    MAX_CONDITION,
    MAX_ERROR,
    NO_CONVERGENCE,
    SINGULAR_CONDITION,
    Matrices,
    Solution,
    peak_covariance,
    solve_each,
    times,
)
from .sandwich import robust

MAX_STEPS = 100
BATCH_STEPS = 12  # a replicate that needs more is fitted alone, so that the others do not wait
MAX_HALVINGS = 60
# The last step, in standard errors. In a coefficient's own units, rounding alone can keep the
# steps above any fixed bound: one row far out makes a coefficient large and its information small.
LAST_STEP = 1e-6
ROUNDING = 1e-10  # the share of a log likelihood by which a step may lower it


class Search(NamedTuple):
    """Where the search ended, for each set of rows."""

    coefficients: np.ndarray
    information: np.ndarray  # before the last step
    has_converged: np.ndarray  # also on the plateau that separation makes


def fit(matrices: Matrices) -> Solution:
    """Fit the data, or say why they have no fit."""
    family, x, y, offset = matrices.family, matrices.x, matrices.y, matrices.offset
    if not x.shape[1]:  # what is left when a test drops the only term
        log_likelihood = matrices.log_likelihood(offset, family.inverse_link(offset))
        return Solution(np.empty(0), np.empty((0, 0)), log_likelihood=float(log_likelihood))
    start = x.T @ (family.link(family.starting_mean(y)) - offset) / len(y)
    search = maximise_likelihood(matrices, start, MAX_STEPS)
    linear = x @ search.coefficients + offset
    mean = family.inverse_link(linear)
    weights = matrices.working_weights(mean)
    covariance = peak_covariance(x.T * weights @ x / matrices.mean_weight, x)
    covariance /= matrices.mean_weight
    if not search.has_converged:
        raise Undefined(NO_CONVERGENCE)
    log_likelihood = matrices.log_likelihood(linear, mean)
    fitted = Solution(search.coefficients, covariance, log_likelihood=float(log_likelihood))
    influence = x @ covariance * matrices.scores(mean)[:, None]
    leverage = np.vecdot(x @ covariance, x) * weights
    return robust(matrices, fitted, influence, leverage)


def refit(matrices: Matrices, start: np.ndarray) -> np.ndarray:
    """Fit replicates from the data's coefficients. One with no clear peak gets NaN."""
    search = maximise_likelihood(matrices, start, BATCH_STEPS)
    curvatures = np.linalg.eigvalsh(np.nan_to_num(search.information, posinf=0, neginf=0))
    least, most = curvatures[:, 0], curvatures[:, -1]
    # No row's squared length exceeds the number of rows, so this bounds each row's error.
    is_peak = least * MAX_ERROR**2 > matrices.y.shape[-1] * matrices.mean_weight
    is_clear = search.has_converged & is_peak & (least * MAX_CONDITION > most)
    return np.where(is_clear[:, None], search.coefficients, np.nan)


def maximise_likelihood(matrices: Matrices, start: np.ndarray, max_steps: int) -> Search:
    """Climb from `start`, for one set of rows or for several along a first axis."""
    family, x, offset = matrices.family, matrices.x, matrices.offset
    coefficients = start
    linear = x @ start + offset
    mean = family.inverse_link(linear)
    height = matrices.log_likelihood(linear, mean)
    steps = 0
    while True:
        curvatures = matrices.prior_weights * family.curvature(matrices.y, mean)
        information = x.mT * curvatures[..., None, :] @ x
        score = times(x.mT, matrices.scores(mean))
        step = solve_each(information, score, SINGULAR_CONDITION)
        is_stuck = ~np.isfinite(step.sum(-1))
        step = np.where(is_stuck[..., None], 0, step)
        is_short = np.vecdot(step, score) <= LAST_STEP**2 * matrices.mean_weight
        steps += 1
        if is_short.all() or steps == max_steps:
            step = np.where(is_short[..., None], step, 0)
            return Search(coefficients + step, information, is_short & ~is_stuck)
        floor = height - ROUNDING * (1 + abs(height))
        for _ in range(MAX_HALVINGS):  # a whole step can overshoot a strong effect
            linear = times(x, coefficients + step) + offset
            mean = family.inverse_link(linear)
            height = matrices.log_likelihood(linear, mean)
            is_too_far = ~(height >= floor) & ~is_stuck
            if not is_too_far.any():
                break
            step = np.where(is_too_far[..., None], step / 2, step)
        coefficients = coefficients + step
