"""Before a look, nothing that is said turns on a summary of outcomes. Rows are synthetic."""

import polars as pl
import pytest
from asking import plan_of
from prereg.engine.analysis.before_lock.dry_run import dry_run
from prereg.engine.data.rows import Rows
from prereg.spec.errors import BadInput

MEANS = {"summarise": {"m": "mean(score)"}, "by": ["group"]}
SPREAD = {"add": {"m": "mean(score, per=group)"}}
WORD = [{"add": {"w": "m > 11"}}, {"recode": ["w"], "values": {0: "low", 1: "high"}}]
TESTED = {"estimates": {"e": "mean(score)"}, "test": {"method": "wilcoxon"}}
ARMS = {"arms": {"a": {"group": "a"}, "b": {"group": "b"}}, "estimates": {"e": "mean(b.m)"}}


def said(steps, question, effect):
    asked = {"experiment": None, "sample": "S", "estimates": {"e": "mean(m)"}} | question
    plan = plan_of(asked, samples={"S": {"experiment": "E", "steps": steps}})
    scores = [10.0, 10.5, 10 + effect, 10.5 + effect]
    frame = pl.DataFrame({"id": [1, 2, 3, 4], "group": [*"aabb"], "score": scores})
    try:
        return dry_run(plan, "Q", lambda *_: Rows(frame))
    except BadInput as error:
        return str(error)


@pytest.mark.parametrize(
    ("steps", "question"),
    [
        ([MEANS, {"recode": ["m"], "values": {"10.25": 0}}], {}),
        ([MEANS, {"add": {"d": "m * 2"}}, {"recode": ["d"], "values": {"0": 0}}], {}),
        ([MEANS, {"stack": ["m"], "into": ["k", "m"]}, {"recode": ["m"], "values": {"0": 0}}], {}),
        ([MEANS, {"keep": "m > 11"}], {}),
        ([SPREAD, {"keep": "mean(score, per=group) > 11"}], ARMS),
        ([MEANS, {"add": {"n": "-m"}}, {"first": 1, "by": ["n"]}], ARMS),
        ([MEANS, *WORD, {"keep": "w == 'high'"}], {}),
        ([MEANS, *WORD], {"where": "w == 'high'"}),
        ([MEANS], {"where": "m > 11"}),
        ([MEANS], {"arms": {"a": {"m": 0}}, "estimates": {"e": "mean(a.m)"}}),
        ([SPREAD], {"by": ["m"]} | TESTED),
        ([SPREAD], {"units": ["m"]}),
        ([SPREAD], {"units": ["id"], "eligible": "m > 11"} | TESTED),
    ],
)
def test_the_same_is_said_whatever_the_effect(steps, question):
    assert said(steps, question, 0) == said(steps, question, 2.5)


def test_slips_after_a_choice_by_a_summary_are_still_refused():
    steps = [SPREAD, {"keep": "m > 0"}, {"recode": ["group"], "values": {"a": 0}}]
    assert "'group' holds 'b'" in said(steps, {}, 0)


def test_a_row_that_a_summary_leaves_out_raises_no_alarm():
    steps = [SPREAD, {"keep": "m < 11"}, {"recode": ["group"], "values": {"a": 0}}]
    assert said(steps, {}, 2.5) == ([], [], [])


@pytest.mark.parametrize(
    "question",
    [
        {"test": {"method": "binomial", "against": 0.5}},
        {"estimates": {"e": "quantile(m, max(m))"}},
    ],
)
def test_a_method_quotes_no_value_that_it_refuses(question):
    refusal = said([MEANS], question, 2.5)
    assert "0" in refusal and "10.25" not in refusal and "12.75" not in refusal
