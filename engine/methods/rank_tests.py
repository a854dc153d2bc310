"""Wilcoxon's signed-rank test, and the test of Mann and Whitney."""

import math

import numpy as np

from ...spec.methods.tests import Test
from .base import Compared, Figures, normal_p, side_of, sided
from .ranks import average_ranks

# Where exact distributions end: at so many differences that are not zero, or values in one sample.
WILCOXON_EXACT, MANN_WHITNEY_EXACT = 50, 8
TIED_WORK = 200_000  # values times distinct values, up to which tied rank sums are counted


def wilcoxon(test: Test, compared: Compared) -> Figures:
    """Zeros are dropped, and there is no continuity correction."""
    [differences] = compared.samples
    nonzero = differences[differences != 0]
    if not len(nonzero):
        return Figures(p=1.0, statistic=0)
    ranks = average_ranks(abs(nonzero))
    positive = ranks[nonzero > 0].sum()
    if test.exact and len(nonzero) <= WILCOXON_EXACT:
        p = sided(test, *_tails(_signed_rank_chances(ranks), positive))
    else:
        p = normal_p(test, (positive - ranks.sum() / 2) / math.sqrt((ranks**2).sum() / 4))
    return Figures(p=p, statistic=positive)


def _tails(chances: np.ndarray, rank_sum: float) -> tuple[float, float]:
    seen = round(2 * rank_sum)
    return min(chances[: seen + 1].sum(), 1), min(chances[seen:].sum(), 1)


def _signed_rank_chances(ranks: np.ndarray) -> np.ndarray:
    """The distribution of twice the sum of the positive ranks, when each sign is a coin toss.

    With ties SciPy gets there by trying all signs, which takes it over a second for 13 values.
    """
    chances = np.ones(1)
    for step in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return chances


def mann_whitney(test: Test, compared: Compared) -> Figures:
    from scipy.stats import mannwhitneyu

    a, b = compared.samples
    ranks = average_ranks(np.concatenate([a, b]))
    distinct, is_small = len(np.unique(ranks)), min(len(a), len(b)) <= MANN_WHITNEY_EXACT
    has_ties, u = distinct < len(ranks), ranks[: len(a)].sum() - len(a) * (len(a) + 1) / 2
    if test.exact and is_small and has_ties and distinct * len(ranks) <= TIED_WORK:
        own = ranks[: len(a)] if len(a) <= len(b) else ranks[len(a) :]
        tails = _tails(_rank_sum_chances(ranks, len(own)), own.sum())
        return Figures(p=sided(test, *(tails if len(a) <= len(b) else tails[::-1])), statistic=u)
    method = "exact" if test.exact and is_small and not has_ties else "asymptotic"
    return Figures(
        p=mannwhitneyu(a, b, alternative=side_of(test), method=method).pvalue, statistic=u
    )


def _rank_sum_chances(ranks: np.ndarray, size: int) -> np.ndarray:
    """The distribution of twice the sum of `size` of these ranks. SciPy's allows for no ties."""
    steps, counts = np.unique((2 * ranks).astype(int), return_counts=True)
    ways = np.zeros((size + 1, size * steps[-1] + 1))
    ways[0, 0] = 1
    for step, count in zip(steps.tolist(), counts.tolist(), strict=True):
        before = ways.copy()
        for k in range(1, min(count, size) + 1):
            ways[k:, k * step :] += float(math.comb(count, k)) * before[:-k, : -k * step]
    return ways[size] / ways[size].sum()
