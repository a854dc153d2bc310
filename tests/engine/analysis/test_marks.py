"""Primary estimates, figures beside a verdict, arms that must be equal, and flags on every arm."""

import pytest
from asking import SIGN, ask, flaws, measured, plan_of
from prereg.engine.analysis.answer import analyse
from prereg.report.wording.remarks import verdict_counts
from prereg.spec.compiled.depends import definition
from prereg.spec.errors import BadInput
from scipy import stats

ARMS = {"arms": {name: {"g": name} for name in "abc"}, "units": ["u"]}
ESTIMATES = {"ab": "mean(a.x - b.x)", "ac": "mean(a.x - c.x)", "level": "mean(c.x)"}
QUESTION = ARMS | {"estimates": ESTIMATES}
CELLS = [{"g": [*"abc"], "u": [0, 1, 2]}]


def table(**columns):
    x = [3.0, 4, 8, 1, 1, 2, 9, 9, 7]
    return {"g": [*"aaabbbccc"], "u": [0, 1, 2] * 3, "x": x} | columns


def test_primary_estimates_come_first_and_make_the_headline():
    question = QUESTION | {"rule": "sign", "primary": ["ac"], "parts": {"again": {}}}
    analysis = ask(question, table(), rules={"sign": SIGN})
    found = [(name, each.primary) for name, each in analysis.strata[0].estimates.items()]
    assert found == [("ac", True), ("ab", False), ("level", False)]
    assert verdict_counts(analysis) == {"down": 1}
    assert verdict_counts(analysis.parts["again"]) == {"up": 2, "down": 1}


def test_another_primary_estimate_is_another_question():
    plans = [plan_of(QUESTION | {"primary": [name]}) for name in ("ab", "ac")]
    assert definition(plans[0], "Q") != definition(plans[1], "Q")


def reporting(**report):
    return {
        "r": {
            "cases": [{"verdict": "up", "when": "value > 0"}, {"verdict": "no", "report": report}]
        }
    }


def test_a_case_reports_figures_of_the_interval():
    rules = reporting(half="(high - low) / 2", nothing="1 / (n - 3)")
    question = QUESTION | {"rule": "r", "interval": {"method": "t"}}
    estimates = ask(question, table(), rules=rules).strata[0].estimates
    half = stats.t.ppf(0.975, 2) * stats.sem([-6, -5, 1])
    assert estimates["ac"].ruling.figures == {"half": pytest.approx(half), "nothing": None}
    assert estimates["ac"].verdict == "no" and estimates["ab"].ruling.figures == {}


@pytest.mark.parametrize(
    ("keys", "figure", "message"),
    [
        ({}, "high - low", "has no `interval`"),
        ({}, "valeu", "Did you mean"),
        ({}, "mean(a.x)", "cannot stand here"),
        ({}, "a.x", "one value per unit"),
        ({"primary": ["levle"]}, "value", "There is no estimate 'levle'"),
        ({"equal": ["x"], "units": []}, "value", "Pair them with `units`"),
        ({"equal": ["cots"]}, "value", "There is no column 'cots'"),
        ({"flags": {"high": "y > 1"}}, "value", "There is no column 'y'"),
    ],
)
def test_mistakes_are_refused(keys, figure, message):
    with pytest.raises(BadInput, match=message):
        plan_of(QUESTION | {"rule": "r"} | keys, cells=CELLS, rules=reporting(f=figure))


@pytest.mark.parametrize(
    ("cost", "reason"),
    [
        (
            [0.3, 2, 3, 0.1 + 0.2, 2, 3, 0.3, 3, 2],
            "differ for 2 of 3 units (first: u=1, 2.0 against",
        ),
        ([*"pqrpqrpqs"], "differ for 1 of 3 units (first: u=2, 'r' against 's')"),
        ([1, 2, 3, 1, 2, 3, 1, 2, None], "c.cost is missing for 1 of 3 units"),
    ],
)
def test_arms_that_are_not_equal_are_not_compared(cost, reason):
    estimates = ESTIMATES | {"twice": "2 * ac.value", "through": "mean(a.x) - level"}
    question = ARMS | {"estimates": estimates, "equal": ["cost"], "decide": "d"}
    rules = {"d": {"cases": [{"verdict": "up", "when": "ac > 0"}, {"verdict": "down"}]}}
    (stratum,) = ask(question, table(cost=cost), rules=rules).strata
    given = [name for name, each in stratum.estimates.items() if each.value is not None]
    assert given == ["ab", "level"]
    assert stratum.verdict == "not_computed" and reason in stratum.reason


def test_unequal_arms_are_seen_before_the_lock():
    plan = plan_of(QUESTION | {"equal": ["cost"]})
    (flaw,) = flaws(plan, table(cost=[1] * 8 + [2]))
    assert "must be equal in cost" in flaw
    assert flaws(plan_of(QUESTION | {"equal": ["x"]}, cells=CELLS)) == []


@pytest.mark.parametrize("units", [["u"], []])
def test_a_flag_without_an_arm_is_tried_on_each(units):
    estimates = {"ab": "mean(a.x) - mean(b.x)", "ac": "mean(a.x) - mean(c.x)"}
    question = ARMS | {"units": units, "estimates": estimates, "flags": {"high": "x > limit"}}
    (stratum,) = ask(question, table(), constants={"limit": 8}).strata
    assert [each.values for each in stratum.flagged] == [{"c.x": 9}] * 2
    assert [each.flags for each in stratum.estimates.values()] == [[], ["high"]]


def test_a_failed_cell_does_not_silence_the_flag():
    plan = plan_of(QUESTION | {"flags": {"high": "x > 1"}}, cells=CELLS)
    rows = measured(plan, lambda f: [{"x": f["u"]}], fails=lambda f: f["g"] == "c")
    (stratum,) = analyse(plan, "Q", rows, None).strata
    assert [(each.unit, *each.values) for each in stratum.flagged] == [
        ({"u": 2}, "a.x"),
        ({"u": 2}, "b.x"),
    ]
    assert stratum.estimates["ab"].flags == ["high"]
