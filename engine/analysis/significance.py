"""P-values, and their adjustment for a family of tests."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...spec.methods import Test
from ...spec.syntax import BadExpression
from .draws import BATCH, Undefined
from .intervals import Samples, successes, t_parts
from .statistics import STATISTICS, average_ranks

# Where exact distributions end. These are SciPy 1.17's choices, fixed here for good.
WILCOXON_EXACT, WILCOXON_EXACT_WITH_TIES, MANN_WHITNEY_EXACT = 50, 13, 8


def p_value(test: Test, centre: str, samples: Samples, scales: Samples) -> float:
    """`scales` gives each value the size of the numbers that it was worked out from."""
    if test.method == "wilcoxon":
        signs = np.sign(samples[0]) * (abs(samples[0]) > _noise(samples[0], scales[0], test))
        return _wilcoxon(test, signs * _settled(abs(samples[0]), scales[0], test))
    if test.method == "mann_whitney":
        both = _settled(np.concatenate(samples), np.concatenate(scales), test)
        return _mann_whitney(test, *np.split(both, [len(samples[0])]))
    if test.method == "permutation":
        return _permutation(test, STATISTICS[centre], samples)
    return {"t": _t, "z": _z, "mcnemar": _mcnemar}[test.method](test, samples)


def _noise(values: np.ndarray, scales: np.ndarray, test: Test) -> np.ndarray:
    return scales * 10.0**-test.digits if (values % 1).any() else np.zeros(len(values))


def _settled(values: np.ndarray, scales: np.ndarray, test: Test) -> np.ndarray:
    """Make ties of values that differ by rounding error alone, as 0.3 - 0.2 and 0.2 - 0.1 do."""
    order = np.argsort(values, kind="stable")
    ordered, noise = values[order], _noise(values, scales, test)[order]
    is_new = np.append(True, np.diff(ordered) > np.maximum(noise[1:], noise[:-1]))
    return ordered[is_new][np.cumsum(is_new) - 1][np.argsort(order)]


def _sided(test: Test, less: Any, greater: Any) -> float:
    two_sided = min(2 * min(less, greater), 1)
    return float({"less": less, "greater": greater, "two_sided": two_sided}[test.alternative])


def _normal(test: Test, z: float) -> float:
    return _sided(test, math.erfc(-z / math.sqrt(2)) / 2, math.erfc(z / math.sqrt(2)) / 2)


def _t(test: Test, samples: Samples) -> float:
    from scipy.special import stdtr

    centre, error, freedom = t_parts(samples)
    if not centre and not error:
        raise Undefined("Student's t is undefined: there is no difference and no variance.")
    t = centre / error if error else math.copysign(math.inf, centre)
    return _sided(test, stdtr(freedom, t), stdtr(freedom, -t))


def _z(test: Test, samples: Samples) -> float:
    a, b = samples
    pooled = (successes(a, "z") + successes(b, "z")) / (len(a) + len(b))
    if pooled in (0, 1):
        raise Undefined("The z test is undefined: all values are equal.")
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(a) + 1 / len(b)))
    return _normal(test, (a.mean() - b.mean()) / error)


def _mcnemar(test: Test, samples: Samples) -> float:
    from scipy.special import bdtr

    if not np.isin(samples[0], (-1, 0, 1)).all():
        raise BadExpression("`mcnemar` needs the difference of two columns that are 0 or 1.")
    gains, losses = int((samples[0] > 0).sum()), int((samples[0] < 0).sum())
    if not gains + losses:
        return 1.0
    if test.exact:
        return _sided(test, bdtr(gains, gains + losses, 0.5), bdtr(losses, gains + losses, 0.5))
    return _normal(test, (gains - losses) / math.sqrt(gains + losses))


def _wilcoxon(test: Test, differences: np.ndarray) -> float:
    """Zeros are dropped, and there is no continuity correction."""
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
        return _sided(test, chances[: seen + 1].sum(), chances[seen:].sum())
    return _normal(test, (positive - ranks.sum() / 2) / math.sqrt((ranks**2).sum() / 4))


def _signed_rank_chances(ranks: np.ndarray) -> np.ndarray:
    """The distribution of twice the sum of the positive ranks, when each sign is a coin toss.

    With ties SciPy gets there by trying all signs, which takes it over a second for 13 values.
    """
    chances = np.ones(1)
    for step in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return chances


def _mann_whitney(test: Test, a: np.ndarray, b: np.ndarray) -> float:
    from scipy.stats import mannwhitneyu

    has_ties = len(np.unique(np.concatenate([a, b]))) < len(a) + len(b)
    is_exact = test.exact and min(len(a), len(b)) <= MANN_WHITNEY_EXACT and not has_ties
    method, alternative = "exact" if is_exact else "asymptotic", test.alternative.replace("_", "-")
    return float(mannwhitneyu(a, b, alternative=alternative, method=method).pvalue)


def _permutation(test: Test, centre: Callable[[np.ndarray], np.ndarray], samples: Samples) -> float:
    from scipy.stats import permutation_test

    def statistic(a: np.ndarray, b: np.ndarray | None = None, *, axis: int) -> np.ndarray:
        return (centre(a) if b is None else centre(a) - centre(b))[..., 0]

    if min(map(len, samples)) < 2:
        raise Undefined("A permutation test needs at least two values in each sample.")
    result = permutation_test(
        samples,
        statistic,
        permutation_type="samples" if len(samples) == 1 else "independent",
        vectorized=True,
        n_resamples=test.replicates,
        batch=max(16 * BATCH // sum(map(len, samples)), 1),
        alternative=test.alternative.replace("_", "-"),
        rng=np.random.default_rng(test.seed),
    )
    return float(result.pvalue)


def smallest_p(test: Test, sizes: Sequence[int]) -> float:
    """The least that a test can give on samples of these sizes."""
    if test.method in ("t", "z") or not (test.exact or test.method == "permutation"):
        return 0.0
    small = [min(size, 500) for size in sizes]  # far past any level, and within a float's range
    orders = 2 ** small[0] if len(small) == 1 else math.comb(sum(small), small[0])
    if test.method == "permutation":
        orders = min(orders, test.replicates + 1)
    return _sided(test, 1 / orders, 1 / orders)


def adjusted(method: str, p_values: Sequence[float], family: int) -> np.ndarray:
    """An undefined p-value counts as 1 and stays undefined; so do the family's absent members."""
    p = np.nan_to_num(np.array(p_values, float), nan=1.0)
    order = np.argsort(p, kind="stable")
    ordered, place = p[order], np.arange(len(p))
    if method == "holm":
        ordered = np.maximum.accumulate(ordered * (family - place))
    elif method == "bh":
        ordered = np.minimum.accumulate((ordered * family / (place + 1))[::-1])[::-1]
    elif method == "sidak":
        ordered = np.array([-math.expm1(family * math.log1p(-x)) if x < 1 else 1 for x in ordered])
    else:
        ordered = ordered * family
    return np.where(np.isnan(p_values), np.nan, np.minimum(ordered, 1)[np.argsort(order)])
