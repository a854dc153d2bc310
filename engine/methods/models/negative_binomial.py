"""Negative binomial regression. As in R's `glm.nb`, its errors take theta to be known.

statsmodels' errors allow for theta, and its search often fails where counts are nearly Poisson.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import betaln, gammaln

from . import glm
from .base import Matrices, Solution
from .families import NegativeBinomial

LOG_THETAS = np.arange(-10.0, 19.0, 2)  # past the last, the variance is Poisson's
LEAST_GAIN = 1e-7  # of the log likelihood over Poisson's. Less is rounding


def fit(matrices: Matrices) -> Solution:
    """Maximise the likelihood over theta, with the best coefficients for each."""
    plain = replace(matrices, model=matrices.model.model_copy(update={"errors": "classical"}))
    poisson = glm.fit(plain)  # refuses separation

    def loss(log_theta: float) -> float:
        return -_profile(matrices, poisson.coefficients, np.exp(log_theta))

    nearest = min(LOG_THETAS, key=loss)
    bounds = nearest - 2, nearest + 2
    found: Any = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-9})
    if -found.fun < float(poisson.log_likelihood or 0) + LEAST_GAIN * matrices.mean_weight:
        return glm.fit(matrices)
    theta = float(np.exp(found.x))
    fitted = glm.fit(replace(matrices, fitted_family=NegativeBinomial(theta)))
    return replace(fitted, log_likelihood=-found.fun, parameters={"theta": theta})


def _profile(matrices: Matrices, start: np.ndarray, theta: float) -> float:
    """Give the highest log likelihood at this theta, on the scale of the Poisson model's."""
    given, linear = replace(matrices, fitted_family=NegativeBinomial(theta)), matrices.offset
    if len(start):
        coefficients = glm.maximise_likelihood(given, start, glm.MAX_STEPS).coefficients
        linear = linear + matrices.x @ coefficients
    is_positive = matrices.y > 0
    y = matrices.y[is_positive]
    # The log of gamma(y + theta) / gamma(theta) / theta ** y, which betaln keeps exact.
    of_theta = gammaln(y) - betaln(y, theta) - y * np.log(theta)
    height = given.log_likelihood(linear, np.exp(linear))
    return float(height + matrices.prior_weights[is_positive] @ of_theta)
