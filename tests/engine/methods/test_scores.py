"""Scores, agreement and null values beside SciPy, scikit-learn or a direct calculation."""

import numpy as np
import pytest
from asking import estimate, two_groups
from prereg.spec.errors import BadInput
from scipy import optimize, stats
from sklearn import calibration, metrics

rng = np.random.default_rng(3)
LABEL = rng.integers(0, 2, 90)
SCORE = (rng.uniform(0, 0.7, 90) + 0.3 * LABEL).round(2)
FIRST = rng.choice([1, 2, 3, 7], 90)
SECOND = np.where(rng.random(90) < 0.6, FIRST, rng.choice([2, 3, 5], 90))
WORDS = np.array(list("-abc-d-e"))
DATA = {
    "label": LABEL,
    "s": SCORE,
    "u": FIRST,
    "v": SECOND,
    "uw": WORDS[FIRST],
    "vw": WORDS[SECOND],
}


def ece(d, bins):
    s, label = np.array(d["s"]), np.array(d["label"])
    hits, chances = calibration.calibration_curve(label, s, n_bins=bins)
    sizes = np.bincount(np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], s))
    return np.average(abs(hits - chances), weights=sizes[sizes > 0])


def cronbach(d):
    covariances = np.cov([d["u"], d["v"], d["s"]])
    return 1.5 * (1 - np.trace(covariances) / covariances.sum())


def concordance(d):
    s, time, died = d["s"], d["u"], d["label"]
    outlives = (time[:, None] < time) | ((time[:, None] == time) & (died == 0))
    return (np.sign(s[:, None] - s)[outlives & (died[:, None] == 1)].mean() + 1) / 2


def log_rank(d):
    from statsmodels.duration.survfunc import survdiff

    return survdiff(d["s"], d["label"], d["uw"])[0]


STATISTICS = {
    "auc(s, label)": lambda d: metrics.roc_auc_score(d["label"], d["s"]),
    "kappa(u, v)": lambda d: metrics.cohen_kappa_score(d["u"], d["v"]),
    "kappa(uw, vw)": lambda d: metrics.cohen_kappa_score(d["uw"], d["vw"]),
    "kappa(u, v, 1)": lambda d: metrics.cohen_kappa_score(d["u"], d["v"], weights="linear"),
    "kappa(u, v, 2)": lambda d: metrics.cohen_kappa_score(d["u"], d["v"], weights="quadratic"),
    "ece(s, label)": lambda d: ece(d, 10),
    "ece(s, label, 4)": lambda d: ece(d, 4),
    "cronbach(u, v, s)": cronbach,
    "mode(s)": lambda d: np.bincount((100 * d["s"]).round().astype(int)).argmax() / 100,
    "kendall(s, u)": lambda d: stats.kendalltau(d["s"], d["u"])[0],
    "concordance(s, u, label)": concordance,
    "kruskal(uw, s)": lambda d: stats.kruskal(*(d["s"][d["u"] == u] for u in set(d["u"])))[0],
    "friedman(u, v, 4 * s)": lambda d: stats.friedmanchisquare(d["u"], d["v"], 4 * d["s"])[0],
    "chi_square(uw, v)": lambda d: stats.chi2_contingency(
        stats.contingency.crosstab(d["u"], d["v"])[1]
    )[0],
    "log_rank(uw, s, label)": log_rank,
}


@pytest.mark.parametrize("value", STATISTICS)
def test_on_the_data_and_on_replicates(value):
    found = estimate(value, DATA, interval={"method": "bootstrap", "replicates": 20})
    picks = np.random.default_rng(0).integers(0, 90, (20, 90))
    replicates = [STATISTICS[value]({k: v[each] for k, v in DATA.items()}) for each in picks]
    expected = STATISTICS[value](DATA), *np.percentile(replicates, [2.5, 97.5])
    assert (found.value, found.low, found.high) == pytest.approx(expected, rel=1e-9)
    assert found.se == pytest.approx(np.std(replicates, ddof=1))


@pytest.mark.parametrize("value", STATISTICS)
def test_a_blank_is_never_dropped(value):
    found = estimate(value, {name: [None, *each.tolist()[1:]] for name, each in DATA.items()})
    assert (found.value, found.p) == (None, None) and "missing for 1 of 90" in found.reason


@pytest.mark.parametrize(
    "value",
    [
        *("auc(x, one)", "kappa(one, one)", "kendall(x, one)", "concordance(x, x, one - 1)"),
        *("kruskal(one, x)", "kruskal(g, one)", "chi_square(g, one)", "friedman(x, x, x)"),
        *("log_rank(one, x, one)", "log_rank(g, x, one - 1)", "cronbach(x, 1 - x)"),
        "friedman(x + 0.3 - 0.2, x + 0.2 - 0.1)",
    ],
)
def test_nothing_to_compare_gives_no_number(value):
    found = estimate(value, {"x": [0.1, 0.2, 0.4, 0.7], "one": [1] * 4, "g": list("abab")})
    assert (found.value, found.p) == (None, None) and "undefined" in found.reason


@pytest.mark.parametrize(
    ("value", "interval", "test"),
    [
        ("pearson(x, 3 * x)", "fisher_z", {"method": "t"}),
        ("auc(x, x > 0.3)", "delong", {"method": "delong", "against": 0.5}),
        ("auc(x, y) - auc(2 * x, y)", "delong", {"method": "delong"}),
    ],
)
def test_no_variation_gives_no_inference(value, interval, test):
    columns = {"x": [0.1, 0.2, 0.4, 0.7, 0.9], "y": [0, 1, 0, 1, 1]}
    found = estimate(value, columns, interval={"method": interval}, test=test)
    assert found.value is not None and found.reason and (found.low, found.p) == (None, None)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("auc(label, s)", "`s` to be 0 or 1"),
        ("ece(u, label)", "between 0 and 1"),
        ("kruskal(s, u)", "groups for 90 units"),
        ("kappa(u, vw)", "is text"),
    ],
)
def test_swapped_arguments_are_refused(value, message):
    with pytest.raises(BadInput, match=message):
        estimate(value, DATA)


def test_corrected_t():
    settings = {"method": "corrected_t", "test_share": 0.1}
    found = estimate("mean(s)", DATA, interval=settings, test=settings | {"against": 0.4})
    error = np.sqrt(SCORE.var(ddof=1) * (1 / 90 + 1 / 9))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 89, SCORE.mean(), error))
    assert found.p == pytest.approx(2 * stats.t.sf(abs(SCORE.mean() - 0.4) / error, 89))


def test_a_correlation_against_another_value():
    """Each test's p is 0.05 at the end of its own interval; SciPy has Fisher's."""
    low = stats.pearsonr(FIRST, SECOND).confidence_interval().low
    z, t = (
        estimate("pearson(u, v)", DATA, test={"method": m, "against": low})
        for m in ("fisher_z", "t")
    )
    assert z.p == pytest.approx(0.05) and t.p == pytest.approx(0.05, abs=0.001)


def likeliest(loss, low, high):
    return optimize.minimize_scalar(loss, bounds=(low, high), options={"xatol": 1e-12}).x


@pytest.mark.parametrize(("k", "m"), [(30, 28), (40, 35), (0, 3)])
def test_two_proportions_against_a_margin(k, m):
    q = likeliest(lambda q: -stats.binom.logpmf([k, m], [40, 35], [q - 0.1, q]).sum(), 0.1, 1)
    z = (k / 40 - m / 35 + 0.1) / np.sqrt((q - 0.1) * (1.1 - q) / 40 + q * (1 - q) / 35)
    test = {"method": "z", "against": -0.1, "alternative": "greater"}
    found = two_groups("mean(a.x) - mean(b.x)", np.arange(40) < k, np.arange(35) < m, test=test)
    assert (found.statistic, found.p) == pytest.approx((z, stats.norm.sf(z)), rel=1e-5)


def test_paired_proportions_against_a_margin():
    counts = [9, 5, 46]
    q = likeliest(
        lambda q: -stats.multinomial.logpmf(counts, 60, [q - 0.1, q, 1.1 - 2 * q]), 0.1, 0.55
    )
    test = {"method": "mcnemar", "against": -0.1, "exact": False}
    found = estimate("mean(x)", {"x": np.repeat([1, -1, 0], counts)}, test=test)
    assert found.statistic == pytest.approx((4 + 6) / np.sqrt(60 * (2 * q - 0.1 - 0.01)), rel=1e-6)


def test_signs_are_flipped_around_the_null_value():
    found = estimate("mean(x)", {"x": SCORE[:9]}, test={"method": "permutation", "against": 0.3})
    expected = stats.permutation_test(
        [(100 * SCORE[:9] - 30).round()], np.mean, permutation_type="samples"
    )
    assert found.p == pytest.approx(expected.pvalue)


def test_leaving_groups_out():
    means = [SCORE[u != FIRST].mean() for u in set(FIRST)]
    assert estimate("lowest_without(mean(s), uw)", DATA).value == pytest.approx(min(means))
    assert estimate("highest_without(sum(s) / n, uw)", DATA).value == pytest.approx(max(means))
    estimates = {"gain": "mean(a.s) - mean(b.s)", "e": "lowest_without(gain, u)"}
    arms = {"a": {"label": 1}, "b": {"label": 0}}
    gains = [
        np.subtract(*(SCORE[(u != FIRST) & (k == LABEL)].mean() for k in (1, 0)))
        for u in set(FIRST)
    ]
    assert estimate("", DATA, estimates=estimates, arms=arms).value == pytest.approx(min(gains))
    assert estimate("lowest_without(auc(s, label), label)", DATA).value is None
