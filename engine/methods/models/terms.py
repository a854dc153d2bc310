"""The test of a whole term: type III, with contrasts that sum to zero."""

import math
from dataclasses import replace

import numpy as np

from ..base import Figures, Undefined
from .base import SEPARATION, Matrices, Solution
from .fitting import first_aliased, orthogonal
from .separation import fit_or_limit


def term_test(
    matrices: Matrices, fitted: Solution, centred: np.ndarray, own: np.ndarray
) -> Figures:
    """`centred` is the design with such contrasts, and `own` marks the term's columns in it."""
    to_centred = recoding(matrices.x, centred)
    if fitted.log_likelihood is None or fitted.hotelling_df:
        return _wald(fitted, to_centred[..., own, :])
    without = fit_or_limit(replace(matrices, x=centred[:, ~own])).log_likelihood
    ratio, count = max(2 * (fitted.log_likelihood - float(without or 0)), 0), int(own.sum())
    if matrices.model.errors == "quasi":
        if "dispersion" not in fitted.parameters:  # every row is separated
            raise Undefined(SEPARATION)
        residual_df = fitted.df(np.zeros(len(own)))  # separated rows do not count
        return _referred(ratio / fitted.parameters["dispersion"], count, residual_df)
    return _referred(ratio, count, math.inf)


def recoding(x: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """Give the matrix from the coefficients of `x` to those of `centred`, the same model."""
    if first_aliased(centred) is not None:
        raise Undefined("A type III test needs the lower terms of each interaction.")
    q, basis = orthogonal(centred)
    recoded = q.mT @ x / q.shape[-2]
    if (abs(q @ recoded - x) > 1e-8 * abs(x).max(-2, keepdims=True)).any():
        raise Undefined("A type III test needs the lower terms of each interaction.")
    return basis @ recoded


def _wald(fitted: Solution, contrasts: np.ndarray) -> Figures:
    """The sum of the squared t of uncorrelated contrasts, as in lmerTest."""
    turned = np.linalg.eigh(contrasts @ fitted.covariance @ contrasts.mT)[1].mT @ contrasts
    apart = np.moveaxis(turned, -2, 0)
    total = sum((np.vecdot(each, fitted.coefficients) / fitted.error(each)) ** 2 for each in apart)
    if fitted.hotelling_df:
        return _hotelling(total, len(apart), fitted.hotelling_df(apart))
    return _referred(total, len(apart), _joint_df(np.array([fitted.df(each) for each in apart])))


def _hotelling(total: float, count: int, df: float) -> Figures:
    """Refer Hotelling's T squared to its F."""
    denominator = df - count + 1
    if denominator <= 0:
        raise Undefined(f"It has too few clusters to test {count} coefficients at once.")
    return _referred(total * denominator / df, count, denominator)


def _referred(total: float, count: int, df: float) -> Figures:
    from scipy.special import chdtrc, fdtrc

    if math.isinf(df):
        return Figures(p=chdtrc(count, total), statistic=total, df=count)
    return Figures(p=fdtrc(count, df, total / count), statistic=total / count, df=count, df2=df)


def _joint_df(dfs: np.ndarray) -> float:
    """Fai and Cornelius's: that of the F with the same mean."""
    if np.allclose(dfs, dfs[0], rtol=1e-9):
        return float(dfs[0])
    if (dfs <= 2).any():
        return 2
    expected = (dfs / (dfs - 2)).sum()
    return float(2 * expected / (expected - len(dfs)))
