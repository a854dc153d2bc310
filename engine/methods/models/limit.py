"""What a fit still says when some of its coefficients are infinite, or could be anything."""

from typing import NamedTuple

import numpy as np

ROUNDING = 1e-8  # the share of a contrast that may lie along a free direction


class Limit(NamedTuple):
    """The directions that the fitted rows leave free, for columns divided by their `sizes`."""

    sizes: np.ndarray
    free: np.ndarray  # coefficients x directions
    growing: np.ndarray  # contrasts x directions: those that separation sends to plus infinity
    remains: np.ndarray  # marks the rows that were fitted

    def is_estimable(self, contrasts: np.ndarray) -> np.ndarray:
        scaled = contrasts / self.sizes
        along_free = np.linalg.norm(scaled @ self.free, axis=-1)
        return along_free <= ROUNDING * np.linalg.norm(scaled, axis=-1)

    def drift(self, contrasts: np.ndarray) -> np.ndarray:
        """Give what the limit adds to each contrast: 0, an infinity, or NaN if it has no sign."""
        rows = np.atleast_2d(contrasts)
        found, is_free = np.zeros(len(rows)), ~self.is_estimable(rows)
        along_free = rows[is_free] / self.sizes @ self.free
        distinct, which = np.unique(along_free, axis=0, return_inverse=True)
        found[is_free] = np.array([self._infinity(each) for each in distinct])[which]
        return found.reshape(contrasts.shape[:-1])

    def _infinity(self, along_free: np.ndarray) -> float:
        """By Farkas's lemma, a contrast must grow only if it is a positive sum of growing ones."""
        from scipy.optimize import nnls

        if not len(self.growing):
            return np.nan
        unit = along_free / np.linalg.norm(along_free)
        for sign in (1, -1):
            try:
                _, distance = nnls(self.growing.T, sign * unit)
            except RuntimeError:  # out of iterations
                return np.nan
            if distance < ROUNDING**0.5:
                return sign * np.inf
        return np.nan
