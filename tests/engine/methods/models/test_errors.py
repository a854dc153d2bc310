"""Quasi, CR2 and two-way errors, and shuffled residuals. The data are synthetic."""

import json
from itertools import permutations, product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from asking import ask, estimate, plan_of
from prereg.spec.errors import BadInput
from support import Repo

REFERENCE = Path(__file__).parent / "reference"
CASES = json.loads((REFERENCE / "errors.json").read_text())  # from errors.R
PUPILS = pl.read_csv(REFERENCE / "data.csv", null_values="NA").rename({"": "row"})
WALD = {"interval": {"method": "wald"}, "test": {"method": "wald"}}
ESTIMATES = {
    "x": "coef(m, 'x')",
    "ratio": "exp(marginal(m, dose='low') - marginal(m, dose='none'))",
    "of_dose": "anova(m, 'dose')",
}


def models(formula="y ~ x + z", **keys):
    return {"m": {"method": "linear", "formula": formula} | keys}


def shuffling(**keys):
    return {"method": "permutation", "residuals": True} | keys


@pytest.mark.parametrize("case", CASES, ids=lambda case: str([*case["model"].values()]))
def test_figures_are_those_of_r(case):
    estimates = {name: ESTIMATES[name] for name in case["expected"]}
    (stratum,) = ask({"models": {"m": case["model"]}, "estimates": estimates} | WALD, PUPILS).strata
    for name, figures in case["expected"].items():
        found = stratum.estimates[name].model_dump(include=set(figures))
        assert found == pytest.approx(figures, rel=1e-6)


def test_cr2_takes_clusters_too_large_for_a_matrix_of_their_rows():
    """In a balanced design it is the t test of the clusters' means."""
    site = np.arange(120_000) % 4
    y = np.random.default_rng(0).normal(site)
    rows = {"site": site, "x": site // 2, "y": y}
    fit = models("y ~ x", errors="cr2", cluster="site")
    found = estimate("coef(m, 'x')", rows, models=fit, **WALD)
    means = y.reshape(-1, 4).mean(0)
    expected = sm.stats.ttest_ind(means[2:], means[:2])
    assert (found.statistic, found.p, found.df) == pytest.approx(expected)


@pytest.mark.parametrize("keys", [{"errors": "cr2", "cluster": "school"}, {"errors": "quasi"}])
def test_a_school_without_events_counts_as_absent(keys):
    is_last = pl.col("school") == "s12"
    rows = PUPILS.with_columns(count=pl.when(is_last).then(0).otherwise("count"))
    fit = models("count ~ dose + school", method="poisson", **keys)
    for value in (ESTIMATES["of_dose"], "coef(m, 'dose[low]')"):
        found = estimate(value, rows, models=fit, **WALD)
        expected = estimate(value, rows.filter(~is_last), models=fit, **WALD)
        assert expected.p is not None
        assert found.p == pytest.approx(expected.p)


def test_a_negative_variance_gives_no_p():
    item, seed = np.divmod(np.arange(16), 4)
    rows = {"item": item, "seed": seed, "y": 1 + (-1.0) ** (item + seed)}
    fit = models("y ~ 1", errors="cluster", cluster=["item", "seed"])
    found = estimate("coef(m, 'intercept')", rows, models=fit, **WALD)
    assert (found.p, found.low) == (None, None)
    assert "variance is negative" in found.reason


SMALL = {
    "x": [0.1, 1.2, 1.9, 3.3, 0.4, 2.2, 2.9],
    "z": [0.5, 0.7, 2.4, 2.6, 1.0, 1.1, 3.5],
    "y": [1.0, 2.9, 2.2, 5.1, 2.4, 2.0, 5.5],
    "site": [0, 0, 0, 0, 1, 1, 1],
}


@pytest.mark.parametrize(
    ("value", "errors"),
    [("coef(m, 'x')", "classical"), ("coef(m, 'x')", "hc3"), ("anova(m, 'x')", "classical")],
)
def test_shuffled_residuals_give_the_p_of_all_their_orders(value, errors):
    x, is_term = sm.add_constant(np.c_[SMALL["z"], SMALL["x"]]), "anova" in value
    null, found = sm.OLS(SMALL["y"], x[:, :2]).fit(), []
    for first, second in product(permutations(range(4)), permutations(range(4, 7))):
        full = sm.OLS(null.fittedvalues + null.resid[[*first, *second]], x)
        t = full.fit(cov_type="HC3" if errors == "hc3" else "nonrobust").tvalues[2]
        found.append(t**2 if is_term else t)
    exact = np.mean(np.array(found) >= found[0] - 1e-9)
    test = shuffling(
        within="site", replicates=100_000, alternative="two_sided" if is_term else "greater"
    )
    p = estimate(value, SMALL, models=models(errors=errors), test=test).p
    assert p == pytest.approx(exact, abs=4 * (exact * (1 - exact) / 100_000) ** 0.5)


def test_residuals_shuffled_within_groups_do_not_compare_the_groups():
    test = shuffling(within="site")
    found = estimate("coef(m, 'site')", SMALL, models=models("y ~ x + site"), test=test)
    assert found.p is None
    assert "compares whole groups" in found.reason


TWO_WAY = {"errors": "cluster", "cluster": ["g", "h"]}


@pytest.mark.parametrize(
    ("model", "keys", "words"),
    [
        ({"errors": "quasi"}, {}, "`method: linear` takes"),
        ({"errors": "cr2"}, {}, "needs `cluster`"),
        (TWO_WAY | {"errors": "cr2"}, {}, "takes one column"),
        (TWO_WAY | {"cluster": ["g", "g"]}, {}, "two different ones"),
        (TWO_WAY | {"cluster": []}, {}, "two different ones"),
        (TWO_WAY | {"cluster": ["g", "h", "i"]}, {}, "two different ones"),
        (TWO_WAY, {"interval": {"method": "bootstrap", "cluster": "g"}}, "in two ways"),
        ({"method": "logistic"}, {"test": shuffling()}, "needs a linear model"),
        ({"formula": "y ~ x + (1 | g)"}, {"test": shuffling()}, "needs a linear model"),
        ({"formula": "y ~ 0 + x"}, {"test": shuffling()}, "needs an intercept"),
        ({"errors": "cr2", "cluster": "g"}, {"test": shuffling()}, "tear the groups of 'g'"),
        ({}, {"test": shuffling(per="g")}, "tear the groups of 'g'"),
        ({}, {"test": shuffling(shuffle="z")}, "does not test it"),
        ({}, {"test": shuffling(method="wald")}, "belongs to permutation"),
        ({}, {"test": shuffling(), "estimates": {"e": "mean(y)"}}, "needs an estimate written"),
        ({}, {"test": shuffling(), "estimates": {"e": "marginal(m, x=1)"}}, "outcome's mean"),
        ({}, {"test": shuffling(), "estimates": {"e": "coef(m, 'intercept')"}}, "outcome's mean"),
    ],
)
def test_the_plan_refuses(model, keys, words):
    with pytest.raises(BadInput, match=words):
        plan_of({"models": models(**model), "estimates": {"e": "coef(m, 'x')"}} | keys)


PLAN = """\
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
data: {d: {path: data.csv}}
experiments: {E: {kind: table, data: d}}
questions:
  Q:
    experiment: E
    models:
      q: {method: poisson, formula: count ~ x, errors: quasi}
      c: {method: linear, formula: y ~ x, errors: cr2, cluster: pupil}
      w: {method: linear, formula: y ~ x, errors: cluster, cluster: [pupil, item]}
    estimates:
      quasi: anova(q, 'x')
      small: coef(c, 'x')
      both: coef(w, 'x')
      shuffled:
        value: coef(c, 'x')
        test: {method: permutation, shuffle: x, residuals: true, within: pupil, replicates: 19}
    test: {method: wald}
"""


def test_from_the_lock_to_the_words(tmp_path):
    files = {"prereg/v1.yaml": PLAN, "data.csv": (REFERENCE / "data.csv").read_text()}
    repo = Repo.create(tmp_path, files)
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all")
    repo.prereg("render")
    prose = "".join(path.read_text() for path in repo.path.glob("docs/**/*.md"))
    for words in ("Pearson's dispersion", "CR2", "two-way", "also clustered by item", "residuals"):
        assert words in prose
    page = repo.read("results/Q/report.md")
    for words in ("dispersion", "60 groups of pupil", "12 groups of item", "Freedman-Lane"):
        assert words in page
