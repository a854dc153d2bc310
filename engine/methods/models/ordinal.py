"""Proportional odds, by statsmodels. The first column is constant, and its coefficient is minus
the mean threshold, which is where emmeans puts the zero of the latent scale."""

from typing import Any

import numpy as np
from statsmodels.miscmodels.ordinal_model import OrderedModel

from ..base import Undefined
from .base import NO_CONVERGENCE, SEPARATION, Matrices, Solution, peak_covariance
from .sandwich import robust


def fit(matrices: Matrices) -> Solution:
    x, counts = matrices.x[:, 1:], np.unique(matrices.y, return_counts=True)[1]
    if len(counts) < 2:
        raise Undefined("Its outcome does not vary.")
    model: Any = OrderedModel(matrices.y, x if x.size else None, distr="logit")
    rough = model.fit(method="bfgs", gtol=1e-8, maxiter=1000, disp=False, skip_hessian=True).params
    bread = peak_covariance(-model.hessian(rough), x)
    step = bread @ model.score(rough)
    if abs(step).max() > 1e-3:  # on a plateau the step stays long, however flat it is
        raise Undefined(SEPARATION if abs(model.score(rough)).max() < 1e-2 else NO_CONVERGENCE)
    peak, width = rough + step, x.shape[1]
    thresholds = model.transform_threshold_params(peak)[1:-1]
    slopes = _slopes(peak, width)
    centred = enumerate(thresholds - thresholds.mean(), 1)
    fitted = Solution(
        np.r_[-thresholds.mean(), peak[:width]],
        slopes @ bread @ slopes.T,
        log_likelihood=model.loglike(peak),
        parameters={f"threshold {k}": float(each) for k, each in centred},
    )
    return robust(matrices, fitted, model.score_obs(peak) @ bread @ slopes.T)


def _slopes(peak: np.ndarray, width: int) -> np.ndarray:
    """How our coefficients move with the library's: the first threshold, then log increments."""
    count = len(peak) - width
    shares = np.arange(count, 0, -1) / count * np.r_[1, np.exp(peak[width + 1 :])]
    return np.vstack([np.r_[np.zeros(width), -shares], np.eye(width, len(peak))])
