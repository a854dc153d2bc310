"""Slips of the pen, in the plan or in the data, that must not pass in silence."""

import pytest
from asking import SIGN, ask, flaws, measured, plan_of
from prereg.engine.analysis.answer import analyse
from prereg.report.tables import estimates_table, long_table
from prereg.report.wording.remarks import exclusion_lines, flag_lines
from prereg.spec.errors import BadInput

MEAN = {"estimates": {"e": "mean(x)"}}
ARMS = {"arms": {"a": {"g": "a"}, "b": {"g": "b"}}}
PEOPLE = {"id": ["p01", "p02", "p31"], "x": [1.0, 2.0, 4.0]}


def rule(when):
    return {"gain": {"cases": [{"verdict": "yes", "when": when}, {"verdict": "no"}]}}


@pytest.mark.parametrize(
    "when", ["value > least", "least == n", "abs(value) < least", "value - least > 0", "1 < '2,5'"]
)
def test_a_decimal_comma_in_a_rule(when):
    with pytest.raises(BadInput, match=r"v1.yaml:1:.*Write 2\.5"):
        plan_of(MEAN | {"rule": "gain"}, rules=rule(when), constants={"least": "2,5"})


def test_a_column_is_not_ordered_against_a_number_in_text():
    with pytest.raises(BadInput, match=r"Write 2\.5"):
        plan_of(MEAN | {"where": "x > least_x"}, constants={"least-x": "2,5"})


@pytest.mark.parametrize("level", [0.05, 95])
def test_alpha_or_a_percentage_as_the_level(level):
    with pytest.raises(BadInput, match=r"Did you mean 0\.95\?"):
        plan_of(MEAN | {"interval": {"method": "t", "level": level}})


def test_headers_give_the_level_and_never_repeat():
    question = MEAN | {"by": ["estimate"], "interval": {"method": "t", "level": 0.9}}
    strata = ask(question, PEOPLE | {"estimate": ["k"] * 3}).strata
    assert "90% interval" in estimates_table(strata[0]).header
    assert long_table(strata).header[:2] == ["by_estimate", "estimate"]


@pytest.mark.parametrize("key", ["where", "eligible"])
@pytest.mark.parametrize("condition", ["id not in ['p02', '{}']", "'{}' != id"])
def test_a_text_that_its_column_never_holds(key, condition):
    def found(word):
        return flaws(plan_of(MEAN | {"units": ["id"], key: condition.format(word)}), PEOPLE)

    assert found("p32") == [f"Q: in `{key}`, 'id' is never 'p32'. Did you mean 'p31'?"]
    with pytest.raises(BadInput, match=r"'id' is never 'p1'\. Did you mean 'p01'"):
        found("p1")
    assert found("p01") == []


def test_three_misspelt_names_come_in_one_pass():
    question = MEAN | {"experiment": "trail", "rule": "gian"}
    with pytest.raises(BadInput) as raised:
        plan_of(question, rules=rule("value > lest"), constants={"least": 2})
    assert all(f"'{name}'" in str(raised.value) for name in ("trail", "gian", "lest"))


def test_a_gate_is_pointed_to_the_verdict_of_an_estimate():
    first = {"H1": MEAN | {"rule": "sign"}}
    with pytest.raises(BadInput, match=r"Did you mean H1\.e\.verdict"):
        plan_of(MEAN | {"gate": "H1.verdict == 'up'"}, questions=first, rules={"sign": SIGN})


def test_exclusions_say_what_they_count_and_show_strays():
    question = ARMS | {"units": ["id"], "where": "id != 1", "eligible": "a.x > 2"}
    columns = {"id": [1, 1, 2, 2, 3, 3, 4], "g": [*"ababab", "contrl"], "x": [1, 1, 2, 2, 3, 3, 4]}
    (stratum,) = ask(question | {"estimates": {"e": "mean(a.x - b.x)"}}, columns).strata
    assert exclusion_lines(stratum.excluded) == [
        "Excluded 2 rows. Required: id != 1",
        "Excluded 1 row. Required: in one of the arms. Found: g = contrl",
        "Excluded 1 unit. Required: a.x > 2",
    ]


def with_short_cells(question, is_short):
    cells = [{"g": ["a", "b"], "seed": [0, 1]}]
    plan = plan_of(question, cells=cells, labels=["item"], rules={"sign": SIGN})
    rows = measured(plan, lambda f: [{"item": i, "x": 1.0} for i in "uv"[: 2 - is_short(f)]])
    return analyse(plan, "Q", rows, None).strata


PAIRED = ARMS | {"units": ["seed", "item"], "estimates": {"e": "mean(a.x - b.x)"}, "rule": "sign"}


@pytest.mark.parametrize(
    "question", [MEAN, MEAN | {"by": ["item"]}, MEAN | {"where": "item == 'v'"}, PAIRED]
)
def test_a_cell_with_fewer_rows_is_flagged(question):
    last = with_short_cells(question, lambda factors: factors["seed"] == 1)[-1]
    assert [(each.unit, each.values) for each in last.flagged] == [
        ({"g": g, "seed": 1}, {"rows": 1, "most": 2}) for g in "ab"
    ]
    assert "fewer_rows_than_other_cells" in flag_lines([last])[0]


@pytest.mark.parametrize("choice", [{"by": ["seed"]}, {"where": "seed == 1"}])
def test_cells_that_are_not_pooled_may_differ_in_size(choice):
    strata = with_short_cells(MEAN | choice, lambda factors: factors["seed"] == 1)
    assert strata
    assert flag_lines(strata) == []


def test_a_row_that_one_paired_arm_lacks_withholds_the_verdict():
    (stratum,) = with_short_cells(PAIRED, lambda factors: factors == {"g": "a", "seed": 1})
    assert stratum.estimates["e"].verdict == "not_computed"
