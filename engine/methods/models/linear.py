"""Linear, logistic and Poisson regression."""

from typing import Any

import numpy as np

from ....spec.expressions.evaluator import DIGITS
from ..base import Undefined
from .base import (
    NO_CONVERGENCE,
    NO_RESIDUAL,
    Matrices,
    Solution,
    fixed_df,
    peak_covariance,
    times,
)
from .sandwich import robust


def least_squares(matrices: Matrices) -> Solution:
    """On orthogonal columns it is a projection, which serves many simulated runs at once."""
    x, y, (rows, width) = matrices.x, matrices.y, matrices.x.shape[-2:]
    coefficients = times(x.mT, y) / rows
    residuals = y - times(x, coefficients)
    require_residual(residuals, y)
    variance = np.vecdot(residuals, residuals) / (rows - width)
    covariance = variance[..., None, None] / rows * np.eye(width)
    sd = {"sd(residual)": np.sqrt(variance)}
    fitted = Solution(coefficients, covariance, fixed_df(rows - width), parameters=sd)
    return robust(matrices, fitted, x * residuals[..., None] / rows, np.vecdot(x, x) / rows)


def require_residual(residuals: np.ndarray, y: np.ndarray) -> None:
    if (abs(residuals).max(-1) <= abs(y).max(-1) * 10.0 ** (1 - DIGITS)).any():
        raise Undefined(NO_RESIDUAL)


def generalised(matrices: Matrices) -> Solution:
    from statsmodels.genmod import families  # slow to import, and a linear model does without
    from statsmodels.genmod.generalized_linear_model import GLM

    family = {"logit": families.Binomial, "log": families.Poisson}[str(matrices.model.entry.link)]()
    x, y = matrices.x, matrices.y
    if not x.shape[1]:  # what is left when a test drops the only term
        nothing = family.loglike(y, family.fitted(matrices.offset))
        return Solution(np.empty(0), np.empty((0, 0)), log_likelihood=nothing)
    try:
        model = GLM(y, x, family, offset=matrices.offset, hasconst=False)
        result: Any = model.fit(tol_criterion="params", tol=1e-10)
    except ValueError:  # its weights overflowed
        raise Undefined(NO_CONVERGENCE) from None
    weights = family.variance(result.mu)
    bread = peak_covariance(x.T * weights @ x, x)
    if not result.converged:
        raise Undefined(NO_CONVERGENCE)
    fitted = Solution(result.params, bread, log_likelihood=result.llf)
    influence = x @ bread * (y - result.mu)[:, None]
    return robust(matrices, fitted, influence, (x @ bread * x).sum(1) * weights)
