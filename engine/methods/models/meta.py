"""Random-effects meta-analysis and meta-regression. statsmodels has no REML for them."""

import math
from typing import Any

import numpy as np
from scipy.optimize import brentq
from statsmodels.regression.linear_model import WLS

from .base import Matrices, Solution, fixed_df, times
from .linear import require_residual

GRID_CELLS = 2**23  # of the weighted designs that are decomposed at once


def fit(matrices: Matrices) -> Solution:
    x, y, variances = matrices.x, matrices.y, matrices.columns["se"] ** 2
    between = _between(x, y, variances)
    weights: Any = 1 / (variances + between)
    result: Any = WLS(y, x, weights, hasconst=False).fit()
    parameters = {"tau": math.sqrt(between)}
    if matrices.model.errors == "classical":
        return Solution(result.params, result.normalized_cov_params, parameters=parameters)
    require_residual(result.resid, y)
    df = fixed_df(result.df_resid)
    return Solution(result.params, result.cov_params(), df, parameters=parameters)


def _between(x: np.ndarray, y: np.ndarray, variances: np.ndarray) -> float:
    """The variance between studies. Its likelihood can have several peaks; this is the highest."""

    def restricted(between: Any) -> tuple[Any, Any]:
        """Twice the log likelihood, and its slope, at one value or at several."""
        weights = 1 / np.add.outer(between, variances)
        q, r = np.linalg.qr(x * np.sqrt(weights)[..., None])
        scaled = y * np.sqrt(weights)
        squares = (scaled - times(q, times(q.mT, scaled))) ** 2
        volume = 2 * np.log(abs(np.linalg.diagonal(r))).sum(-1)
        height = np.log(weights).sum(-1) - volume - squares.sum(-1)
        return height, np.vecdot(weights, squares - 1 + (q**2).sum(-1))

    top = 10 * (variances.max() + y @ y)
    grid = np.r_[0, np.geomspace(variances.min() / 1e3, top, 60)]
    batches = np.array_split(grid, min(math.ceil(len(grid) * x.size / GRID_CELLS), len(grid)) or 1)
    rises = np.concatenate([restricted(batch)[1] > 0 for batch in batches])
    peaks: list[Any] = [
        brentq(lambda each: restricted(each)[1], grid[at], grid[at + 1], xtol=grid[1] * 1e-12)
        for at in np.flatnonzero(rises[:-1] & ~rises[1:])
    ]
    return max([0.0, *peaks], key=lambda each: restricted(each)[0])
