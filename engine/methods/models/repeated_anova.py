"""The fit behind a repeated-measures ANOVA: one regression between people for each condition.

Its contrasts do not assume sphericity, as in afex's multivariate model. squares.py has its F tests.
"""

import numpy as np

from .base import Matrices, Solution, fixed_df
from .linear import require_residual


def fit(matrices: Matrices) -> Solution:
    repeated, x, y = matrices.repeated, matrices.x, matrices.y
    assert repeated, "validation asks for `repeated`"
    repeated.require_single_rows()
    repeated.require_every_condition()
    coefficients = x.T @ y / len(y)
    residuals = y - x @ coefficients
    require_residual(residuals, y)
    df = (len(y) - x.shape[1]) // repeated.shape[1]
    errors, design = repeated.wide(residuals), repeated.wide(x) / len(y)
    within_people = errors.T @ errors / df
    covariance = np.tensordot(design, within_people @ design, ((0, 1), (0, 1)))
    # Independent rows of that variance show which contrasts have none but rounding.
    independent = np.eye(x.shape[1]) * within_people.diagonal().mean() / len(y)
    return Solution(coefficients, covariance, fixed_df(df), classical=independent)
