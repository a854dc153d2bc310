"""Permutation tests."""

import numpy as np

from ....spec.methods.tests import Test
from ..base import BATCH, Compared, Figures, Undefined, side_of


def test(test: Test, compared: Compared) -> Figures:
    from scipy.stats import permutation_test

    centre, samples, noise, _ = compared

    def difference(a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
        return (centre(a) if b is None else centre(a) - centre(b))[..., 0]

    def statistic(*arranged: np.ndarray, axis: int) -> np.ndarray:
        """An arrangement that ties with the data but for rounding is as extreme as they are."""
        found = difference(*arranged)
        return np.where(abs(found - seen) <= bound, seen, found)

    if min(map(len, samples)) < 2:
        raise Undefined("A permutation test needs at least two values in each sample.")
    seen, bound = difference(*samples), max(centre(each).item() for each in noise)
    result = permutation_test(
        samples,
        statistic,
        permutation_type="samples" if len(samples) == 1 else "independent",
        vectorized=True,
        n_resamples=test.replicates,
        batch=max(16 * BATCH // sum(map(len, samples)), 1),
        alternative=side_of(test),
        rng=np.random.default_rng(test.seed),
    )
    return Figures(p=float(result.pvalue))
