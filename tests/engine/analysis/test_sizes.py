"""What is too large is judged from its counts, and nothing is built. Synthetic data."""

import numpy as np
import pytest
from asking import ask, estimate, flaws, plan_of
from prereg.engine.analysis.models import refit
from prereg.spec.errors import BadInput

ROW = np.arange(24_000)
IDS = {
    "y": ROW % 7,
    "x": ROW % 11,
    "wide": ROW,
    "a": [f"a{row % 3000}" for row in ROW],
    "b": [f"b{row // 7}" for row in ROW],
    "person": ROW // 2,
    "item": ROW % 11_000,
}


def modelled(formula, value="coef(m, 'x')", method="linear", **keys):
    model = {"method": method, "formula": formula} | keys
    return {"models": {"m": model}, "estimates": {"e": value}}


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (modelled("y ~ x + a * b"), "10,287,001 coefficients"),
        (modelled("y ~ x + a * b", "anova(m, 'a:b')"), "10,287,001 coefficients"),
        (modelled("y ~ x + (1 + a | b)"), "3,000 random effects"),
        (modelled("y ~ x + (1 | person) + (1 | item)"), "11,000 random effects cross"),
    ],
)
def test_a_model_that_is_too_large_is_named_before_the_lock_and_has_no_fit(question, cause):
    assert cause in " ".join(flaws(plan_of(question), IDS))
    assert cause in ask(question, IDS).strata[0].estimates["e"].reason


def test_its_fallback_is_fitted():
    found = ask(modelled("y ~ x + a * b", fallback=["y ~ x"]), IDS).strata[0].estimates["e"]
    assert found.value == pytest.approx(np.polyfit(IDS["x"], IDS["y"], 1)[0])


def test_a_measure_is_no_ordinal_outcome():
    found = ask(modelled("wide ~ x", method="ordinal"), IDS).strata[0].estimates["e"]
    assert "more than 2,000 values" in found.reason


@pytest.mark.parametrize("value", ["coef(m, 'x')", "predicted(m, x=1)"])
def test_replicates_of_a_wide_model_are_the_same_in_smaller_batches(monkeypatch, value):
    rows = {"x": ROW[:60] % 11, "y": ROW[:60] % 2}
    question = modelled("y ~ x", value, "logistic")
    question["interval"] = {"method": "bootstrap", "replicates": 50}
    whole = ask(question, rows).strata[0].estimates["e"]
    monkeypatch.setattr(refit, "BATCH_CELLS", 1000)
    parted = ask(question, rows).strata[0].estimates["e"]
    assert whole.low < whole.high
    assert (parted.low, parted.high) == pytest.approx((whole.low, whole.high))


def test_estimates_times_strata():
    estimates = {f"e{number}": "mean(y)" for number in range(200)}
    with pytest.raises(BadInput, match="200 estimates in each of 3,000 strata"):
        ask({"by": ["a"], "estimates": estimates}, IDS)


def test_replicates_times_strata_or_rows():
    million = {"method": "bootstrap", "replicates": 1_000_000}
    with pytest.raises(BadInput, match="3,000,000,000 replicates in all"):
        estimate("mean(y)", IDS, by=["a"], interval=million)
    with pytest.raises(BadInput, match="200,000 rows 1,000,000 times"):
        estimate("mean(y)", {"y": np.arange(200_000)}, interval=million)


@pytest.mark.parametrize("value", ["chi_square(person, item)", "log_rank(person, x, y > 2)"])
def test_a_table_of_two_ids(value):
    with pytest.raises(BadInput, match="10,000,000 cells"):
        estimate(value, IDS)


def test_kappa_of_ids_needs_no_table():
    assert estimate("kappa(wide, wide)", IDS).value == 1
