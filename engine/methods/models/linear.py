"""Linear, logistic and Poisson regression, by statsmodels."""

from typing import Any

import numpy as np
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS

from ....spec.expressions.evaluator import DIGITS
from ..base import Undefined
from .base import (
    NO_CONVERGENCE,
    NO_RESIDUAL,
    Matrices,
    Solution,
    fixed_df,
    peak_covariance,
)
from .sandwich import robust

FAMILIES = {"logit": families.Binomial, "log": families.Poisson}


def least_squares(matrices: Matrices) -> Solution:
    x, y = matrices.x, matrices.y
    result: Any = OLS(y, x, hasconst=False).fit()
    require_residual(result.resid, y)
    bread, sd = result.normalized_cov_params, {"sd(residual)": float(np.sqrt(result.scale))}
    fitted = Solution(result.params, result.cov_params(), fixed_df(result.df_resid), parameters=sd)
    return robust(matrices, fitted, x @ bread * result.resid[:, None], (x @ bread * x).sum(1))


def require_residual(residuals: np.ndarray, y: np.ndarray) -> None:
    if abs(residuals).max() <= abs(y).max() * 10.0 ** (1 - DIGITS):
        raise Undefined(NO_RESIDUAL)


def generalised(matrices: Matrices) -> Solution:
    x, y, family = matrices.x, matrices.y, FAMILIES[str(matrices.model.entry.link)]()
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
