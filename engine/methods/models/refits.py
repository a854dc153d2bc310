"""The coefficients of many replicates at once. Each function is `(matrices, start)`.

They serve the ordinary case, and leave NaN where a replicate needs the library's care.
"""

import numpy as np

from .base import Matrices

MAX_CONDITION = 1e6
MAX_STEPS = 12
INVERSE_LINKS = {
    "identity": lambda eta: eta,
    "logit": lambda eta: np.exp(-np.logaddexp(0, -eta)),
    "log": np.exp,
}
VARIANCES = {"logit": lambda mu: mu * (1 - mu), "log": lambda mu: mu}


def least_squares(matrices: Matrices, start: np.ndarray) -> np.ndarray:
    x = matrices.x
    return start + _solved(x.mT @ x, x.mT @ (matrices.y - x @ start)[..., None])


def generalised(matrices: Matrices, start: np.ndarray) -> np.ndarray:
    """Newton's method, from the coefficients of the data. Under separation it never settles."""
    x, link = matrices.x, str(matrices.model.entry.link)
    coefficients, step = np.tile(start, (len(x), 1)), np.zeros(())
    for _ in range(MAX_STEPS):
        mu = INVERSE_LINKS[link]((x @ coefficients[..., None])[..., 0] + matrices.offset)
        information = x.mT * VARIANCES[link](mu)[:, None] @ x
        step = _solved(information, x.mT @ (matrices.y - mu)[..., None])
        coefficients += step
        if not (abs(step) > 1e-8).any():
            break
    return np.where((abs(step) <= 1e-8).all(-1, keepdims=True), coefficients, np.nan)


def _solved(information: np.ndarray, score: np.ndarray) -> np.ndarray:
    values = np.linalg.eigvalsh(np.nan_to_num(information, posinf=0, neginf=0))
    is_sound = (values[:, 0] * MAX_CONDITION > values[:, -1])[:, None]
    usable = np.where(is_sound[..., None], information, np.eye(information.shape[-1]))
    return np.where(is_sound, np.linalg.solve(usable, score)[..., 0], np.nan)
