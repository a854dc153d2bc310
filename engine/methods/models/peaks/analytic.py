"""The peak of a concave log likelihood whose derivatives are known."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...base import Undefined
from ..base import NO_CONVERGENCE, SEPARATION, peak_covariance

LAST_STEPS = 8  # of Newton's, where the optimiser has stopped


class Likelihood(NamedTuple):
    log: float
    score: np.ndarray
    information: np.ndarray


def peak_of(
    likelihood: Callable[[np.ndarray], Likelihood], start: np.ndarray, x: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The parameters, which begin with those of `x`, their covariance, and the height there."""

    @lru_cache(1)  # the optimiser asks for the three parts one by one
    def at(*point: float) -> Likelihood:
        found = likelihood(np.array(point))
        is_possible = all(np.isfinite(part).all() for part in found)
        return found if is_possible else Likelihood(-np.inf, 0 * start, np.eye(len(start)))

    peak = minimize(  # plain Newton steps overshoot a strong effect
        lambda point: -at(*point).log,
        start,
        jac=lambda point: -at(*point).score,
        hess=lambda point: at(*point).information,
        method="trust-exact",
        options={"gtol": 1e-7, "maxiter": 100},
    ).x
    for steps in range(LAST_STEPS):
        log, score, information = at(*peak)
        covariance = peak_covariance(information, x)
        if steps and log > -np.inf and abs(covariance @ score).max() < 1e-8:
            return peak, covariance, log
        peak = peak + covariance @ score
    # On a plateau the step stays long, however flat it is.
    raise Undefined(SEPARATION if abs(at(*peak).score).max() < 1e-2 else NO_CONVERGENCE)
