"""Negative binomial models, `out_of` and `weights`. The data are synthetic."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from asking import ask, estimate, plan_of, weaknesses
from prereg.spec.errors import BadInput

REFERENCE = Path(__file__).parent / "reference"
CASES = json.loads((REFERENCE / "counts.json").read_text())  # from counts.R
PUPILS = pl.read_csv(REFERENCE / "data.csv", null_values="NA").rename({"": "row"})
PUPILS = PUPILS.with_columns(trials=pl.col("count") + pl.col("item"), w=pl.col("weeks") / 4 + 0.5)
WALD = {"interval": {"method": "wald"}, "test": {"method": "wald"}}
SLOPE = "coef(m, 'x')"
ESTIMATES = {
    "x": SLOPE,
    "of_dose": "anova(m, 'dose')",
    "size": {"value": "eta_squared(m, 'dose')", "interval": None, "test": None},
    "at_low": {"value": "predicted(m, dose='low')", "interval": None, "test": None},
}
SHARES = {"method": "logistic", "out_of": "trials"}


def models(formula="count ~ x", **keys):
    return {"m": {"method": "linear", "formula": formula} | keys}


@pytest.mark.parametrize("case", CASES, ids=lambda case: str([*case["model"].values()]))
def test_figures_are_those_of_r(case):
    estimates = {name: ESTIMATES[name] for name in case["expected"]}
    (stratum,) = ask({"models": {"m": case["model"]}, "estimates": estimates} | WALD, PUPILS).strata
    for name, figures in case["expected"].items():
        found = stratum.estimates[name].model_dump(include=set(figures))
        assert found == pytest.approx(figures, rel=case["tolerance"])


@pytest.mark.parametrize("method", ["linear", "poisson", "negative_binomial"])
def test_the_scale_of_sampling_weights_changes_nothing(method):
    fit = models(method=method, weights="w", errors="hc3")
    plain, tiny, huge = (
        estimate(SLOPE, PUPILS.with_columns(w=pl.col("w") * scale), models=fit, **WALD).p
        for scale in (1, 1e-9, 1e9)
    )
    assert plain is not None
    assert (tiny, huge) == pytest.approx((plain, plain), rel=1e-5)


def test_counts_that_vary_less_than_their_mean_get_the_poisson_fit():
    rows = {"x": np.arange(40) % 2, "count": 4 + np.arange(40) % 4}
    found, expected = (
        estimate(SLOPE, rows, models=models(method=method), **WALD)
        for method in ("negative_binomial", "poisson")
    )
    assert (found.value, found.se) == pytest.approx((expected.value, expected.se))


@pytest.mark.parametrize(
    "keys",
    [
        SHARES | {"errors": "cr2", "cluster": "school"},
        SHARES | {"errors": "quasi"},
        {"method": "negative_binomial"},
        {"method": "poisson", "weights": "w", "errors": "hc3"},
    ],
)
def test_a_school_without_events_counts_as_absent(keys):
    is_last = pl.col("school") == "s12"
    rows = PUPILS.with_columns(count=pl.when(is_last).then(0).otherwise("count"))
    fit = models("count ~ x + school", **keys)
    found = estimate(SLOPE, rows, models=fit, **WALD)
    expected = estimate(SLOPE, rows.filter(~is_last), models=fit, **WALD)
    assert expected.se is not None
    assert (found.value, found.se) == pytest.approx((expected.value, expected.se))


@pytest.mark.parametrize("method", ["linear", "poisson", "negative_binomial", "logistic"])
def test_a_bootstrap_draws_a_weight_or_a_count_as_that_many_rows(method):
    rows = PUPILS.head(60).with_columns(hit=(pl.col("count") > 2).cast(int))
    copies = rows.with_columns(copy=pl.int_ranges("item")).explode("copy")
    drawn = {"method": "bootstrap", "cluster": "row", "replicates": 40}
    formula, keys = "count ~ x", {"weights": "item"}
    if method == "logistic":
        rows = rows.with_columns(count=pl.col("item") // (2 + pl.col("hit")))
        copies = copies.with_columns(count=pl.col("copy") < pl.col("item") // (2 + pl.col("hit")))
        keys = {"out_of": "item"}
    found = estimate(SLOPE, rows, models=models(formula, method=method, **keys), interval=drawn)
    expected = estimate(SLOPE, copies, models=models(formula, method=method), interval=drawn)
    assert expected.low is not None
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), rel=1e-5)


@pytest.mark.parametrize(
    ("keys", "flag"), [({"weights": "w"}, "unstated_errors"), (SHARES, "overdispersed")]
)
def test_classical_errors_must_be_asked_for_by_name(keys, flag):
    def flags(**errors):
        plan = plan_of({"models": models(**keys, **errors), "estimates": {"e": SLOPE}} | WALD)
        return [each.flaw.flag for each in weaknesses(plan, PUPILS).flaws]

    assert (flags(), flags(errors="classical"), flags(errors="hc3")) == ([flag], [], [])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (SHARES | {"out_of": "item"}, "counts all trials, and not the failures"),
        ({"weights": "noise"}, "only numbers above 0"),
    ],
)
def test_impossible_values_give_no_number(keys, said):
    found = estimate(SLOPE, PUPILS, models=models(**keys), **WALD)
    assert found.value is None
    assert said in found.reason


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"formula": "cbind(k, m) ~ x"}, "under `out_of`"),
        ({"formula": "y ~ x + Error(id/x)"}, "`method: repeated_anova`"),
        ({"formula": "y ~ x + us(visit | id)"}, "`method: mmrm`"),
        ({"family": "binomial"}, "The `method` says it"),
        ({"out_of": "trials"}, "belongs to `method: logistic`"),
        ({"weights": "w", "errors": "cr2", "cluster": "school"}, "takes no `weights`"),
        ({"weights": "w", "formula": "y ~ x + (1 | school)"}, "takes no `weights`"),
    ],
)
def test_what_a_model_does_not_take_is_refused_with_what_it_does(keys, said):
    with pytest.raises(BadInput, match=said):
        plan_of({"models": models(**keys), "estimates": {"e": SLOPE}})
