"""Reports of other shapes of question, made below the command line."""

import json

import numpy as np
import polars as pl
import pytest
from prereg.engine.analysis.answer import analyse
from prereg.engine.data.rows import Rows
from prereg.guard.standing.timeline import Milestone
from prereg.report.closeness import Closeness
from prereg.report.pages.files import question_files
from prereg.spec.compiled.names import context_of
from prereg.spec.load import load_plan
from prereg.spec.results.analysis import Ruling
from prereg.spec.results.result import CellNote, Deviation, Original, Result

SIGN = {"cases": [{"verdict": "up", "when": "low > 0", "then": "Ship."}, {"verdict": "flat"}]}
GAIN = {"estimates": {"gain": "mean(b - a)"}, "interval": {"method": "t"}, "rule": "sign"}
MOVES = pl.DataFrame({"a": [1.0, 2, 3, 4, 5, 6], "b": [3.0, 4.5, 5, 4, 3, 8], "site": [*"xxxyyy"]})


def planned(questions, **rules):
    plan = {
        "format": 1,
        "version": 1,
        "title": "Synthetic",
        "known_at_lock": "Nothing.",
        "constants": {"margin": 0.01},
        "data": {"d": {"path": "d.csv"}},
        "experiments": {"E": {"kind": "table", "data": "d"}},
        "rules": {"sign": SIGN} | rules,
        "questions": {name: {"experiment": "E"} | each for name, each in questions.items()},
    }
    return load_plan({"prereg/v1.yaml": json.dumps(plan).encode()})


def report(plan, frame, missing=(), milestones=(), **fields):
    def rows(*_):
        return Rows(frame, missing)

    usual = {"question": "Q", "hypothesis": None, "tag": "prereg-v1", "standing": "registered"}
    result = Result(**dict(analyse(plan, "Q", rows, None)), **usual | fields, missing=[*missing])
    return {k: v.decode() for k, v in question_files(result, plan, rows, milestones).items()}


@pytest.mark.parametrize(
    ("condition", "given", "nearest"),
    [
        ("low > margin", {"low": 0.03}, ["no if low = 0.01 (0.02 away)"]),
        ("low >= margin", {"low": 0.01}, ["no if low < 0.01 (on the threshold)"]),
        ("abs(value) < margin", {"value": -0.008}, ["no if value = -0.01 (0.002 away)"]),
        ("high - low < 1", {"low": 0.5, "high": 1.25}, ["no if high - low = 1 (0.25 away)"]),
        ("n >= 9.5", {"n": 12}, ["no if n = 9 (2.5 away)"]),
        ("low > 0 or p < 0.05", {"low": 1.0, "p": 0.01}, []),
        ("low <= 0 <= high", {"low": 0.0, "high": 0.0}, ["no if low > 0 (on the threshold)"]),
        ("low > 1 or high < 2", {"low": 1.25, "high": 2.5}, ["no if low = 1 (0.25 away)"]),
    ],
)
def test_the_nearest_other_verdict(condition, given, nearest):
    rule = {"cases": [{"verdict": "yes", "when": condition}, {"verdict": "no"}]}
    plan = planned({"Q": GAIN | {"rule": "r", "test": {"method": "t"}}}, r=rule)
    closeness = Closeness(context_of(plan, "Q"), "r")
    turns = closeness.turns(Ruling(rule="r", case=0, given=given))
    assert [turn.brief() for turn in turns] == nearest


def test_a_verdict_over_strata_shows_its_count_and_each_stratum():
    most = {"cases": [{"verdict": "general", "when": "wins >= 2"}, {"verdict": "local"}]}
    overall = {"count": {"wins": "gain.low > 0"}, "rule": "most"}
    page = report(planned({"Q": GAIN | {"by": ["site"], "overall": overall}}, most=most), MOVES)
    assert "**Verdict:** local" in page["report.md"]
    assert "wins is 1, 1 from the threshold: at 2 the verdict would be general" in page["report.md"]
    assert "| x | gain | 3 | 2.167 | \\[1.450, 2.884\\] | up |" in page["report.md"]


def test_a_stratum_that_no_case_could_judge_is_listed_with_its_reason():
    rule = {"cases": [{"verdict": "wide", "when": "spread > 1"}, {"verdict": "narrow"}]}
    question = {"by": ["a"], "estimates": {"spread": "sd(b)"}, "decide": "r"}
    page = report(planned({"Q": question}, r=rule), MOVES)["report.md"]
    assert "6 not_computed" in page
    assert "a=6: not_computed. 'spread > 1' cannot be evaluated" in page


def test_a_shut_gate_draws_nothing():
    files = report(planned({"first": GAIN, "Q": GAIN | {"gate": "first.gain > 100"}}), MOVES)
    assert "**Verdict:** not_tested" in files["report.md"]
    assert not [name for name in files if name.endswith(".svg")]


def test_a_missing_file_is_not_computed_with_its_reason():
    note = CellNote(experiment="E", factors={}, state="failed", reason="It has 3 rows.")
    page = report(planned({"Q": GAIN}), pl.DataFrame(), [note])["report.md"]
    opening, rest = page.split("## The registered rule")
    assert "**Verdict:** not_computed" in opening and "It has 3 rows" in opening
    assert "## Missing cells" in rest


def test_an_amended_result_keeps_the_original_its_deviations_and_the_order_of_events():
    plan = planned({"Q": GAIN | {"where": "site == 'x'"}})
    first = analyse(planned({"Q": GAIN}), "Q", lambda *_: Rows(MOVES), None)
    libraries = {"numpy": ("2.1", "2.2")}
    lock = Milestone(
        "prereg-v1",
        "abc",
        "2026-01-01",
        "T",
        "K",
        {"d.csv": False},
        {"E": 1},
        libraries,
        seen=[],
        known_limits=[],
        decisions=[],
    )
    page = report(
        plan,
        MOVES,
        milestones=[lock],
        standing="amended_after_results",
        original=Original(tag="prereg-v1", **dict(first)),
        deviations=[Deviation(kind="deviation", what="d.csv replaced", reason="A typo")],
    )["report.md"]
    for words in [
        "**Verdict:** up\n- **Consequence:** Ship.\n- **Originally:** flat, under prereg-v1",
        "| gain | flat | up |",
        "| deviation | d.csv replaced | A typo |",
        "d.csv did not yet exist at the lock",
        "numpy was 2.1 at the lock and 2.2 in the runs",
    ]:
        assert words in page


def test_independent_arms_are_drawn_side_by_side():
    arms = {"old": {"site": "x"}, "new": {"site": "y"}}
    question = GAIN | {"arms": arms, "estimates": {"gain": "mean(new.b) - mean(old.b)"}}
    files = report(planned({"Q": question}), MOVES)
    assert ">new.b<" in files["figures/compared.svg"] and ">old.b<" in files["figures/compared.svg"]
    assert "Each arm's median" in files["report.md"]


@pytest.mark.parametrize("values", [[5.0] * 2000, [1e-300, 1e150] * 1000, [0.0, 1.0] * 1000])
def test_degenerate_values_still_give_a_report(values):
    frame = pl.DataFrame({"a": values, "b": values})
    assert "**Verdict:** " in report(planned({"Q": GAIN}), frame)["report.md"]


def test_a_large_table_gives_a_small_report():
    a, b = np.random.default_rng(0).normal(size=(2, 100_000))
    files = report(planned({"Q": GAIN | {"eligible": "a > 0"}}), pl.DataFrame({"a": a, "b": b}))
    assert f"Excluded {(a <= 0).sum():,} " in files["report.md"]
    assert "figures/compared.svg" in files
    assert len(files["report.html"]) < 250_000
