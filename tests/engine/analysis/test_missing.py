"""No verdict comes from fewer cells than planned, and nothing is dropped in silence."""

import pytest
from asking import SIGN, ask, estimate, measured, plan_of
from hypothesis import given
from hypothesis import strategies as st
from prereg.engine.analysis.answer import analyse
from prereg.spec.errors import BadInput
from prereg.spec.plan.cells import cells_of

SEEDS = list(range(6))
CELLS = [
    {"site": ["p", "q"], "arm": ["a", "b"], "dose": [1, 2], "seed": [*SEEDS, 6]},
    {"site": ["p", "q"], "arm": "control", "seed": [*SEEDS, 6]},
]
RULES = {
    "sign": SIGN,
    "most": {"cases": [{"verdict": "yes", "when": "ups >= 3 and n == 4"}, {"verdict": "no"}]},
    "enough": {"cases": [{"verdict": "few", "when": "n < 6 or undefined(a)"}, {"verdict": "ok"}]},
}
QUESTION = {
    "where": "seed <= 5",
    "by": ["site", "dose"],
    "units": ["seed"],
    "arms": {"A": {"arm": "a"}, "B": {"arm": "b"}, "C": {"arm": "control"}},
    "shared": ["C"],
    "estimates": {"a": "mean(A.x - C.x)", "b": "mean(B.x - C.x)"},
    "test": {"method": "wilcoxon"},
    "adjust": {"method": "holm"},
    "rule": "sign",
    "decide": "enough",
    "overall": {"count": {"ups": "a.verdict == 'up'"}, "rule": "most"},
}
PLAN = plan_of(QUESTION, cells=CELLS, rules=RULES)


def measure(cell):
    return [{"x": cell.get("dose", 0) * (cell["seed"] + 1.0)}]


def verdicts(analysis):
    return {
        (*stratum.by.values(), name): found.verdict
        for stratum in analysis.strata
        for name, found in stratum.estimates.items()
    }


def test_with_every_cell():
    analysis = analyse(PLAN, "Q", measured(PLAN, measure), None)
    assert list(verdicts(analysis).values()) == ["up"] * 8
    assert [s.estimates["a"].value for s in analysis.strata] == [3.5, 7, 3.5, 7]
    assert (analysis.verdict, analysis.ruling.given) == ("yes", {"ups": 4, "n": 4})
    assert [(e.values, e.count) for e in analysis.strata[0].excluded] == [({"seed": 6}, 2)]


@given(st.lists(st.sampled_from([cell.factors for cell in cells_of(PLAN, "E")]), max_size=4))
def test_a_missing_cell_blocks_exactly_the_estimates_that_need_it(failed):
    found = verdicts(analyse(PLAN, "Q", measured(PLAN, measure, failed.__contains__), None))
    assert len(found) == 8
    for (site, dose, name), verdict in found.items():
        is_needed = any(
            (c["site"], c.get("dose", dose)) == (site, dose)
            and c["arm"] in (name, "control")
            and c["seed"] <= 5
            for c in failed
        )
        assert verdict == ("not_computed" if is_needed else "up")


@pytest.mark.parametrize(
    ("fails", "blocked"),
    [(lambda c: c["seed"] == 3, 8), (lambda c: c["site"] == "q", 4), (lambda c: True, 8)],
)
def test_a_whole_seed_or_stratum_leaves_no_hole_and_is_still_noticed(fails, blocked):
    analysis = analyse(PLAN, "Q", measured(PLAN, measure, fails), None)
    assert list(verdicts(analysis).values()) == ["up"] * (8 - blocked) + ["not_computed"] * blocked
    assert analysis.verdict == analysis.strata[-1].verdict == "not_computed"
    assert "It crashed" in analysis.reason and "It crashed" in analysis.strata[-1].reason


def test_holm_counts_a_missing_member_as_one():
    first, *_, last = analyse(
        PLAN, "Q", measured(PLAN, measure, lambda c: c["site"] == "q"), None
    ).strata
    assert first.estimates["a"].p_adjusted == 8 * 2 / 2**6
    assert last.estimates["a"].p_adjusted is None


@pytest.mark.parametrize(
    "question",
    [
        {"where": "x > 0"},
        {"where": "kind == 'u'"},
        {"by": ["kind"]},
        {"eligible": "x > 0", "units": ["seed", "kind"]},
        {"arms": {"u": {"kind": "u"}}, "estimates": {"m": "mean(u.x)"}},
    ],
)
def test_a_cell_is_needed_wherever_its_output_might_have_gone(question):
    question = {"estimates": {"m": "mean(x)"}, "rule": "sign"} | question
    plan = plan_of(question, cells=[{"seed": SEEDS}], labels=["kind"], rules=RULES | {"most": SIGN})
    rows = measured(plan, lambda _: [{"kind": k, "x": 1} for k in "uv"], lambda c: c["seed"] == 2)
    assert set(verdicts(analyse(plan, "Q", rows, None)).values()) == {"not_computed"}


def test_a_question_on_estimates_inherits_what_is_missing():
    question = {
        "from": {"question": "first"},
        "by": ["site"],
        "estimates": {"ups": "sum(verdict == 'up')"},
        "rule": "sign",
    }
    plan = plan_of(question, cells=CELLS, rules=RULES, questions={"first": QUESTION})
    rows = measured(plan, measure, lambda c: (c["site"], c["arm"], c.get("dose")) == ("q", "b", 2))
    assert [s.estimates["ups"].value for s in analyse(plan, "Q", rows, None).strata] == [4, None]


def test_several_experiments():
    program = {"kind": "command", "command": ["run"], "measures": ["x"]}
    experiments = {name: program | {"cells": [{"seed": SEEDS}]} for name in ("E", "F")}
    question = {"experiment": ["E", "F"], "by": ["experiment"], "estimates": {"k": "count(x)"}}
    plan = plan_of(question, experiments=experiments)
    whole, broken = measured(plan, measure), measured(plan, measure, lambda c: c["seed"] == 0)
    analysis = analyse(plan, "Q", lambda e, *rest: (whole if e == "E" else broken)(e, *rest), None)
    assert [(s.by["experiment"], s.estimates["k"].value) for s in analysis.strata] == [
        ("E", 6),
        ("F", None),
    ]


@pytest.mark.parametrize(
    "value",
    [
        "mean(x)",
        "median(x)",
        "count(x)",
        "min(x)",
        "sum(x > 1)",
        "max(rank(x))",
        "mean(x ** 0)",
        "spearman(x, y)",
        "top_overlap(x, y, 2)",
        "min(count(x, per=y))",
        "mean(min(x, y))",
    ],
)
@pytest.mark.parametrize("blank", [None, float("nan"), float("inf")])
def test_no_statistic_skips_a_missing_value(value, blank):
    found = estimate(value, {"x": [1.0, blank, 3.0, 4.0], "y": [1, 2, 3, 4]})
    assert (found.value, found.reason) == (
        None,
        "x is missing for 1 of 4 units (first: data row 2).",
    )


PAIRED = {"units": ["id"], "arms": {"a": {"g": "a"}, "b": {"g": "b"}}}
ROWS = {"id": [1, 1, 2, 2, 3], "g": list("ababa"), "x": [5, 1, 6, 4, 9]}


def test_a_hole_is_not_computed_until_eligible_lists_it():
    question = PAIRED | {"estimates": {"a": "mean(a.x - b.x)"}, "decide": "enough"}
    (holed,) = ask(question, ROWS, rules=RULES).strata
    assert holed.verdict == "not_computed" and "b.x is missing" in holed.reason
    (stratum,) = ask(question | {"eligible": "b.x >= 0"}, ROWS, rules=RULES).strata
    assert (stratum.n, stratum.estimates["a"].value, stratum.verdict) == (2, 3, "few")
    assert [(e.unit, e.values) for e in stratum.excluded] == [({"id": 3}, {"b.x": None})]


def test_rows_of_a_file_that_count_nowhere_are_listed():
    columns = {"g": ["a", "b", None, "c", "a"], "x": [1, 2, 3, 4, None]}
    question = {"arms": PAIRED["arms"], "where": "x > 0", "estimates": {"m": "mean(a.x)"}}
    listed = [(e.unit, e.values) for e in ask(question, columns).strata[0].excluded]
    assert listed == [({"row": 5}, {"x": None}), ({}, {"g": None}), ({}, {"g": "c"})]


def test_a_long_list_counts_the_rest():
    excluded = ask({"where": "x < 5", "estimates": {"m": "mean(x)"}}, {"x": range(10_100)})
    assert [e.count for e in excluded.strata[0].excluded] == [1] * 10_000 + [95]


@pytest.mark.parametrize(
    ("ids", "message"), [([1, 1, 2, 2, 2], "id=2 has 2 rows"), ([1, 1, None, None, 3], "row 3")]
)
def test_units_are_told_apart(ids, message):
    with pytest.raises(BadInput, match=message):
        estimate("mean(a.x - b.x)", ROWS | {"id": ids}, **PAIRED)


@pytest.mark.parametrize(
    ("when", "verdict"),
    [
        ("n < 48 or undefined(rho)", "first"),
        ("n < 4 or rho > 0", "first"),
        ("n > 9 and rho > 0", "last"),
        ("rho > 0", "not_computed"),
        ("not rho > 0", "not_computed"),
        ("rho != 1", "not_computed"),
    ],
)
def test_an_undefined_value_never_falls_through(when, verdict):
    rule = {"cases": [{"verdict": "first", "when": when}, {"verdict": "last"}]}
    question = {"estimates": {"rho": "pearson(x, y)"}, "decide": "r"}
    (stratum,) = ask(question, {"x": [1, 1, 1], "y": [1, 2, 3]}, rules={"r": rule}).strata
    assert stratum.verdict == verdict
    assert verdict != "not_computed" or "rho is undefined" in stratum.reason


def test_gates():
    rule = {"cases": [{"verdict": "PASS", "when": "m > 0"}, {"verdict": "FAIL"}]}
    check = {"by": ["g"], "estimates": {"m": "mean(y)"}, "decide": "check"}
    question = {
        "by": ["g"],
        "gate": "H0.verdict == 'PASS'",
        "estimates": {"m": "mean(x)"},
        "rule": "sign",
    }
    sections = {"questions": {"H0": check}, "rules": {"check": rule, "sign": SIGN}}
    columns = {"g": list("abc"), "x": [1, 1, 1], "y": [1, -1, None]}
    found = [s.estimates["m"] for s in ask(question, columns, **sections).strata]
    expected = [(1, "up"), (None, "not_tested"), (None, "not_computed")]
    assert [(each.value, each.verdict) for each in found] == expected
    assert ask(question, columns | {"y": [0, 0, 0]}, **sections).verdict == "not_tested"
