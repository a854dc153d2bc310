"""The p of any estimate, from its values on shuffled rows."""

from typing import NamedTuple

import numpy as np

from ....spec.methods.tests import Test
from ..base import MOST_LOST, Figures, Undefined, sided

NEAR = 1e-9  # of the usual size of the estimate: an iterative fit repeats itself no better


class NullDistribution(NamedTuple):
    values: np.ndarray  # of the estimate, one for each permutation
    seen: float
    noise: float  # how far rounding may have moved that
    is_unsigned: bool  # a chi-square or an F grows with a difference in either direction


def test(test: Test, null: NullDistribution) -> Figures:
    kept = null.values[~np.isnan(null.values)]
    lost = 1 - len(kept) / len(null.values)
    if lost > MOST_LOST:
        raise Undefined(f"The estimate is undefined on {lost:.0%} of the permutations: no p.")
    gaps = kept - null.seen
    sizes = np.where(np.isinf(kept), 0, abs(kept))  # an infinite value counts in its own tail
    bound = max(null.noise, NEAR * np.median(sizes))
    less = (1 + (gaps <= bound).sum()) / (1 + len(kept))
    greater = (1 + (gaps >= -bound).sum()) / (1 + len(kept))
    if null.is_unsigned and test.alternative != "less":
        return Figures(p=greater)
    return Figures(p=sided(test, less, greater))
