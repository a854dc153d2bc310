"""Cox regression, by statsmodels. The first column, which is constant, has no coefficient."""

from typing import Any

import numpy as np
from statsmodels.duration.hazard_regression import PHReg

from ..base import Undefined
from .base import NO_CONVERGENCE, SEPARATION, Matrices, Solution, peak_covariance
from .sandwich import robust


def fit(matrices: Matrices) -> Solution:
    x, event = matrices.x[:, 1:], matrices.columns["event"]
    if not event.any():
        raise Undefined("No row has an event.")
    times = np.unique(matrices.y, return_inverse=True)[1]  # only their order counts
    within = matrices.columns.get("within", np.zeros(len(times)))
    model: Any = PHReg(times + 1, x if x.size else matrices.x, event, strata=within, ties="efron")
    if not x.size:
        return Solution(np.zeros(1), np.zeros((1, 1)), log_likelihood=model.loglike(np.zeros(1)))
    beta = _peak(model, x)
    bread = peak_covariance(-model.hessian(beta), x)
    if abs(bread @ model.score(beta)).max() > 1e-6:
        raise Undefined(NO_CONVERGENCE)
    fitted = Solution(np.r_[0, beta], np.pad(bread, (1, 0)), log_likelihood=model.loglike(beta))
    scores = np.zeros(x.shape)
    for rows in (within == each for each in np.unique(within[event == 1])):
        scores[rows] = _scores(x[rows], np.exp(x[rows] @ beta), times[rows], event[rows])
    return robust(matrices, fitted, np.pad(scores @ bread, ((0, 0), (1, 0))))


def _peak(model: Any, x: np.ndarray) -> np.ndarray:
    """The library's own Newton steps are not damped, and overshoot a strong effect."""
    from scipy.optimize import minimize

    try:
        beta = minimize(
            lambda beta: -model.loglike(beta),
            np.zeros(x.shape[1]),
            jac=lambda beta: -model.score(beta),
            hess=lambda beta: -model.hessian(beta),
            method="trust-exact",
            options={"gtol": 1e-9, "maxiter": 100},
        ).x
    except ValueError:  # the risks overflowed
        raise Undefined(SEPARATION) from None
    return beta - np.linalg.lstsq(model.hessian(beta), model.score(beta))[0]


def _scores(x: np.ndarray, risk: np.ndarray, times: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Score residuals with Efron's ties. Those of statsmodels are Breslow's."""

    def by_time(values: np.ndarray, at: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(at, each, times.max() + 1) for each in values.T])

    weighted, at = np.c_[risk, risk[:, None] * x], np.sort(times[event == 1])
    deaths = np.bincount(at, minlength=times.max() + 1)[:, None]
    gone = (np.arange(len(at)) - np.searchsorted(at, at))[:, None] / deaths[at]
    at_risk = by_time(weighted, times)[::-1].cumsum(0)[::-1]
    sums = at_risk[at] - gone * by_time(weighted * event[:, None], times)[at]
    means = sums / sums[:, :1]  # one row for each event: 1, then the mean of x in its risk set
    steps = means / sums[:, :1]
    hazard = by_time(steps, at).cumsum(0)[times] - event[:, None] * by_time(gone * steps, at)[times]
    centre = (by_time(means[:, 1:], at) / np.maximum(deaths, 1))[times]
    return event[:, None] * (x - centre) - risk[:, None] * (x * hazard[:, :1] - hazard[:, 1:])
