"""Survival curves, Bayes factors and the interval of d. The data are synthetic."""

import json
import math
from pathlib import Path

import polars as pl
import pytest
from asking import ask
from prereg.spec.errors import BadInput

REFERENCE = json.loads((Path(__file__).parent / "r/curves.json").read_text())  # from curves.R
PATIENTS = pl.DataFrame(REFERENCE["data"])
ARMS = {"arms": {"a": {"arm": "a"}, "b": {"arm": "b"}}}


def answer(value, table=PATIENTS, method=None, **keys):
    question = {"estimates": {"e": value}, "interval": method and {"method": method}} | keys
    return ask(question, table).strata[0].estimates["e"]


@pytest.mark.parametrize(("value", "figures"), REFERENCE["expected"].items())
def test_figures_are_those_of_r(value, figures):
    method = "noncentral_t" if "cohen_d" in value else "wald"
    found = answer(value, method=method if "low" in figures else None, **ARMS)
    assert found.model_dump(include=set(figures)) == pytest.approx(figures, rel=1e-6)


def test_a_curve_says_nothing_beyond_its_follow_up():
    censored = pl.DataFrame({"time": [1, 2, 3, 4], "died": [1, 1, 1, 0]})
    assert answer("survival(time, died, 4)", censored).value == pytest.approx(0.25)
    assert answer("survival_median(time, died)", censored).value == 2.5
    assert answer("survival(time, died, 5)", censored).value is None
    assert answer("restricted_mean(time, died, 5)", censored).value is None
    assert answer("restricted_mean(time, time > 0, 5)", censored).value == pytest.approx(2.5)


@pytest.mark.parametrize("value", ["survival(time, died, 8)", "bayes_factor(x, scale=1)"])
def test_they_can_be_resampled(value):
    found = answer(value, interval={"method": "bootstrap", "replicates": 200})
    assert found.low < found.value < found.high


def test_overwhelming_evidence_has_a_value():
    table = pl.DataFrame({"x": [10 + math.sin(i) for i in range(2000)]})
    assert answer("bayes_factor(x)", table).value == 1e300
    found = answer("cohen_d(x)", table, "noncentral_t")
    assert found.value - 0.5 < found.low < found.value < found.high < found.value + 0.5


def test_few_events_are_flagged():
    assert answer("survival(time, died, 1)", method="wald").flags == ["few_events"]
    assert answer("survival(time, died, 8)", method="wald").flags == []


@pytest.mark.parametrize(
    ("value", "method", "message"),
    [
        ("bayes_factor(x, time)", None, "These values are paired"),
        ("bayes_factor(x, 0.5)", None, "write `scale=`"),
        ("bayes_factor(x, scale=0)", None, "above zero"),
        ("mean(x, scale=1)", None, "without names"),
        ("cohen_d(x, time)", "noncentral_t", "on independent arms"),
        ("survival(time, died, 8) - survival(time, died, 4)", "wald", "on independent arms"),
    ],
)
def test_what_would_mislead_is_refused(value, method, message):
    with pytest.raises(BadInput, match=message):
        answer(value, method=method)
