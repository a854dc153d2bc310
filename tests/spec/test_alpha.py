"""The significance level: who sets it, who reads it, and what it is part of."""

import json

import pytest
from prereg.spec.addenda.edits import as_changes
from prereg.spec.compiled.depends import definition
from prereg.spec.compiled.names import context_of
from prereg.spec.load import load_plan
from prereg.spec.loading.tree import InvalidPlan
from prereg.spec.stored import resolved

CASES = [{"verdict": "shown", "when": "p < alpha"}, {"verdict": "not_shown"}]
TESTED = {"experiment": "e", "estimates": {"m": "mean(x)"}, "test": {"method": "t"}}


def file_of(version=1, **keys):
    head = {"format": 1, "version": version, "title": "T", "known_at_lock": "Nothing."}
    return {f"prereg/v{version}.yaml": json.dumps(head | keys).encode()}


def first(question=None, examples=(), **keys):
    return file_of(
        data={"t": {"path": "t.csv"}},
        experiments={"e": {"kind": "table", "data": "t"}},
        rules={"r": {"cases": CASES, "examples": list(examples)}},
        questions={
            "reads": TESTED | {"rule": "r"} | (question or {}),
            "idle": TESTED,
            "averages": TESTED | {"test": {"method": "t", "per": "g"}},
        },
        **keys,
    )


def test_a_part_comes_before_its_question_and_that_before_the_plan():
    parts = {"same": {"where": "x > 0"}, "own": {"alpha": 0.1}}
    plan = load_plan(first({"alpha": 0.02, "parts": parts}, alpha=0.01))
    labels = ["idle", "reads", "reads.same", "reads.own"]
    assert [context_of(plan, label).alpha for label in labels] == [0.01, 0.02, 0.02, 0.1]


def test_it_is_stored_only_if_set():
    assert "alpha" not in json.dumps(resolved(load_plan(first()))).replace("p < alpha", "")
    assert resolved(load_plan(first(alpha=0.01)))["alpha"] == 0.01


def test_an_addendum_amends_only_the_questions_that_rest_on_it():
    change = {"path": "alpha", "from": 0.05, "to": 0.01, "reason": "Stricter."}
    old, new = load_plan(first()), load_plan(first() | file_of(2, changes=[change]))
    amended = [name for name in old.questions if definition(old, name) != definition(new, name)]
    assert (new.alpha, amended) == (0.01, ["reads", "averages"])


def test_an_edit_becomes_a_change():
    assert as_changes(first(), first(alpha=0.01)) == [("alpha", 0.05, 0.01)]


def test_examples_get_it_unless_they_give_their_own():
    examples = [
        {"given": {"p": 0.03}, "verdict": "not_shown"},
        {"given": {"p": 0.03, "alpha": 0.05}, "verdict": "shown"},
    ]
    assert load_plan(first(examples=examples, alpha=0.01)).alpha == 0.01


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({}, "alpha"),
        ({"constants": {"alpha": 0.1}}, "constant"),
        ({"question": {"estimates": {"alpha": "mean(x)"}}}, "estimate"),
        ({"question": {"by": ["alpha"]}}, "by"),
    ],
)
def test_the_plans_own_names_come_first(keys, kind):
    context = context_of(load_plan(first(**keys)), "reads")
    assert context.resolve(("alpha",), "estimate").kind == kind
    assert context.flag_place("alpha > 3") == ("unit" if kind == "alpha" else "estimate")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (first(alpha=5), "0.5"),
        (first(alpha="five"), "number"),
        (first({"alpha": 0}), "alpha"),
        (first({"estimates": {"m": "mean(x) - alpha"}}), "for rules and conditions"),
        (first() | file_of(2, alpha=0.01), "path: alpha, from: 0.05, to: 0.01"),
    ],
)
def test_mistakes(files, message):
    with pytest.raises(InvalidPlan, match=message):
        load_plan(files)
