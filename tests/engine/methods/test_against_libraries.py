"""Each statistic, interval, test and adjustment beside SciPy or statsmodels, on synthetic data."""

from unittest import mock

import numpy as np
import pytest
from asking import ask, estimate, two_groups
from hypothesis import given
from hypothesis import strategies as st
from prereg.engine.methods.adjustments import adjusted
from scipy import stats
from statsmodels.stats import contingency_tables, multitest, proportion

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
rng = np.random.default_rng(1)
SAMPLES = {
    "plain": rng.normal(0.3, 1, 20),
    "large": rng.normal(0.1, 1, 80),
    "ties": np.array([1.0, 1, -1, 2, 2, 3, -2, 4]),
    "zeros": np.array([0.0, 0, 1, -2, 3, 4, 5]),
    "many_ties": rng.integers(-2, 4, 30).astype(float),
    "constant": np.full(6, 2.0),
    "tiny": np.array([1.0, 3.0]),
}
PAIRS = [("plain", "large"), ("ties", "zeros"), ("constant", "ties"), ("tiny", "plain")]
each_sample = pytest.mark.parametrize("x", SAMPLES.values(), ids=SAMPLES)
each_pair = pytest.mark.parametrize(("a", "b"), [(SAMPLES[a], SAMPLES[b]) for a, b in PAIRS])
each_side = pytest.mark.parametrize("side", ["two_sided", "greater", "less"])
DIFFERENCE = "mean(a.x) - mean(b.x)"


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-13)


def scipy_side(side):
    return side.replace("_", "-")


def ones(k, n):
    return [1] * k + [0] * (n - k)


@each_sample
def test_summaries(x):
    expected = {
        "mean(x)": x.mean(),
        "median(x)": np.median(x),
        "sd(x)": x.std(ddof=1),
        "var(x)": x.var(ddof=1),
        "sum(x)": x.sum(),
        "count(x)": len(x),
        "quantile(x, 0.3)": np.quantile(x, 0.3),
        "min(x)": x.min(),
        "max(x)": x.max(),
        "mean(max(x, 1))": np.maximum(x, 1).mean(),
        "mean(sqrt(abs(x)) + log(x ** 2 + 1))": (abs(x) ** 0.5 + np.log1p(x**2)).mean(),
    }
    estimates = {f"e{i}": text for i, text in enumerate(expected)}
    found = ask({"estimates": estimates}, {"x": x}).strata[0].estimates.values()
    assert [e.value for e in found] == close(list(expected.values()))


@pytest.mark.parametrize("name", ["plain", "ties", "many_ties"])
def test_correlations(name):
    x = SAMPLES[name]
    columns = {"x": x, "y": np.round(x + np.random.default_rng(2).normal(size=len(x)))}
    assert estimate("pearson(x, y)", columns).value == close(stats.pearsonr(*columns.values())[0])
    assert estimate("spearman(x, y)", columns).value == close(stats.spearmanr(*columns.values())[0])


@pytest.mark.parametrize("x", [[0.1, 0.1, 0.1], [1.0, 2.0]])
@pytest.mark.parametrize("function", ["pearson", "spearman"])
def test_correlation_of_a_constant_or_of_two_points_is_undefined(function, x):
    found = estimate(f"{function}(x, y)", {"x": x, "y": range(len(x))})
    assert found.value is None and "undefined" in found.reason


@each_pair
def test_effect_sizes(a, b):
    from scipy.special import gamma

    d = stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))
    df = len(a) + len(b) - 2
    assert two_groups("cohen_d(a.x, b.x)", a, b).value == close(d)
    unbiased = d * gamma(df / 2) / (np.sqrt(df / 2) * gamma((df - 1) / 2))
    assert two_groups("hedges_g(a.x, b.x)", a, b).value == close(unbiased)
    d_z = stats.ttest_1samp(b, 0).statistic / np.sqrt(len(b))
    assert estimate("cohen_d(x)", {"x": b}).value == close(d_z)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "constant"])
@each_side
def test_one_sample_t(name, side):
    x = SAMPLES[name]
    methods = {
        "interval": {"method": "t", "level": 0.9},
        "test": {"method": "t", "alternative": side},
    }
    found = estimate("mean(x)", {"x": x}, **methods)
    assert (found.low, found.high) == close(stats.ttest_1samp(x, 0).confidence_interval(0.9))
    assert found.p == close(stats.ttest_1samp(x, 0, alternative=scipy_side(side)).pvalue)


@each_pair
@each_side
def test_welch(a, b, side):
    methods = {"interval": {"method": "t"}, "test": {"method": "t", "alternative": side}}
    found = two_groups(DIFFERENCE, a, b, **methods)
    assert (found.low, found.high) == close(
        stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    )
    assert found.p == close(stats.ttest_ind(a, b, equal_var=False, alternative=scipy_side(side))[1])


def test_a_difference_of_paired_means_is_a_paired_test():
    a, b = SAMPLES["plain"], SAMPLES["large"][:20]
    columns = {"id": [*range(20), *range(19, -1, -1)], "g": ["a"] * 20 + ["b"] * 20}
    arms = {"a": {"g": "a"}, "b": {"g": "b"}}
    found = estimate(
        DIFFERENCE, columns | {"x": [*a, *b[::-1]]}, arms=arms, units=["id"], test={"method": "t"}
    )
    assert found.p == close(stats.ttest_rel(a, b).pvalue)


@pytest.mark.parametrize("method", ["t", "bootstrap"])
def test_one_value_gives_no_interval_and_no_p(method):
    found = estimate("mean(x)", {"x": [2.0]}, interval={"method": method}, test={"method": "t"})
    assert (found.value, found.low, found.p) == (2, None, None)
    assert "at least two" in found.reason


@each_sample
@each_side
@pytest.mark.parametrize("exact", [True, False])
def test_wilcoxon(x, side, exact):
    test = {"method": "wilcoxon", "alternative": side, "exact": exact}
    method = "auto" if exact else "asymptotic"
    expected = stats.wilcoxon(x, alternative=scipy_side(side), method=method)
    p = by_tie_groups(x, side) if exact and len(x) == 30 else expected.pvalue
    assert estimate("median(x)", {"x": x}, test=test).p == close(p)


def by_tie_groups(x, side):
    """Where SciPy is not exact: count each tie group's positive signs, which are binomial."""
    x = x[x != 0]
    ranks = stats.rankdata(abs(x))
    levels, sizes = np.unique(ranks, return_counts=True)
    counts = np.indices(sizes + 1).reshape(len(sizes), -1).T
    chances, sums = stats.binom.pmf(counts, sizes, 0.5).prod(1), counts @ levels
    less, greater = (
        chances[f(sums, ranks[x > 0].sum())].sum() for f in (np.less_equal, np.greater_equal)
    )
    return {"less": less, "greater": greater, "two_sided": min(1, 2 * min(less, greater))}[side]


@pytest.mark.parametrize(("gains", "losses", "zeros"), [(5, 0, 9), (31, 19, 200), (14, 4, 0)])
def test_wilcoxon_is_exact_up_to_fifty_differences_whatever_the_zeros(gains, losses, zeros):
    x = [1] * gains + [-1] * losses + [0] * zeros
    expected = stats.binomtest(gains, gains + losses).pvalue
    assert estimate("mean(x)", {"x": x}, test={"method": "wilcoxon"}).p == close(expected)


@pytest.mark.parametrize("n", [1, 10, 14, 60])
def test_wilcoxon_on_equal_arms_gives_one(n):
    assert estimate("mean(x)", {"x": [0.0] * n}, test={"method": "wilcoxon"}).p == 1


def test_rounding_error_breaks_no_tie_and_hides_no_zero():
    a, b = np.array([3, 2, 7, 9, 4, 8, 6]), np.array([2, 3, 6, 7, 6, 5, 6])
    columns = {"a": a / 10 + 100, "b": b * 0.1 + 100.1 - 0.1}
    expected = stats.wilcoxon(a - b).pvalue
    assert stats.wilcoxon(columns["a"] - columns["b"]).pvalue != close(expected)
    assert estimate("mean(a - b)", columns, test={"method": "wilcoxon"}).p == close(expected)


def test_small_values_beside_large_ones_are_not_taken_for_noise():
    x = np.array([1e-20, -2e-20, 3e-18, 1e-9, -1.5, 2.5, 1e6])
    assert estimate("mean(x)", {"x": x}, test={"method": "wilcoxon"}).p == close(
        stats.wilcoxon(x)[1]
    )


def test_per_averages_first():
    x = SAMPLES["large"]
    found = estimate("mean(x)", {"x": x, "s": [*range(8)] * 10}, test={"method": "t", "per": "s"})
    assert found.p == close(stats.ttest_1samp(x.reshape(10, 8).mean(0), 0).pvalue)


@each_pair
@each_side
def test_mann_whitney(a, b, side):
    test = {"method": "mann_whitney", "alternative": side}
    is_tied = len(np.unique([*a, *b])) < len(a) + len(b)
    method = stats.PermutationMethod(n_resamples=10**5) if is_tied else "auto"  # all there are
    expected = stats.mannwhitneyu(a, b, alternative=scipy_side(side), method=method).pvalue
    assert two_groups("median(a.x) - median(b.x)", a, b, test=test).p == close(expected)


def test_mann_whitney_on_few_tied_values_is_exact():
    assert two_groups(DIFFERENCE, [1] * 3, [2] * 3, test={"method": "mann_whitney"}).p == close(0.1)


def test_mann_whitney_on_one_value_throughout():
    assert two_groups(DIFFERENCE, [1] * 3, [1] * 4, test={"method": "mann_whitney"}).p == 1


@each_side
@pytest.mark.parametrize("name", ["plain", "ties", "zeros", "constant", "tiny"])
def test_permutation(name, side):
    x, y = SAMPLES[name], SAMPLES["zeros"][:5]
    test = {"method": "permutation", "alternative": side, "replicates": 999, "seed": 3}
    options = {"n_resamples": 999, "alternative": scipy_side(side)}
    one = stats.permutation_test([x], np.mean, permutation_type="samples", rng=3, **options)
    assert estimate("mean(x)", {"x": x}, test=test).p == close(one.pvalue)
    two = stats.permutation_test(
        [x, y], lambda a, b, axis: np.median(a, axis) - np.median(b, axis), rng=3, **options
    )
    assert two_groups("median(a.x) - median(b.x)", x, y, test=test).p == close(two.pvalue)


@pytest.mark.parametrize(("k", "n"), [(7, 20), (0, 10), (10, 10), (1, 1), (1, 2)])
@pytest.mark.parametrize(("ours", "theirs"), [("wilson", "wilson"), ("clopper_pearson", "beta")])
def test_proportion_intervals(k, n, ours, theirs):
    found = estimate("mean(x)", {"x": ones(k, n)}, interval={"method": ours, "level": 0.9})
    expected = proportion.proportion_confint(k, n, 0.1, theirs)
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("counts", [(30, 100, 18, 90), (0, 5, 3, 4), (1, 1, 0, 2)])
@each_side
def test_two_proportions(counts, side):
    methods = {"interval": {"method": "wilson"}, "test": {"method": "z", "alternative": side}}
    found = two_groups(DIFFERENCE, ones(*counts[:2]), ones(*counts[2:]), **methods)
    alternative = {"greater": "larger", "less": "smaller"}.get(side, "two-sided")
    assert found.p == close(
        proportion.proportions_ztest(counts[::2], counts[1::2], None, alternative)[1]
    )
    expected = proportion.confint_proportions_2indep(*counts, method="newcomb")
    assert (found.low, found.high) == close(expected)


def test_z_without_a_single_success_is_undefined():
    assert two_groups(DIFFERENCE, [0, 0], [0, 0, 0], test={"method": "z"}).p is None


@pytest.mark.parametrize(("gains", "losses"), [(9, 2), (3, 3), (0, 1), (40, 60)])
@pytest.mark.parametrize("exact", [True, False])
def test_mcnemar(gains, losses, exact):
    columns = {"a": [1] * gains + [0] * losses + [1, 0], "b": [0] * gains + [1] * losses + [1, 0]}
    expected = contingency_tables.mcnemar([[1, gains], [losses, 1]], exact, correction=False)
    found = estimate("mean(a - b)", columns, test={"method": "mcnemar", "exact": exact})
    assert found.p == close(expected.pvalue)
    greater = estimate("mean(a - b)", columns, test={"method": "mcnemar", "alternative": "greater"})
    assert greater.p == close(stats.binomtest(gains, gains + losses, alternative="greater").pvalue)


@given(st.lists(st.floats(0, 1) | st.sampled_from([0, 0.01, 1]), min_size=1), st.integers(0, 3))
@pytest.mark.parametrize("method", ["holm", "bonferroni", "sidak", "bh"])
def test_adjustments(method, p, absent):
    with mock.patch("gc.collect"):  # statsmodels calls it for Holm, which is slow
        expected = multitest.multipletests(p + [1] * absent, method=method.replace("bh", "fdr_bh"))[
            1
        ]
    assert adjusted(method, p, len(p) + absent) == close(expected[: len(p)])
