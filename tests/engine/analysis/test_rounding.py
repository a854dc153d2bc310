"""No variation, no inference, and what is equal but for rounding is equal. Synthetic data."""

import numpy as np
import pytest
from asking import ask, estimate, two_groups
from hypothesis import given, settings
from hypothesis import strategies as st
from prereg.spec.expressions.evaluator import truth_of
from pytest import approx
from scipy import stats

T, BOOTSTRAP = {"method": "t"}, {"method": "bootstrap", "replicates": 200}
each_interval = pytest.mark.parametrize("interval", [T, BOOTSTRAP], ids=["t", "bootstrap"])
A = np.array([0.3, 0.2, 0.7, 1.1, 100.3, 0.9])
NOISY = {"a": A, "b": np.round(A - 0.1, 1), "y": np.arange(6.0)}  # a - b is 0.1 throughout


def paired(value, a, b, **question):
    columns = {"id": [*range(len(a))] * 2, "g": ["a"] * len(a) + ["b"] * len(b), "x": [*a, *b]}
    arms = {"a": {"g": "a"}, "b": {"g": "b"}}
    return estimate(value, columns, arms=arms, units=["id"], **question)


@each_interval
def test_constant_groups_give_no_interval_and_no_p(interval):
    for a, b in (([1] * 3, [2] * 3), ([1] * 8, [1] * 8), ([0.3, 0.1 + 0.2, 0.3], [0.1] * 3)):
        found = two_groups("mean(a.x) - mean(b.x)", a, b, interval=interval, test=T)
        assert (found.low, found.high, found.p) == (None, None, None)
        assert "do not vary" in found.reason


@each_interval
@pytest.mark.parametrize("value", ["mean(a - b)", "mean(a) - mean(b)", "mean(1000 * (a - b) / 3)"])
def test_rounding_noise_is_no_spread(interval, value):
    assert np.ptp(NOISY["a"] - NOISY["b"]) > 0
    found = estimate(value, NOISY, interval=interval, test=T)
    assert found.value > 0 and (found.low, found.p) == (None, None)


@pytest.mark.parametrize(
    "value",
    [
        "cohen_d(a - b)",
        "hedges_g(a - b, 2 * (a - b))",
        "pearson(a - b, y)",
        "spearman(y, a - b)",
        "mean(a - b) / sd(a - b)",
        "mean(y / (a - b - 0.1))",
        "1 / (mean(a) - mean(b) - 0.1)",
        "pearson(mean(a - b, per=y), mean(a, per=y))",
    ],
)
def test_rounding_noise_gives_no_effect_size_or_correlation(value):
    assert estimate(value, NOISY).value is None


@pytest.mark.parametrize("method", ["wilcoxon", "permutation"])
def test_rounding_noise_has_no_sign(method):
    found = paired("mean(a.x - b.x)", [0.1 + 0.2] * 9, [0.3] * 9, test={"method": method})
    assert (found.value, found.p) == (0, 1)


def test_ranks_tie_values_that_differ_by_rounding_alone():
    columns = {"a": [0.3, 0.2, 0.5, 0.9], "b": [0.2, 0.1, 0.2, 0.2], "y": [2, 1, 3, 4]}
    expected = stats.spearmanr([1, 1, 3, 7], columns["y"]).statistic
    assert estimate("spearman(a - b, y)", columns).value == approx(expected)
    (stratum,) = ask({"tables": {"t": {"r": "rank(a - b)"}}}, columns).strata
    assert [row["r"] for row in stratum.tables["t"]] == [3, 4, 2, 1]


def test_a_threshold_is_met_by_what_equals_it_but_for_rounding():
    assert estimate("sum(a - b >= 0.1)", NOISY).value == 6
    assert estimate("sum(a - b > 0.1)", NOISY).value == 0
    assert truth_of("value >= 0.8", {"value": 0.1 + 0.7}) and not truth_of(
        "x > 0.3", {"x": 0.1 + 0.2}
    )
    assert truth_of("p > 0", {"p": 1e-300}) and truth_of("a > b", {"a": 10**15 + 1, "b": 10**15})


def test_an_end_that_is_zero_but_for_rounding_is_zero():
    found = paired("mean(a.x - b.x)", [0.1 + 0.2] * 7 + [0.9], [0.3] * 8, interval=BOOTSTRAP)
    assert found.low == 0 < found.high


def test_dense_values_far_from_zero_are_not_chained_into_one():
    x = 1e9 + np.arange(2000) * 5e-5
    assert estimate("sd(x)", {"x": x}).value == approx(x.std(ddof=1))


@pytest.mark.parametrize("size", [1e-170, 1e170])
def test_tiny_and_huge_values_keep_their_spread(size):
    x, y = np.array([1.0, -2, 3, -1, 2]), np.array([2.0, 1, 4, 0, 2])
    columns = {"x": x * size, "y": y * size}
    assert estimate("mean(x)", columns, test=T).p == approx(stats.ttest_1samp(x, 0).pvalue)
    assert estimate("sd(x)", columns).value / size == approx(x.std(ddof=1))
    assert estimate("pearson(x, y)", columns).value == approx(stats.pearsonr(x, y).statistic)
    d = stats.ttest_ind(x, y).statistic * np.sqrt(2 / 5)
    assert estimate("cohen_d(x, y)", columns).value == approx(d)


@each_interval
@pytest.mark.parametrize(
    ("x", "end"),
    [
        ([0.61, 0.72, 0.61, 0.58, 0.9], 0),
        ([412, 388, 412, 530, 461], 0),
        ([0.61, 0.72], 0),
        ([1, 0], None),
        ([1, 0, 1, 1, 0, 1], None),
        ([0.25, 0.75, 0.75, 0.25], None),
        ([1, 5, 3, 3, 4, 2], None),
        ([0.7] * 5, None),
    ],
)
def test_only_a_continuous_measure_agrees_by_construction(interval, x, end):
    found = paired("mean(a.x - b.x)", x, x, interval=interval, test=T)
    assert (found.low, found.high, found.p) == (end, end, None)


def test_an_estimate_that_reads_no_data_gets_no_interval():
    question = {"estimates": {"m": "mean(y)", "fixed": "2 * m.value"}, "interval": BOOTSTRAP}
    found = ask(question, NOISY).strata[0].estimates
    assert found["m"].low < 2.5 and (found["fixed"].value, found["fixed"].low) == (5, None)


RULE = {
    "cases": [
        {"verdict": "up", "when": "low > 0 and p < 0.05"},
        {"verdict": "down", "when": "high < 0"},
        {"verdict": "open"},
    ]
}
counts = st.lists(st.integers(0, 3), min_size=6, max_size=6) | st.integers(0, 3).map(
    lambda k: [k] * 6
)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    counts, counts, st.sampled_from([0, 0.1, -273.15, 1e5 / 3]), st.sampled_from([0.1, 1 / 3, 7e4])
)
@pytest.mark.parametrize(
    ("value", "units", "interval", "test"),
    [
        ("mean(a.x - b.x)", ["id"], T, "t"),
        ("mean(a.x - b.x)", ["id"], BOOTSTRAP, "wilcoxon"),
        ("median(a.x - b.x)", ["id"], BOOTSTRAP, "permutation"),
        ("mean(a.x) - mean(b.x)", [], T, "permutation"),
        ("median(a.x) - median(b.x)", [], BOOTSTRAP, "mann_whitney"),
    ],
)
def test_shifting_or_scaling_changes_no_verdict(value, units, interval, test, a, b, shift, scale):
    def answer(x):
        question = {"arms": {"a": {"g": "a"}, "b": {"g": "b"}}, "units": units, "rule": "r"}
        question |= {"estimates": {"e": value}, "interval": interval, "test": {"method": test}}
        columns = {"id": [*range(6)] * 2, "g": [*"aaaaaabbbbbb"], "x": x}
        return ask(question, columns, rules={"r": RULE}).strata[0].estimates["e"]

    x = np.array([*a, *(np.array(b) + (a == b))], float)  # equal arms are tested above
    plain, moved = answer(x), answer((x + shift) * scale)
    assert moved.verdict == plain.verdict
    assert (moved.p, moved.low and moved.low / scale) == approx((plain.p, plain.low), abs=1e-7)


def test_an_arm_holds_the_rows_that_match_but_for_rounding():
    columns = {"dose": [0.3, 0.1 * 3, 0.31], "x": [1, 2, 4]}
    assert estimate("sum(a.x)", columns, arms={"a": {"dose": 0.3}}).value == 3


def test_an_own_function_sees_equal_values_as_equal(tmp_path):
    (tmp_path / "own.py").write_text("def levels(x, word): return len({*x, word})")
    functions = {"levels": "own.py:levels"}
    assert estimate("levels(a - b, 'w')", NOISY, code=tmp_path, functions=functions).value == 2


def test_an_interval_that_the_plan_withholds_has_that_reason_alone():
    found = estimate("mean(x)", {"x": [1.0] * 5}, interval=BOOTSTRAP | {"when": "n > 9"})
    assert found.reason == "No interval is given unless n > 9."
