"""Wilcoxon's signed-rank test, and the test of Mann and Whitney."""

import math

import numpy as np

from ...spec.methods.tests import Test
from .base import Compared, normal_p, sided
from .ranks import average_ranks

# Where exact distributions end. These are SciPy 1.17's choices, fixed here for good.
WILCOXON_EXACT, WILCOXON_EXACT_WITH_TIES, MANN_WHITNEY_EXACT = 50, 13, 8


def _noise(values: np.ndarray, scales: np.ndarray, test: Test) -> np.ndarray:
    return scales * 10.0**-test.digits if (values % 1).any() else np.zeros(len(values))


def _settled(values: np.ndarray, scales: np.ndarray, test: Test) -> np.ndarray:
    """Make ties of values that differ by rounding error alone, as 0.3 - 0.2 and 0.2 - 0.1 do."""
    order = np.argsort(values, kind="stable")
    ordered, noise = values[order], _noise(values, scales, test)[order]
    is_new = np.append(True, np.diff(ordered) > np.maximum(noise[1:], noise[:-1]))
    return ordered[is_new][np.cumsum(is_new) - 1][np.argsort(order)]


def wilcoxon(test: Test, compared: Compared) -> float:
    """Zeros are dropped, and there is no continuity correction."""
    _, [values], [scales] = compared
    signs = np.sign(values) * (abs(values) > _noise(values, scales, test))
    differences = signs * _settled(abs(values), scales, test)
    nonzero = differences[differences != 0]
    if not len(nonzero):
        return 1.0
    ranks = average_ranks(abs(nonzero))
    positive = ranks[nonzero > 0].sum()
    has_ties = len(np.unique(ranks)) < len(differences)
    if test.exact and len(differences) <= (
        WILCOXON_EXACT_WITH_TIES if has_ties else WILCOXON_EXACT
    ):
        chances, seen = _signed_rank_chances(ranks), round(2 * positive)
        return sided(test, chances[: seen + 1].sum(), chances[seen:].sum())
    return normal_p(test, (positive - ranks.sum() / 2) / math.sqrt((ranks**2).sum() / 4))


def _signed_rank_chances(ranks: np.ndarray) -> np.ndarray:
    """The distribution of twice the sum of the positive ranks, when each sign is a coin toss.

    With ties SciPy gets there by trying all signs, which takes it over a second for 13 values.
    """
    chances = np.ones(1)
    for step in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return chances


def mann_whitney(test: Test, compared: Compared) -> float:
    from scipy.stats import mannwhitneyu

    both = _settled(np.concatenate(compared.samples), np.concatenate(compared.scales), test)
    a, b = np.split(both, [len(compared.samples[0])])
    has_ties = len(np.unique(both)) < len(both)
    is_exact = test.exact and min(len(a), len(b)) <= MANN_WHITNEY_EXACT and not has_ties
    method, alternative = "exact" if is_exact else "asymptotic", test.alternative.replace("_", "-")
    return float(mannwhitneyu(a, b, alternative=alternative, method=method).pvalue)
