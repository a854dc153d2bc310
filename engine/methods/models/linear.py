"""Linear regression."""

from dataclasses import replace

import numpy as np

from ....spec.expressions.evaluator import DIGITS
from ..base import Undefined
from .base import (
    MAX_CONDITION,
    NO_RESIDUAL,
    Matrices,
    Solution,
    fixed_df,
    solve_each,
    times,
)
from .fitting import in_basis, orthogonal
from .sandwich import robust


def least_squares(matrices: Matrices) -> Solution:
    """On orthogonal columns it is a projection, which serves many simulated runs at once."""
    if not matrices.model.weights:
        return _projection(matrices)
    x, y = weighted(matrices, matrices.x)
    x, basis = orthogonal(x)
    return in_basis(_projection(replace(matrices, x=x, y=y)), basis)


def weighted(matrices: Matrices, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scale a design and the outcome, so that plain least squares on them obeys `weights`."""
    if not matrices.model.weights:
        return x, matrices.y
    roots = np.sqrt(matrices.prior_weights)
    return x * roots[..., None], matrices.y * roots


def _projection(matrices: Matrices) -> Solution:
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


def refit(matrices: Matrices, start: np.ndarray) -> np.ndarray:
    """Fit replicates from the data's coefficients. One with a term nearly aliased gets NaN."""
    x, y = weighted(matrices, matrices.x)
    return start + solve_each(x.mT @ x, times(x.mT, y - x @ start), MAX_CONDITION)
