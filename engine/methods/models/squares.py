"""A term's type III sum of squares, and that of the error against which it is judged."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ....spec.expressions.models.formula import Term
from ..base import Figures, Undefined
from .base import Matrices
from .linear import require_residual, weighted
from .repeated import Repeated
from .terms import recoding


class Squares(NamedTuple):
    effect: float
    error: float
    df: float
    error_df: float
    epsilon: float = 1.0  # Greenhouse and Geisser's

    @property
    def eta_squared(self) -> float:
        """The partial one."""
        return self.effect / (self.effect + self.error)

    def test(self) -> Figures:
        from scipy.special import fdtrc

        f = (self.effect / self.df) / (self.error / self.error_df)
        df, df2 = self.df * self.epsilon, self.error_df * self.epsilon
        return Figures(p=fdtrc(df, df2, f), statistic=f, df=df, df2=df2)


def sums_of_squares(
    matrices: Matrices, term: Term, centred: np.ndarray, own: np.ndarray
) -> Squares:
    """`centred` is the design with contrasts that sum to zero. `own` marks the term's columns."""
    recoding(matrices.x, centred)  # refuses a formula that lacks a lower term
    x, y = weighted(matrices, np.c_[centred[:, ~own], centred[:, own]])
    q, df = np.linalg.qr(x)[0], int(own.sum())
    effects = q.T @ y
    effect, residuals = float(effects[-df:] @ effects[-df:]), y - q @ effects
    residual_df = len(y) - len(own)
    if matrices.repeated is None:
        return Squares(effect, float(residuals @ residuals), df, residual_df)
    contrasts = _within_contrasts(matrices.repeated, term)
    conditions, count = contrasts.shape
    errors = matrices.repeated.wide(residuals) @ contrasts
    try:
        require_residual(errors.ravel(), y)
    except Undefined:
        raise Undefined("It is the same in every person, so it has no error.") from None
    products = errors.T @ errors
    error = products.trace()
    epsilon = error**2 / (count * (products**2).sum()) if count > 1 else 1
    return Squares(effect, error, df, residual_df // conditions * count, epsilon)


def _within_contrasts(repeated: Repeated, term: Term) -> np.ndarray:
    """Give orthonormal contrasts of the term's repeated factors, averaged over the others."""
    from scipy.linalg import helmert

    factors = []
    for name, levels in repeated.levels.items():
        mean, differences = np.split(helmert(len(levels), full=True), [1])
        factors.append(differences if name in term else mean)
    return reduce(np.kron, factors).T
