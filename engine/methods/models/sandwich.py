"""Robust standard errors, as R's `sandwich` defines them, and those of a quasi-likelihood."""

from dataclasses import replace

import numpy as np

from ....spec.methods.models import ERRORS
from ..base import Undefined
from ..summaries import per_group, total
from .base import NO_RESIDUAL, Matrices, Solution, fixed_df
from .cr2 import bell_mccaffrey

LEAST_DISPERSION = 1e-12  # below it, the residuals are what the search left over


def robust(
    matrices: Matrices, fitted: Solution, influence: np.ndarray, leverage: np.ndarray | None = None
) -> Solution:
    """`influence` is rows x coefficients: each row's score, times the inverse information."""
    errors = matrices.model.errors
    counts = _cluster_counts(matrices) if "cluster" in ERRORS[errors].needs else []
    if errors == "quasi":
        return _quasi(matrices, fitted)
    if errors == "cr2":
        return bell_mccaffrey(matrices, fitted, *_pearson_residuals(matrices, fitted))
    if errors not in _COVARIANCES:
        return fitted
    return replace(
        fitted,
        covariance=_COVARIANCES[errors](matrices, fitted, influence, leverage),
        classical=fitted.covariance,
        df=fixed_df(min(counts) - 1) if counts else fitted.df,
    )


def _cluster_counts(matrices: Matrices) -> list[int]:
    counts = []
    for key, column in matrices.model.cluster_columns.items():
        counts.append(len(np.unique(matrices.columns[key])))
        if counts[-1] < 2:
            raise Undefined(f"It needs at least two clusters of '{column}'.")
    return counts


def _pearson_residuals(matrices: Matrices, fitted: Solution) -> tuple[np.ndarray, ...]:
    """Give each row's Pearson residual, its information, and its outcome's variance."""
    family = matrices.family
    mean = family.inverse_link(matrices.x @ fitted.coefficients + matrices.offset)
    least = np.finfo(float).eps  # a chance can round to 1
    weights = np.maximum(family.weights(mean), least) * matrices.prior_weights
    variances = np.maximum(family.variance(mean), least) / matrices.prior_weights
    return matrices.scores(mean) / np.sqrt(weights), weights, variances


def _quasi(matrices: Matrices, fitted: Solution) -> Solution:
    residuals, *_ = _pearson_residuals(matrices, fitted)
    rows, width = matrices.x.shape
    dispersion = float(residuals @ residuals) / (rows - width)
    if dispersion < LEAST_DISPERSION:
        raise Undefined(NO_RESIDUAL)
    return replace(
        fitted,
        covariance=dispersion * fitted.covariance,
        df=fixed_df(rows - width),
        parameters={**fitted.parameters, "dispersion": dispersion},
    )


def _hc3(
    matrices: Matrices, fitted: Solution, influence: np.ndarray, leverage: np.ndarray
) -> np.ndarray:
    if leverage.max() > 1 - 1e-8:
        raise Undefined("One row alone decides a coefficient, and then HC3 is not defined.")
    scaled = influence / (1 - leverage[..., None])
    return scaled.mT @ scaled


def _cluster(matrices: Matrices, fitted: Solution, influence: np.ndarray, _: object) -> np.ndarray:
    rows, width = matrices.x.shape[-2:]
    if not matrices.model.entry.has_intercept:  # it may have thresholds instead
        width += len(fitted.parameters) - 1
    first, *others = (matrices.columns[key] for key in matrices.model.cluster_columns)
    covariance = _between(first, influence)
    for second in others:  # rows that share both clusters would count twice
        both = first.astype(np.int64) * (int(second.max()) + 1) + second
        covariance = covariance + _between(second, influence) - _between(both, influence)
    return covariance * (rows - 1) / (rows - width)


def _between(clusters: np.ndarray, influence: np.ndarray) -> np.ndarray:
    distinct, labels = np.unique(clusters, return_inverse=True)
    count = len(distinct)
    sums = per_group(total, influence.mT, labels, count)
    return sums @ sums.mT * count / (count - 1)


def _hac(matrices: Matrices, fitted: Solution, influence: np.ndarray, _: object) -> np.ndarray:
    from statsmodels.stats.sandwich_covariance import S_hac_simple  # slow to import

    model, times = matrices.model, matrices.columns["order"]
    if len(np.unique(times)) < len(times):
        raise Undefined(f"Rows share a value of '{model.order}', so they are not one series.")
    if (model.lags or 0) >= len(times) - 1:
        raise Undefined(f"It has too few rows for {model.lags} lags.")
    return S_hac_simple(influence[np.argsort(times)], model.lags)


_COVARIANCES: dict = {"hc3": _hc3, "cluster": _cluster, "hac": _hac}
