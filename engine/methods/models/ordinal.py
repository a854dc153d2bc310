"""Proportional odds. The first column is constant, and its coefficient is minus the mean
threshold, which is where emmeans puts the zero of the latent scale.

statsmodels differentiates numerically, which takes minutes with a hundred parameters.
"""

import numpy as np
from scipy.special import expit, log_expit, logit

from ..base import Undefined
from .base import Matrices, Solution, sums_by
from .peaks.analytic import Likelihood, peak_of
from .sandwich import robust

MAX_CATEGORIES = 2_000  # each has a threshold, and the information is their square


def fit(matrices: Matrices) -> Solution:
    _, y, counts = np.unique(matrices.y, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        raise Undefined("Its outcome does not vary.")
    if len(counts) > MAX_CATEGORIES:
        raise Undefined(f"Its outcome has more than {MAX_CATEGORIES:,} values, the limit.")
    x, width, count = matrices.x[:, 1:], matrices.x.shape[1] - 1, len(counts) - 1
    start = np.r_[np.zeros(width), logit(counts.cumsum()[:-1] / len(y))]
    peak, bread, height = peak_of(lambda point: _likelihood(x, y, point), start, x)
    # Our coefficients, from the slopes and the thresholds.
    ours = np.vstack([np.r_[np.zeros(width), np.full(count, -1 / count)], np.eye(width, len(peak))])
    centred = enumerate(peak[width:] - peak[width:].mean(), 1)
    fitted = Solution(
        ours @ peak,
        ours @ bread @ ours.T,
        log_likelihood=height,
        parameters={f"threshold {k}": float(each) for k, each in centred},
    )
    of_slopes, of_thresholds = np.split(bread @ ours.T, [width])
    ends = np.pad(of_thresholds, ((1, 1), (0, 0)))
    down, up = (each[:, None] for each in _pulls(*_ends(x, y, peak)))
    return robust(matrices, fitted, down * ends[y] + up * ends[y + 1] - (down + up) * x @ of_slopes)


def _ends(x: np.ndarray, y: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's category, on the latent scale and from the row's own centre."""
    beta, thresholds = np.split(point, [x.shape[1]])
    ends, linear = np.r_[-np.inf, thresholds, np.inf], x @ beta
    return ends[y] - linear, ends[y + 1] - linear


def _pulls(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How a row's log chance changes with each end."""
    narrow = 1 / np.expm1(high - low)
    return -expit(low) - narrow, expit(-high) + narrow


def _likelihood(x: np.ndarray, y: np.ndarray, point: np.ndarray) -> Likelihood:
    """A row's chance is expit(high) * expit(-low) * (1 - exp(low - high)), which never cancels."""

    def by_threshold(as_low: np.ndarray, as_high: np.ndarray) -> np.ndarray:
        return (sums_by(y, as_low, count) + sums_by(y + 1, as_high, count))[1:-1]

    (low, high), count = _ends(x, y, point), y.max() + 2
    down, up = _pulls(low, high)
    at_low, at_high = (expit(end) * expit(-end) for end in (low, high))
    between = 1 / (2 * np.sinh((high - low) / 2)) ** 2
    sums = by_threshold(
        np.c_[down, at_low + between, -at_low[:, None] * x],
        np.c_[up, at_high + between, -at_high[:, None] * x],
    )
    beside = np.diag(np.bincount(y, between)[1:-1], 1)
    own, across = np.diag(sums[:, 1]) - beside - beside.T, sums[:, 2:]
    return Likelihood(
        (log_expit(high) + log_expit(-low) + np.log(-np.expm1(low - high))).sum(),
        np.r_[-(down + up) @ x, sums[:, 0]],
        np.block([[x.T * (at_low + at_high) @ x, across.T], [across, own]]),
    )
