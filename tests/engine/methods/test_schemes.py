"""Strata, blocks, BCa and shuffles beside SciPy, or beside plain loops. The data are synthetic."""

from itertools import permutations, product

import numpy as np
import pytest
from asking import estimate, two_groups
from scipy import stats

rng = np.random.default_rng(8)
X, Y = rng.exponential(size=(2, 40))
BOOTSTRAP = {"method": "bootstrap", "replicates": 400, "seed": 7}
SHUFFLE = {"method": "permutation", "replicates": 40_000}
ARMS = {"a": {"g": "a"}, "b": {"g": "b"}}


def ends(found):
    return pytest.approx((found.low, found.high), rel=1e-9)


def near(p):
    return pytest.approx(p, abs=4 * np.sqrt(p / 20_000))


def exact_p(seen, every):
    every = np.array(every)
    return min(1, 2 * min((every <= seen + 1e-12).mean(), (every >= seen - 1e-12).mean()))


@pytest.mark.parametrize(
    ("value", "statistic"),
    [
        ("sd(x) / mean(y)", lambda x, y: x.std(ddof=1) / y.mean()),
        ("median(x)", lambda x, y: np.median(x)),
    ],
)
def test_bca(value, statistic):
    found = estimate(value, {"x": X, "y": Y}, interval=BOOTSTRAP | {"kind": "bca"})
    expected = stats.bootstrap((X, Y), statistic, paired=True, n_resamples=400, rng=7)
    assert tuple(expected.confidence_interval) == ends(found)


def test_bca_of_clusters_is_that_of_their_means():
    columns = {"x": np.repeat(X, 2) + np.tile([-1, 1], 40), "id": np.repeat(np.arange(40), 2)}
    found = estimate("mean(x)", columns, interval=BOOTSTRAP | {"kind": "bca", "cluster": "id"})
    assert tuple(stats.bootstrap([X], np.mean, n_resamples=400, rng=7).confidence_interval) == ends(
        found
    )


def test_bca_of_independent_arms():
    class Drawn:
        a, b = (
            x[np.random.default_rng([7, k]).integers(0, len(x), (400, len(x)))]
            for k, x in ((1, X), (2, Y[:15]))
        )
        bootstrap_distribution = a.mean(1) / b.mean(1)

    found = two_groups("mean(a.x) / mean(b.x)", X, Y[:15], interval=BOOTSTRAP | {"kind": "bca"})
    expected = stats.bootstrap(
        (X, Y[:15]), lambda a, b: a.mean() / b.mean(), n_resamples=0, bootstrap_result=Drawn
    )
    assert tuple(expected.confidence_interval) == ends(found)


@pytest.mark.parametrize("cluster", [None, "id"])
def test_strata_keep_their_sizes(cluster):
    columns = {"x": X, "site": np.arange(40) // 2 % 3, "id": np.arange(40) // 2}
    interval = BOOTSTRAP | {"within": ["site"], "cluster": cluster, "replicates": 20_000}
    assert estimate("mean(site)", columns, interval=interval).se is None
    items, sites = (
        (X.reshape(-1, 2).mean(1), np.arange(20) % 3) if cluster else (X, columns["site"])
    )
    variance = sum(items[sites == s].var() * (sites == s).sum() for s in range(3)) / len(items) ** 2
    found = estimate("mean(x + 100 * site)", columns, interval=interval)
    assert found.se == pytest.approx(np.sqrt(variance), rel=0.02)


def test_blocks_follow_their_order_and_not_the_rows():
    rows = rng.permutation(40)
    columns = {"x": X[rows], "day": [f"d{i}" for i in rows]}
    found = estimate("mean(x)", columns, interval=BOOTSTRAP | {"block": 6, "order": "day"})
    starts = np.random.default_rng(7).integers(0, 40, (400, 7))
    means = [np.concatenate([np.roll(X, -s)[:6] for s in each])[:40].mean() for each in starts]
    assert tuple(np.percentile(means, [2.5, 97.5])) == ends(found)
    short = estimate("mean(x)", columns, interval=BOOTSTRAP | {"block": 21, "order": "day"})
    assert short.low is None and "fewer than two blocks" in short.reason


def test_a_column_within_strata():
    x, y = X[:7], Y[:7] + X[:7]
    orders = product(permutations(range(4)), permutations(range(4, 7)))
    every = [np.corrcoef(x[[*a, *b]], y)[0, 1] for a, b in orders]
    test = SHUFFLE | {"shuffle": "x", "within": ["site"]}
    found = estimate("pearson(x, y)", {"x": x, "y": y, "site": list("aaaabbb")}, test=test)
    assert found.p == near(exact_p(every[0], every))


def test_a_column_of_whole_people():
    x, y = X[:6], np.repeat(X[:6], 3) + Y[:18]
    every = [np.corrcoef(np.repeat(each, 3), y)[0, 1] for each in permutations(x)]
    columns = {"x": np.repeat(x, 3), "y": y, "id": np.repeat(np.arange(6), 3)}
    found = estimate("pearson(x, y)", columns, test=SHUFFLE | {"shuffle": "x", "per": "id"})
    assert found.p == near(exact_p(every[0], every))


@pytest.mark.parametrize("shuffle", [None, "g", "x"])
def test_independent_arms(shuffle):
    a, b = X[:5] + 1, Y[:6]
    expected = stats.permutation_test((a, b), lambda a, b: a.mean() / b.mean())
    found = two_groups("mean(a.x) / mean(b.x)", a, b, test=SHUFFLE | {"shuffle": shuffle})
    assert found.p == near(expected.pvalue)


def test_paired_arms_are_swapped_within_units():
    a, b = X[:8] + 0.5, Y[:8]
    expected = stats.permutation_test(
        (a, b), lambda a, b: a.mean() / b.mean(), permutation_type="samples"
    )
    columns = {"x": [*a, *b], "g": list("a" * 8 + "b" * 8), "id": [*range(8)] * 2}
    found = estimate("mean(a.x) / mean(b.x)", columns, arms=ARMS, units=["id"], test=SHUFFLE)
    assert found.p == near(expected.pvalue)


def test_arms_within_strata_ignore_a_confounder():
    columns = {"g": list("aaaab" + "abbbb"), "site": [0] * 5 + [1] * 5, "x": [9] * 5 + [1] * 5}
    found = estimate("mean(a.x) - mean(b.x)", columns, arms=ARMS, test=SHUFFLE | {"within": "site"})
    assert found.p == 1


def test_an_omnibus_statistic_has_one_tail():
    groups = X[:3] + 1, Y[:3], Y[3:5]
    expected = stats.permutation_test(
        groups, lambda *x, axis: stats.kruskal(*x, axis=axis)[0], alternative="greater"
    )
    columns = {"x": np.concatenate(groups), "g": list("aaabbbcc")}
    test = SHUFFLE | {"shuffle": "g", "replicates": 20_000}
    assert estimate("kruskal(g, x)", columns, test=test).p == near(expected.pvalue)


def test_the_column_of_one_paired_arm():
    a, b = X[:6], X[:6] + Y[:6]
    every = [np.corrcoef(each, b)[0, 1] for each in permutations(a)]
    columns = {"x": [*a, *b], "g": list("a" * 6 + "b" * 6), "id": [*range(6)] * 2}
    test = SHUFFLE | {"shuffle": "a.x"}
    found = estimate("pearson(a.x, b.x)", columns, arms=ARMS, units=["id"], test=test)
    assert found.p == near(exact_p(every[0], every))


@pytest.mark.parametrize("paired", [False, True])
def test_a_crossed_design_holds_its_other_factor(paired):
    """All of the variation goes with `h`, so no shuffle of `g` inside it changes anything."""
    cells = list(product("ab", "uv"))
    arms = {g + h: {"g": g, "h": h} for g, h in cells}
    rows = [{"g": g, "h": h, "id": i, "x": 1 + 9 * (h == "u")} for g, h in cells for i in range(4)]
    value = "mean(au.x) + mean(bu.x) - mean(av.x) - mean(bv.x)"
    question = {"arms": arms, "units": ["id"] if paired else []}
    p = {k: estimate(value, rows, test=SHUFFLE | {"shuffle": k}, **question).p for k in "gh"}
    assert p["g"] == 1 and p["h"] == near(2 / 2**8 if paired else 2 / 70**2)
