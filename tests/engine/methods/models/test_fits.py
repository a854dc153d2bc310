"""Fits that must give no verdict, fallbacks, and refits. The data are synthetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from asking import SIGN, ask, estimate
from mixedlm.estimation.laplace import GLMMOptimizer
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel

RNG = np.random.default_rng(5)
N = 60
X, NOISE = RNG.normal(size=(2, N))
G = np.arange(N) // 5
ROWS = {
    "x": X,
    "a": ["u", "v"] * (N // 2),
    "g": G,
    "y": X / 2 + NOISE + RNG.normal(size=12)[G],
    "flat": NOISE - NOISE.reshape(-1, 5).mean(1)[G],
    "b": (X + 2 * NOISE > 0) * 1,
    "k": RNG.poisson(np.exp(X / 3 + 1)),
    "t": RNG.exponential(size=N),
    "twice": 2 * X,
    "sign": (X > 0) * 1,
    "falling": np.exp(-X),
    "thirds": np.digitize(X, [-0.5, 0.5]),
    "only_v": np.arange(N) % 2 * (NOISE > 0),
    "one": np.ones(N),
    "id": np.arange(N),
    "alone": (np.arange(N) == 0) * 1,
    "of_g": RNG.normal(size=12)[G],
    "wild": np.where(X.max() == X, 99_999, X),
    "holed": [None, *X[1:]],
    "site": ["first", *["big"] * 29, *["large"] * 30],
}


def fitted(method, formula, value="coef(m, 'x')", **keys):
    question = {
        "models": {"m": {"method": method, "formula": formula} | keys},
        "estimates": {"e": value},
        "test": {"method": "wald"},
        "rule": "sign",
    }
    (stratum,) = ask(question, ROWS, rules={"sign": SIGN}).strata
    return stratum.estimates["e"], stratum.models["m"]


@pytest.mark.parametrize(
    ("method", "formula", "keys", "cause"),
    [
        ("linear", "y ~ x + holed", {}, "holed is missing for 1 of 60"),
        ("linear", "y ~ x + twice", {}, "'twice' is aliased"),
        ("linear", "y ~ x + one", {}, "'one' is aliased"),
        ("linear", "y ~ x + a * site", {}, "'a:site' is aliased"),
        ("linear", "twice ~ x", {}, "fits every row exactly"),
        ("linear", "one ~ x", {}, "fits every row exactly"),
        ("linear", "y ~ x + alone", {"errors": "hc3"}, "HC3 is not defined"),
        ("linear", "y ~ x", {"errors": "cluster", "cluster": "one"}, "two clusters"),
        ("linear", "y ~ x", {"errors": "hac", "lags": 2, "order": "g"}, "not one series"),
        ("linear", "y ~ x + (1 | id)", {}, "as many random effects"),
        ("linear", "y ~ x + (1 | one)", {}, "only one group"),
        ("linear", "y ~ x + a + (1 | a)", {}, "aliased with the fixed"),
        ("linear", "of_g ~ x + (1 | g)", {}, "has no fit"),
        ("linear", "y ~ x + a", {"levels": {"a": ["u", "v", "w"]}}, "'a' is never 'w'"),
        ("logistic", "sign ~ x", {}, "separation"),
        ("logistic", "one ~ x", {}, "separation"),
        ("logistic", "k ~ x", {}, "only 0 and 1"),
        ("poisson", "t ~ x", {}, "whole numbers"),
        ("ordinal", "thirds ~ x", {}, "separation"),
        ("ordinal", "one ~ x", {}, "does not vary"),
        ("cox", "falling ~ x", {"event": "one"}, "separation"),
        ("cox", "t ~ x + of_g", {"event": "one", "within": "g"}, "'of_g' is aliased"),
        ("cox", "t ~ x + a", {"event": "one", "within": "a"}, "'a' is aliased"),
        ("logistic", "sign ~ x + wild", {}, "separation"),
        ("meta", "y ~ x", {"se": "sign"}, "above 0"),
    ],
)
def test_a_failed_fit_gives_no_verdict(method, formula, keys, cause):
    found, fit = fitted(method, formula, **keys)
    assert (found.verdict, found.value, found.p, fit.formula) == ("not_computed", None, None, None)
    assert cause in found.reason


@pytest.mark.parametrize(
    ("method", "formula", "keys", "coefficient"),
    [
        ("logistic", "only_v ~ x + a", {}, "a[v]"),
        ("logistic", "b ~ x + alone", {}, "alone"),
        ("logistic", "only_v ~ x + a + (1 | g)", {}, "a[v]"),
        ("poisson", "only_v ~ x + a", {}, "a[v]"),
        ("ordinal", "only_v ~ x + a", {}, "a[v]"),
        ("cox", "t ~ x + a", {"event": "only_v"}, "a[v]"),
    ],
)
def test_only_the_separated_term_has_no_verdict(method, formula, keys, coefficient):
    found, fit = fitted(method, formula, f"coef(m, '{coefficient}')", **keys)
    assert (found.verdict, found.value, found.p) == ("not_computed", None, None)
    assert f"separation by '{coefficient.removesuffix('[v]')}':" in found.reason
    assert coefficient not in fit.coefficients
    assert fitted(method, formula, **keys)[0].p is not None


@pytest.mark.parametrize(("method", "outcome"), [("logistic", "b"), ("ordinal", "grade")])
def test_one_row_far_out_is_no_separation(method, outcome):
    """Its outcome is certain at any positive slope, so the fit is that of the other rows."""
    rows = {"wild": ROWS["wild"], "b": ROWS["b"], "grade": np.digitize(X + NOISE, [-1, 0.5])}
    table = pd.DataFrame(rows).query("wild < 100")
    theirs = OrderedModel(table[outcome], table[["wild"]], distr="logit")
    theirs = theirs.fit(method="newton", disp=False)
    models = {"m": {"method": method, "formula": f"{outcome} ~ wild"}}
    found = estimate("coef(m, 'wild')", rows, models=models, interval={"method": "wald"})
    expected = theirs.params["wild"], theirs.bse["wild"]
    assert (found.value, found.se) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("far", [999, 9_999, 99_998, 314_159, 999_999])
@pytest.mark.parametrize(("method", "outcome"), [("logistic", "b"), ("poisson", "k")])
def test_a_row_far_out_is_fitted_however_the_sums_round(method, outcome, far):
    """Each order of the rows rounds otherwise, as another machine would."""
    table = pd.DataFrame({"x": X, outcome: ROWS[outcome]})
    theirs = {"logistic": smf.logit, "poisson": smf.poisson}[method](f"{outcome} ~ x", table)
    theirs = theirs.fit(disp=False)
    table.loc[N] = -far, 0
    models = {"m": {"method": method, "formula": f"{outcome} ~ x"}}
    for seed in range(5):
        rows = table.sample(frac=1, random_state=seed).to_dict("list")
        found = estimate("coef(m, 'x')", rows, models=models, interval={"method": "wald"})
        expected = theirs.params["x"], theirs.bse["x"]
        assert (found.value, found.se) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "outcome", "keys"),
    [("logistic", "sign", {}), ("ordinal", "thirds", {}), ("cox", "falling", {"event": "one"})],
)
def test_nor_does_it_hide_one(method, outcome, keys):
    found, _ = fitted(method, f"{outcome} ~ wild", "coef(m, 'wild')", **keys)
    assert (found.verdict, found.value) == ("not_computed", None)


def test_one_cluster_for_each_arm_gives_no_p():
    found, _ = fitted("linear", "y ~ a", "coef(m, 'a[v]')", errors="cluster", cluster="a")
    assert found.p is None
    assert "standard error is zero" in found.reason


def test_fallbacks_are_tried_in_order():
    fallback = ["flat ~ x + (1 | g)", "flat ~ x + a", "flat ~ x"]
    found, fit = fitted("linear", "flat ~ x + twice", fallback=fallback)
    assert (fit.formula, found.flags) == ("flat ~ x + a", ["fallback"])
    assert ["singular" in each.reason for each in fit.passed_over] == [False, True]
    assert found.p == pytest.approx(smf.ols(fit.formula, pd.DataFrame(ROWS)).fit().pvalues["x"])


def test_a_blank_is_no_reason_for_a_fallback():
    found, _ = fitted("linear", "y ~ x + holed", fallback=["y ~ x"])
    assert found.verdict == "not_computed"


@pytest.mark.parametrize("formula", ["y ~ x + a", "y ~ x + (1 + x | g)"])
def test_units_of_a_column_do_not_matter(formula):
    def p_of(rows):
        models = {"m": {"method": "linear", "formula": formula}}
        return estimate("coef(m, 'x')", rows, models=models, test={"method": "wald"}).p

    moved = ROWS | {"x": 1e8 + 1e5 * X, "y": ROWS["y"] * 1e-9}
    assert p_of(moved) == pytest.approx(p_of(ROWS), rel=1e-4)


def test_a_ratio_is_tested_against_one_or_the_given_ratio():
    expected = smf.logit("b ~ x", pd.DataFrame(ROWS)).fit(disp=False)
    for against, null in ((None, 0), (1, 0), (1.5, np.log(1.5))):
        found = estimate(
            "exp(2 * coef(m, 'x'))",
            ROWS,
            models={"m": {"method": "logistic", "formula": "b ~ x"}},
            test={"method": "wald", "against": against},
        )
        assert found.p == pytest.approx(expected.t_test(([0, 2], null)).pvalue)


def test_a_stratum_does_not_take_another_reference():
    rows = ROWS | {"half": np.arange(N) // 30, "arm": [*"abc" * 10, *"bc" * 15]}
    models = {"m": {"method": "linear", "formula": "y ~ arm"}}
    question = {"by": ["half"], "models": models, "estimates": {"e": "coef(m, 'arm[c]')"}}
    first, second = (each.estimates["e"] for each in ask(question, rows).strata)
    assert first.value is not None
    assert (second.value, "reference level" in second.reason) == (None, True)


@pytest.mark.parametrize(
    ("method", "formula", "library"),
    [
        ("linear", "y ~ x + site", smf.ols),  # a third of the replicates lack one site
        ("logistic", "b ~ x + a", smf.logit),
        ("poisson", "k ~ x + a", smf.poisson),
    ],
)
def test_bootstrap_refits_each_replicate(method, formula, library):
    table, draws = pd.DataFrame(ROWS), np.random.default_rng(0).integers(0, N, (40, N))
    slopes = [library(formula, table.iloc[rows]).fit(disp=False).params["x"] for rows in draws]
    models = {"m": {"method": method, "formula": formula}}
    interval = {"method": "bootstrap", "replicates": 40}
    found = estimate("coef(m, 'x')", ROWS, models=models, interval=interval)
    assert [found.low, found.high] == pytest.approx(np.quantile(slopes, [0.025, 0.975]))
    assert found.lost == 0


def test_a_replicate_without_the_level_is_lost():
    draws = np.random.default_rng(0).integers(0, N, (40, N))
    models = {"m": {"method": "linear", "formula": "y ~ site"}}
    interval = {"method": "bootstrap", "replicates": 40}
    found = estimate("coef(m, 'site[first]')", ROWS, models=models, interval=interval)
    assert found.lost == np.mean(draws.min(1) > 0) > 0


def test_a_cluster_that_is_drawn_twice_counts_as_two():
    table, slopes = pd.DataFrame(ROWS), []
    for picks in np.random.default_rng(0).integers(0, 12, (5, 12)):
        rows = pd.concat(table[table.g == g].assign(g=at) for at, g in enumerate(picks))
        slopes.append(smf.mixedlm("y ~ x", rows, groups="g").fit().params["x"])
    models = {"m": {"method": "linear", "formula": "y ~ x + (1 | g)"}}
    interval = {"method": "bootstrap", "replicates": 5, "cluster": "g"}
    found = estimate("coef(m, 'x')", ROWS, models=models, interval=interval)
    assert [found.low, found.high] == pytest.approx(np.quantile(slopes, [0.025, 0.975]), rel=1e-4)


@pytest.mark.parametrize("within", ["g", "part_of_g", "a"])
def test_so_does_each_stratum_of_a_cox_model_that_lies_inside_it(within):
    rows, slopes = ROWS | {"part_of_g": 2 * G + np.arange(N) % 2}, []
    table = pd.DataFrame(rows)
    for picks in np.random.default_rng(0).integers(0, 12, (20, 12)):
        drawn = pd.concat(table[table.g == g].assign(pick=at) for at, g in enumerate(picks))
        strata = drawn.groupby(within if within == "a" else ["pick", within]).ngroup()
        slopes.append(PHReg(drawn.t, drawn[["x"]], strata=strata, ties="efron").fit().params[0])
    models = {"m": {"method": "cox", "formula": "t ~ x", "event": "one", "within": within}}
    interval = {"method": "bootstrap", "replicates": 20, "cluster": "g"}
    found = estimate("coef(m, 'x')", rows, models=models, interval=interval)
    assert [found.low, found.high] == pytest.approx(np.quantile(slopes, [0.025, 0.975]), rel=1e-6)


def shuffled_p(formula, value, column, **keys):
    test = {"method": "permutation", "shuffle": column, "replicates": 4000} | keys
    return estimate(value, ROWS, models={"m": {"method": "linear"} | formula}, test=test).p


def test_permutation_refits_and_agrees_with_t():
    expected = smf.ols("flat ~ x + a", pd.DataFrame(ROWS)).fit().pvalues["x"]
    found = shuffled_p({"formula": "flat ~ x + a"}, "coef(m, 'x')", "x")
    assert found == pytest.approx(expected, abs=0.04)


def test_an_f_is_extreme_only_when_large():
    expected = smf.ols("flat ~ a", pd.DataFrame(ROWS)).fit().f_pvalue
    found = shuffled_p({"formula": "flat ~ a"}, "anova(m, 'a')", "a", replicates=300)
    assert found == pytest.approx(expected, abs=0.1)


def test_what_is_given_to_whole_clusters_is_shuffled_so():
    means = pd.DataFrame(ROWS).groupby("g")[["y", "of_g"]].mean()
    model = {"formula": "y ~ of_g", "errors": "cluster", "cluster": "g"}
    expected = stats.pearsonr(means.y, means.of_g, method=stats.PermutationMethod(rng=0)).pvalue
    assert shuffled_p(model, "coef(m, 'of_g')", "of_g") == pytest.approx(expected, abs=0.04)


def test_a_laplace_fit_goes_on_where_the_optimiser_stops_short(monkeypatch):
    expected, _ = fitted("poisson", "k ~ x + (1 | id)")
    whole = GLMMOptimizer.optimize
    monkeypatch.setattr(GLMMOptimizer, "optimize", lambda self, **_: whole(self, maxiter=1))
    found, _ = fitted("poisson", "k ~ x + (1 | id)")
    assert (found.value, found.se) == pytest.approx((expected.value, expected.se), rel=1e-3)


@pytest.mark.parametrize("truth", ["up", "made", "copied"])
def test_a_type_iii_test_takes_true_and_false_for_categories(truth):
    rows = {"y": ROWS["y"], "a": ROWS["a"], "x": X, "up": X > 0}
    models = {"m": {"method": "linear", "formula": f"y ~ a * {truth}"}}
    question = {"models": models, "estimates": {"e": "anova(m, 'a')"}}
    samples = {"s": {"experiment": "E", "steps": [{"add": {"made": "x > 0", "copied": "up"}}]}}
    found = ask(question | {"sample": "s", "experiment": None}, rows, samples=samples).strata[0]
    fit = smf.ols("y ~ C(a, Sum) * C(up, Sum)", pd.DataFrame(rows)).fit()
    assert found.estimates["e"].p == pytest.approx(fit.pvalues["C(a, Sum)[S.u]"])


@pytest.mark.parametrize(("levels", "name"), [([1, 0], "0"), ([True, False], "false")])
def test_a_condition_has_levels_as_numbers_or_as_words(levels, name):
    models = {"m": {"method": "linear", "formula": "y ~ up", "levels": {"up": levels}}}
    question = {"models": models, "estimates": {"e": f"coef(m, 'up[{name}]')"}}
    samples = {"s": {"experiment": "E", "steps": [{"add": {"up": "x > 0"}}]}}
    y = np.array(ROWS["y"])
    found = ask(question | {"sample": "s", "experiment": None}, {"y": y, "x": X}, samples=samples)
    assert found.strata[0].estimates["e"].value == pytest.approx(y[X <= 0].mean() - y[X > 0].mean())


def test_a_search_that_stops_at_a_variance_of_zero_goes_on():
    """The library alone stops 0.1 short in deviance here. The figures are lme4's."""
    rng = np.random.default_rng(7)
    groups = rng.integers(5, 25)
    size = groups * rng.integers(6, 20)
    g = np.r_[np.arange(groups), rng.integers(0, groups, size - groups)]
    z = np.c_[np.ones(size), rng.normal(3, 1, (size, 2)) + rng.normal(0, 1, (groups, 1))[g]]
    effects = rng.normal(0, 1, (groups, 3)) * rng.choice([0, 0.1, 0.5], 3)
    rows = {"y": (z * effects[g]).sum(1) + rng.normal(size=size), "u": z[:, 1], "v": z[:, 2]}
    models = {"m": {"method": "linear", "formula": "y ~ u + v + (u + v | g)"}}
    question = {"models": models, "estimates": {"e": "coef(m, 'u')"}, "test": {"method": "wald"}}
    found = ask(question, rows | {"g": g}).strata[0].estimates["e"]
    assert (found.value, found.se) == pytest.approx((0.069683424, 0.136266627), rel=1e-5)
