"""Bell and McCaffrey's clustered errors and their degrees of freedom, as clubSandwich has them.

Their textbook form has a matrix of rows x rows for each cluster. None is formed here.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from .base import Matrices, Solution

FULL_LEVERAGE = 1e-11  # this near to 1, a cluster fits a direction alone, as with its own intercept
NO_LEVERAGE = 1e-12  # a singular value below it is rounding
LOG_STEP = 0.4  # of the trapezoid rule, whose error is about exp(-pi ** 2 / step)
SHIFTS = np.exp(np.arange(-32, 24, LOG_STEP))
BATCH_CELLS = 2**21
FEW_CLUSTERS = 256  # so many are paired all at once


def bell_mccaffrey(
    matrices: Matrices,
    fitted: Solution,
    residuals: np.ndarray,
    weights: np.ndarray,
    variances: np.ndarray,
) -> Solution:
    """Give the fit CR2 errors, from each row's Pearson residual, information and variance."""
    order = np.argsort(matrices.columns["cluster"], kind="stable")
    starts = np.unique(matrices.columns["cluster"][order], return_index=True)[1]
    q, r = np.linalg.qr(matrices.x[order] * np.sqrt(weights)[order, None])
    clusters = zip(np.split(q, starts[1:]), np.split(variances[order], starts[1:]), strict=True)
    adjusted = np.concatenate([_adjusted(*cluster) for cluster in clusters])
    loadings = adjusted @ np.linalg.inv(r).T
    sums = np.add.reduceat(loadings * residuals[order, None], starts)
    design = AdjustedDesign(q, loadings, starts)
    return replace(
        fitted,
        covariance=sums.T @ sums,
        classical=fitted.covariance,
        df=lambda contrast: design.hotelling_df(contrast[None]),
        hotelling_df=design.hotelling_df,
    )


def _adjusted(q: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give W (W (I - QQ') W)^(-1/2) Q of one cluster, with the rows' variances in W.

    The inverse is Moore and Penrose's.
    """
    u, singular, turn = np.linalg.svd(q, full_matrices=False)
    is_kept = singular > NO_LEVERAGE
    u, singular, turn = u[:, is_kept], singular[is_kept], turn[is_kept]
    left = 1 - singular**2  # the share of the variance that stays in the residuals
    left[left < FULL_LEVERAGE] = 0
    if weights.min() == weights.max():
        return u * singular / np.sqrt(np.where(left > 0, left, np.inf)) @ turn
    weights = weights[:, None] / weights.max()
    null = np.linalg.qr(u[:, left == 0] / weights)[0]
    root = _inverse_root_times(u - null @ (null.T @ u), weights, u * singular, left)
    return weights * (root - null @ (null.T @ root)) * singular @ turn


def _inverse_root_times(
    target: np.ndarray, weights: np.ndarray, factor: np.ndarray, left: np.ndarray
) -> np.ndarray:
    """Multiply by G^(-1/2), where G = W (I - FF') W and I - F'F has the diagonal `left`.

    That root is 2 / pi times the integral of (G + t^2)^(-1) over t > 0, and Woodbury's identity
    gives each of those inverses from a matrix as small as F'F.
    """
    total = np.zeros(target.shape)
    size = max(BATCH_CELLS // max(target.size, 1), 1)
    for first in range(0, len(SHIFTS), size):
        shifts = SHIFTS[first : first + size, None, None]
        diagonal = weights**2 + shifts**2
        scaled = factor / diagonal
        inner = np.diag(left) + shifts**2 * (factor.T @ scaled)
        through = np.linalg.solve(inner, scaled.mT @ (weights * target))
        total += (shifts * (target / diagonal + weights * (scaled @ through))).sum(0)
    return total * LOG_STEP * 2 / np.pi


@dataclass(frozen=True)
class AdjustedDesign:
    """What the degrees of freedom rest on. Rows are in the order of their clusters."""

    q: np.ndarray  # the weighted design, with orthonormal columns
    loadings: np.ndarray  # rows x coefficients: what each residual adds to its cluster's sum
    starts: np.ndarray  # each cluster's first row

    def hotelling_df(self, contrasts: np.ndarray) -> float:
        """Give the df of the Wishart whose total variance is that of the contrasts' covariance.

        This is Pustejovsky and Tipton's HTZ. For one contrast it is Satterthwaite's.
        """
        count = len(contrasts)
        loadings = contrasts @ self.loadings.T
        fitted = np.array([self._sums(each, self.q) for each in loadings])
        # Under the working model: the covariances of each cluster's own sums.
        own = np.stack([self._sums(each, loadings.T) for each in loadings], 1)
        own -= np.einsum("sgk,tgk->gst", fitted, fitted)
        whitening = np.linalg.inv(np.linalg.cholesky(own.sum(0)))
        own = whitening @ own @ whitening.T
        fitted = np.tensordot(whitening, fitted, 1)
        variance = (own**2).sum() + (np.linalg.trace(own) ** 2).sum()
        for one, other in product(fitted, repeat=2):
            variance += _over_pairs(one, other, other, one) + _over_pairs(one, one, other, other)
        return float(count * (count + 1) / variance)

    def _sums(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Give each cluster's weighted sum of the rows of `values`."""
        from scipy.sparse import csr_array  # slow to import

        rows = len(weights)
        return csr_array((weights, np.arange(rows), np.r_[self.starts, rows])) @ values


def _over_pairs(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> float:
    """Sum (a[i] . b[j]) (c[i] . d[j]) over the pairs of different clusters.

    Taking i = j away from the sum over all pairs would lose every digit at a high leverage.
    """
    if len(a) <= max(FEW_CLUSTERS, a.shape[1]):
        products = (a @ b.T) * (c @ d.T)
        np.fill_diagonal(products, 0)
        return products.sum()
    first, second = slice(len(a) // 2), slice(len(a) // 2, None)
    total = 0.0
    for i, j in ((first, second), (second, first)):
        total += _over_pairs(a[i], b[i], c[i], d[i]) + np.vdot(a[i].T @ c[i], b[j].T @ d[j])
    return total
