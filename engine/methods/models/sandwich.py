"""Robust standard errors, as R's `sandwich` defines them."""

from dataclasses import replace

import numpy as np

from ..base import Undefined
from ..summaries import per_group, total
from .base import Matrices, Solution, fixed_df


def robust(
    matrices: Matrices, fitted: Solution, influence: np.ndarray, leverage: np.ndarray | None = None
) -> Solution:
    """`influence` is rows x coefficients: each row's score, times the inverse information."""
    if (covariance_of := _COVARIANCES.get(matrices.model.errors)) is None:
        return fitted
    clusters = matrices.columns.get("cluster")
    return replace(
        fitted,
        covariance=covariance_of(matrices, fitted, influence, leverage),
        classical=fitted.covariance,
        df=fitted.df if clusters is None else fixed_df(len(np.unique(clusters)) - 1),
    )


def _hc3(
    matrices: Matrices, fitted: Solution, influence: np.ndarray, leverage: np.ndarray
) -> np.ndarray:
    if leverage.max() > 1 - 1e-8:
        raise Undefined("One row alone decides a coefficient, and then HC3 is not defined.")
    scaled = influence / (1 - leverage[..., None])
    return scaled.mT @ scaled


def _cluster(matrices: Matrices, fitted: Solution, influence: np.ndarray, _: object) -> np.ndarray:
    distinct, labels = np.unique(matrices.columns["cluster"], return_inverse=True)
    count, (rows, width) = len(distinct), matrices.x.shape[-2:]
    if count < 2:
        raise Undefined(f"It needs at least two clusters of '{matrices.model.cluster}'.")
    if not matrices.model.entry.has_intercept:  # it may have thresholds instead
        width += len(fitted.parameters) - 1
    sums = per_group(total, influence.mT, labels, count)
    return sums @ sums.mT * count / (count - 1) * (rows - 1) / (rows - width)


def _hac(matrices: Matrices, fitted: Solution, influence: np.ndarray, _: object) -> np.ndarray:
    from statsmodels.stats.sandwich_covariance import S_hac_simple  # slow to import

    model, times = matrices.model, matrices.columns["order"]
    if len(np.unique(times)) < len(times):
        raise Undefined(f"Rows share a value of '{model.order}', so they are not one series.")
    if (model.lags or 0) >= len(times) - 1:
        raise Undefined(f"It has too few rows for {model.lags} lags.")
    return S_hac_simple(influence[np.argsort(times)], model.lags)


_COVARIANCES: dict = {"hc3": _hc3, "cluster": _cluster, "hac": _hac}
