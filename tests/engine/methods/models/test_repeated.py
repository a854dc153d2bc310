"""Repeated-measures ANOVA and MMRM. The data are synthetic."""

import json
from pathlib import Path

import polars as pl
import pytest
from asking import ask, plan_of, weaknesses
from prereg.spec.compiled.depends import definition
from prereg.spec.errors import BadInput

REFERENCE = Path(__file__).parent / "reference"
CASES = json.loads((REFERENCE / "repeated.json").read_text())  # from repeated.R
ROWS = {name: pl.read_csv(REFERENCE / name) for name in ("conditions.csv", "visits.csv")}
CONDITIONS, VISITS = ROWS.values()
WALD = {"interval": {"method": "wald"}, "test": {"method": "wald"}}
ANOVA = {"method": "repeated_anova", "formula": "y ~ group * load * cue"}
ANOVA |= {"repeated": ["load", "cue"]}
MMRM = {"method": "mmrm", "formula": "y ~ arm + week", "repeated": ["week"]}
GAP = "coef(m, 'arm[c]')"


def data(person="id"):
    return {"d": {"path": "d.csv", "person": person}}


def question(model, value, **keys):
    return {"models": {"m": model}, "estimates": {"e": value}} | keys


def answer(model, value, rows, person="id", **keys):
    (stratum,) = ask(question(model, value, **keys), rows, data=data(person)).strata
    return stratum.estimates["e"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["model"]["formula"])
def test_figures_are_those_of_r(case):
    estimates = {}
    for value, figures in case["expected"].items():
        estimates[f"e{len(estimates)}"] = {"value": value} | (WALD if "se" in figures else {})
    asked = {"models": {"m": case["model"]}, "estimates": estimates}
    (stratum,) = ask(asked, ROWS[case["data"]], data=data()).strata
    tolerance = 1e-5 if case["model"]["method"] == "mmrm" else 1e-7
    for name, figures in zip(estimates, case["expected"].values(), strict=True):
        found = stratum.estimates[name].model_dump(include=set(figures))
        assert found == pytest.approx(figures, rel=tolerance), estimates[name]


@pytest.mark.parametrize(
    ("model", "rows", "said"),
    [
        (ANOVA, CONDITIONS[1:], "has no row for 1 of 23 people"),
        (ANOVA, pl.concat([CONDITIONS[1:], CONDITIONS[5]]), "has several rows for 1 of 23 people"),
        (ANOVA | {"repeated": ["load"]}, CONDITIONS, "has several rows for 23 of 23 people"),
        (ANOVA, CONDITIONS.with_columns(group=pl.col("y") > 0), "'group' varies within a person"),
        (ANOVA | {"method": "mmrm"}, pl.concat([CONDITIONS, CONDITIONS[5]]), "has several rows"),
    ],
)
def test_a_broken_design_gets_no_number_and_a_warning_at_the_lock(model, rows, said):
    found = answer(model, "anova(m, 'load')", rows)
    assert found.value is None
    assert said in found.reason
    plan = plan_of(question(model, "anova(m, 'load')"), data=data())
    assert said in " ".join(weaknesses(plan, rows).warnings)


def test_the_step_that_the_reason_names_leaves_out_a_person_who_lacks_a_condition():
    steps = [{"keep": "count(y, per=id) == 12", "reason": "Lacks a condition"}]
    asked = question(ANOVA, "anova(m, 'load')", experiment=None, sample="whole")
    samples = {"whole": {"experiment": "E", "steps": steps}}
    (stratum,) = ask(asked, CONDITIONS[1:], data=data(), samples=samples).strata
    others = CONDITIONS.filter(pl.col("id") != CONDITIONS["id"][0])
    assert stratum.estimates["e"].p == pytest.approx(answer(ANOVA, "anova(m, 'load')", others).p)


def test_the_lowest_number_of_a_repeated_factor_is_its_reference():
    model = MMRM | {"formula": "y ~ arm * week"}
    at_first = answer(model, "marginal(m, arm='c', week=2) - marginal(m, arm='a', week=2)", VISITS)
    assert at_first.value is not None
    assert answer(model, GAP, VISITS).value == pytest.approx(at_first.value)


def test_a_person_may_be_named_by_two_columns():
    rows = VISITS.with_columns(site=pl.col("id") // 10, number=pl.col("id") % 10)
    found = answer(MMRM, GAP, rows, ["site", "number"], **WALD)
    assert found.se == pytest.approx(answer(MMRM, GAP, rows, **WALD).se)
    assert found.flags == []


def test_an_unstructured_covariance_that_fails_falls_back_on_a_random_intercept():
    is_apart = (pl.col("week") == 2) == (pl.col("id") % 2 == 0)
    rows = VISITS.filter(~pl.col("week").is_in([2, 4]) | is_apart)
    assert "no person in common" in answer(MMRM, GAP, rows).reason
    simpler = "y ~ arm + week + (1 | id)"
    found = answer(MMRM | {"fallback": [simpler]}, GAP, rows, **WALD)
    mixed = {"method": "linear", "formula": simpler, "levels": {"week": [2, 4, 8, 12]}}
    assert found.se == pytest.approx(answer(mixed, GAP, rows, **WALD).se, rel=1e-4)
    assert found.flags == ["fallback"]


def test_a_bootstrap_counts_a_person_who_is_drawn_twice_as_two():
    drawn = {"method": "bootstrap", "cluster": "id", "replicates": 30}
    rows, gap = CONDITIONS.filter(cue="left"), "marginal(m, load=3) - marginal(m, load=1)"
    plain = {"method": "linear", "formula": "y ~ load", "levels": {"load": [1, 3, 10]}}
    expected = answer(plain, gap, rows, interval=drawn)  # with complete rows, the means are equal
    for method in ("repeated_anova", "mmrm"):
        found = answer(plain | {"method": method, "repeated": ["load"]}, gap, rows, interval=drawn)
        assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_another_person_is_another_question():
    plans = [plan_of(question(MMRM, GAP), data=data(person)) for person in ("id", "family")]
    assert definition(plans[0], "Q") != definition(plans[1], "Q")


@pytest.mark.parametrize(
    ("asked", "person", "said"),
    [
        (question(MMRM, GAP), None, "the data's `person` or the sample's `units`"),
        (question(MMRM | {"repeated": ["Week"]}, GAP), "id", "as the formula does"),
        (question(MMRM | {"repeated": None}, GAP), "id", "needs `repeated`"),
        (question(MMRM | {"formula": "y ~ arm + (1 | id)"}, GAP), "id", "takes the place of"),
        (question(MMRM, GAP, interval={"method": "bootstrap"}), "id", "`cluster: id`"),
        (question(MMRM, "eta_squared(m, 'arm')"), "id", "needs sums of squares"),
        (question(MMRM | {"method": "repeated_anova"}, GAP), "id", r"Write y ~ \(arm\) \* week"),
    ],
)
def test_mistakes_in_the_plan_say_what_to_write(asked, person, said):
    with pytest.raises(BadInput, match=said):
        plan_of(asked, data=data(person))
