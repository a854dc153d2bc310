"""The last steps to the peak of a likelihood that has no known derivatives."""

from collections.abc import Callable

import numpy as np
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

from ...base import Undefined
from ..base import NO_CONVERGENCE

Deviance = Callable[[np.ndarray], float]
FLAT = 1e-2  # a curvature below this is none: a singular fit has such directions
MAX_STEPS = 25


def polished(deviance: Deviance, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The peak and the information there. An optimiser may report success well short of it."""
    for _ in range(MAX_STEPS):
        information = approx_hess3(point, deviance, 1e-3) / 2
        gradient = approx_fprime(point, deviance, 1e-4, centered=True).ravel() / 2
        if not np.isfinite(information).all():
            break
        step, (values, vectors) = inverse(information) @ gradient, np.linalg.eigh(information)
        if values[0] < -FLAT:  # a saddle, as where a variance is stuck at zero
            step += np.copysign(0.5, vectors[:, 0] @ gradient) * vectors[:, 0]
        elif step @ gradient < 1e-7 and abs(gradient).max() < 1:
            return point - step, information
        point = _lower(deviance, point, step)
    raise Undefined(NO_CONVERGENCE)


def _lower(deviance: Deviance, point: np.ndarray, step: np.ndarray) -> np.ndarray:
    height = deviance(point)
    for halvings in range(20):
        if deviance(moved := point - step / 2**halvings) < height:
            return moved
    raise Undefined(NO_CONVERGENCE)


def inverse(information: np.ndarray) -> np.ndarray:
    """Along the directions in which the likelihood falls off."""
    values, vectors = np.linalg.eigh(information)
    return vectors[:, values > FLAT] / values[values > FLAT] @ vectors[:, values > FLAT].T
