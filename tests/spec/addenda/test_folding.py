"""Addenda, inheritance and decision records."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prereg.spec.addenda.decisions import waiting
from prereg.spec.addenda.diff import diff_plans
from prereg.spec.addenda.edits import as_changes
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from support import PROJECT

V1 = """\
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
constants: {margin: 0.01}
experiments:
  E2: {kind: command, command: [go], measures: [y], timeout: 5, cells: [{seed: [1, 2], lr.max: 3}]}
  E3: {like: E2, workers: 2}
  E4: {like: E3, memory: 1 GB}
questions:
  Q:
    experiment: E2
    estimates: {C-1: mean(y), C-2: {value: sd(y), interval: null}}
    interval: {method: bootstrap}
    parts: {p: {estimates: [C-1], where: seed > 1}}
  Later: {hypothesis: It holds., defined_in: 2}
"""
DEFINED = {"Later": {"experiment": "E2", "estimates": {"m": "mean(y)"}}}


def addendum(*changes, version=2, **keys):
    listed = [
        dict(zip(["path", "from", "to", "reason"], [*c, "Why"], strict=True)) for c in changes
    ]
    head = {"format": 1, "version": version, "title": "t", "known_at_lock": "k", "changes": listed}
    return {f"prereg/v{version}.yaml": json.dumps(head | keys, indent=1).encode()}


def record(name="ADR-9", status="accepted", **keys):
    head = {"id": name, "title": "t", "status": status, "date": "2026-10-15", "context": "c"}
    body = head | {"options": {"A": "a"}, "choice": "A"} | keys
    return {f"prereg/decisions/{name}.yaml": json.dumps(body).encode()}


def load(files, overrides=None):
    return load_plan({"prereg/v1.yaml": V1.encode()} | files, overrides)


def test_a_change_reaches_down_the_chain_of_like_and_never_up():
    plan = load(
        addendum(("experiments.E2.timeout", 5, 9), ("experiments.E3.cells[0].lr.max", 3, 4))
    )
    assert [e.timeout for e in plan.experiments.values()] == [9, 9, 9]
    assert [e.cells[0]["lr.max"] for e in plan.experiments.values()] == [3, 4, 4]


def test_null_removes_an_inherited_key():
    plan = load(addendum(("experiments.E3.timeout", 5, None)))
    assert [e.timeout for e in plan.experiments.values()] == [5, None, None]


def test_a_part_inherits_picks_and_changes_alone():
    changes = [
        ("questions.Q.estimates.C-1", "mean(y)", "median(y)"),
        ("questions.Q.parts.p.interval.level", 0.95, 0.9),
    ]
    question = load(addendum(*changes)).questions["Q"]
    assert question.parts["p"].estimates == {"C-1": "median(y)"}
    assert (question.interval.level, question.parts["p"].interval.level) == (0.95, 0.9)


def test_an_announced_question_keeps_its_hypothesis_and_may_be_put_off():
    assert load(addendum(questions=DEFINED)).questions["Later"].hypothesis == "It holds."
    later = addendum(("questions.Later.defined_in", 2, 3), version=3, questions=DEFINED)
    assert load(addendum() | later).questions["Later"].is_defined


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (addendum(("constants.margin", 0.02, 1)), r"v2.yaml:9:12: .*in force is 0.01, not 0.02"),
        (addendum(("constants.margin", None, 1)), "in force is 0.01, not nothing"),
        (addendum(("constants.margn", 0.01, 1)), "Did you mean 'margin'"),
        (addendum(("experiments.E2.timeout", 5, "x")), r"^prereg/v2.yaml:10:10: .*a number"),
        (addendum(("experiments.E2.timout", None, 3)), r"^prereg/v2.yaml:.*mean 'timeout'"),
        (addendum(("experiments.E2.cells.1.seed", 1, 2)), "is a list of 1"),
        (addendum(("title", "Synthetic", "Other")), "A path starts with"),
        (addendum(constants={"margin": 2}), "Alter it under `changes`"),
        (addendum(version=3), "v2.yaml: There is no such file"),
        (addendum() | addendum(version=3, questions=DEFINED), "announced for version 2"),
        (addendum(questions={"Later": DEFINED["Later"] | {"hypothesis": "No."}}), "differs from"),
        (record(fixes={"experiments.E3.timeout": 6}), "ADR-9 fixes this at 6, but the plan has 5"),
        (record(fixes={"experiments.E3.timout": 5}), "Did you mean 'timeout'"),
        (record(choice="B"), "one of the options"),
        (record(date="2026-13-45"), "Expected a day"),
    ],
)
def test_refused(files, says):
    with pytest.raises(BadInput, match=says):
        load(files)


def test_the_ways_past_a_fix():
    fix = record(fixes={"experiments.E3.timeout": 5})
    through_like = addendum(("experiments.E2.timeout", 5, 9))
    with pytest.raises(BadInput, match="ADR-9 fixes"):
        load(fix | through_like)
    for plan in (
        load(fix | addendum(("experiments.E3.timeout", 5, 9))),
        load(fix | through_like | record("ADR-10", fixes={"experiments.E3.timeout": 9})),
        load(through_like | record(status="proposed", fixes={"experiments.E3.timeout": 5})),
        load(fix, {"experiments.E3.timeout": 9}),
    ):
        assert plan.experiments["E3"].timeout == 9


def test_a_change_from_another_value_does_not_excuse_a_fix():
    with pytest.raises(BadInput, match="ADR-9 fixes"):
        load(addendum(("constants.margin", 0.01, 0.02)) | record(fixes={"constants.margin": 0.03}))


def test_a_fix_waits_for_its_entry():
    assert "experiments.E9" in waiting(load(record(fixes={"experiments.E9.timeout": 1})))[0]


def test_the_nearest_listed_ancestor_decides_what_is_comparable():
    apart = record(incomparable=["E2", "E3"])
    assert load(apart, {"questions.Q.experiment": ["E3", "E4"]}).questions["Q"].is_defined
    with pytest.raises(BadInput, match=r"E2 and E4 \(like E3\), which ADR-9"):
        load(apart, {"questions.Q.parts.p.experiment": "E4"})


EDITS = [
    ("0.01", "0.02, other: 1"),
    ("timeout: 5, ", ""),
    ("[1, 2]", "[1, 2, 3]"),
    ("lr.max: 3", "lr.max: 3.0"),
    ("workers: 2", "timeout: 7"),
    ("like: E3", "like: E2"),
    ("questions:", "  E5: {like: E4, command: [stop]}\nquestions:"),
    ("C-1: mean(y)", "C-1: {value: mean(y), test: null}"),
    (", interval: null", ""),
    ("{method: bootstrap}", "{method: bootstrap, level: 0.9}"),
    ("[C-1]", "[C-2], interval: null"),
    ("seed > 1}", "seed > 0}, q: {where: seed < 2}"),
    ("  Later: {hypothesis: It holds., defined_in: 2}", "locks: [notes.md]"),
]


@given(st.lists(st.sampled_from(EDITS), unique=True))
def test_changes_made_from_edits_give_the_edited_plan(edits):
    text = V1
    for old, new in edits:
        text = text.replace(old, new)
    edited = {"prereg/v1.yaml": text.encode()}
    plan = load(addendum(*as_changes({"prereg/v1.yaml": V1.encode()}, edited)))
    assert [d.path for d in diff_plans(load(edited), plan)] == ["versions"]


def test_the_manuals_addendum_fits_the_starter():
    [example] = re.findall(r"```yaml\n(.*?)```", (PROJECT / "docs/addenda.md").read_text(), re.S)
    starter = (PROJECT / "prereg/studies/command/prereg/v1.yaml").read_bytes()
    plan = load_plan({"prereg/v1.yaml": starter, "prereg/v2.yaml": example.encode()})
    assert plan.experiments["sweep"].cells[0]["seed"][-1] == 70
