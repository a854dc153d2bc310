"""Interim analyses. All data are synthetic."""

import json

import polars as pl
import pytest
from prereg.engine.analysis.answer import analyse
from prereg.engine.analysis.before_lock.dry_run import dry_run
from prereg.engine.analysis.collection import collected
from prereg.engine.data.rows import Rows
from prereg.spec.compiled.depends import definition, questions_for
from prereg.spec.compiled.names import context_of
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from scipy import stats
from support import Repo

PLAN = """format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
constants: {least: 0}
data:
  t: {path: t.csv, person: pid}
experiments:
  e: {kind: table, data: t}
samples:
  usable:
    experiment: e
    size: 120
    order: [started]
    interims: {at: [40, 80], stop: H1.gain.verdict == 'shown', spending: obrien_fleming}
  early: {sample: usable, steps: [{keep: started < 100}]}
rules:
  significant: {cases: [{verdict: shown, when: p < alpha}, {verdict: not_shown}]}
questions:
  H1:
    sample: usable
    estimates: {gain: mean(x)}
    interval: {method: t}
    test: {method: t}
    rule: significant
    parts:
      wide: {interval: {method: t, level: 0.9}}
  H2: {sample: early, estimates: {start: mean(started)}}
"""
STOP = "H1.gain.verdict == 'shown'"
UNSPENT = (", spending: obrien_fleming", "")
LEVELS = [2.070114e-4, 1.202440e-2, 4.625625e-2]  # rpact's, two-sided


def text_with(*edits):
    text = PLAN
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


def plan_with(*edits):
    return load_plan({"prereg/v1.yaml": text_with(*edits).encode()})


def people(count, mean=0.4375):
    """With this mean, the t test's p is 0.009 at 40 and 0.0002 at 80. The newest come first."""
    order = range(count)[::-1]
    x = [mean + (-1) ** at for at in order]
    return pl.DataFrame({"pid": [f"p{at}" for at in order], "started": order, "x": x})


def answer(frame, *edits, question="H1"):
    return analyse(plan_with(*edits), question, lambda *_: Rows(frame), None)


def progress(frame, *edits):
    return collected(context_of(plan_with(*edits), "H2"), "usable", lambda *_: Rows(frame), None)


@pytest.mark.parametrize("count", [80, 85, 200])
def test_the_answer_is_the_one_where_it_stopped(count):
    found = answer(people(count))
    assert found.model_dump()["interims"] == [
        {"n": 40, "alpha": pytest.approx(LEVELS[0]), "stopped": False},
        {"n": 80, "alpha": pytest.approx(LEVELS[1]), "stopped": True},
    ]
    gain = found.strata[0].estimates["gain"]
    expected = stats.ttest_1samp(people(80)["x"], 0).confidence_interval(1 - LEVELS[1])
    assert (gain.low, gain.high, gain.level) == pytest.approx((*expected, 1 - LEVELS[1]))
    assert found.stopped_early
    assert found.flow[-1].units == found.parts["wide"].strata[0].n == 80
    assert 0.9 < found.parts["wide"].strata[0].estimates["gain"].level < gain.level


def test_questions_further_down_stop_with_it():
    derived = "  H3: {from: {question: H1}, estimates: {seen: mean(n)}}\n"
    gated = f"  H4: {{experiment: e, gate: {STOP}, estimates: {{seen: H1.n}}}}\n"
    edit = ("  H2:", f"{derived}{gated}  H2:")
    assert answer(people(120), question="H2").strata[0].n == 80
    for question in ("H3", "H4"):
        assert answer(people(120), edit, question=question).strata[0].estimates["seen"].value == 80


@pytest.mark.parametrize(
    ("count", "stopped"), [(0, []), (39, []), (47, [False]), (85, [False, True])]
)
def test_collected_lists_the_interims_that_are_due(count, stopped):
    found = progress(people(count))
    assert (found.people, [each.stopped for each in found.interims]) == (count, stopped)
    assert found.is_complete == any(stopped)


def test_the_last_analysis_has_the_alpha_that_is_left():
    found = answer(people(130, mean=0.183))
    gain = found.strata[0].estimates["gain"]
    assert [each.alpha for each in found.interims] == pytest.approx(LEVELS)
    assert LEVELS[2] < gain.p < 0.05
    assert (gain.verdict, found.stopped_early) == ("not_shown", False)


@pytest.mark.parametrize(("count", "sizes"), [(30, [30]), (40, [40, 40]), (60, [40, 60])])
def test_a_study_that_ends_short_has_a_final_analysis(count, sizes):
    found = answer(people(count))
    assert [each.n for each in found.interims] == sizes
    assert 0.0499 < found.interims[-1].alpha <= 0.05
    assert (found.strata[0].n, found.stopped_early) == (count, False)


def test_a_one_sided_test_against_a_margin():
    margin = "test: {method: t, against: -0.2, alternative: greater}\n    alpha: 0.025"
    found = answer(people(120, mean=0.2375), ("test: {method: t}", margin))
    assert [each.alpha for each in found.interims] == pytest.approx([x / 2 for x in LEVELS[:2]])
    assert found.strata[0].estimates["gain"].level == pytest.approx(1 - LEVELS[1])


@pytest.mark.parametrize(
    ("stop", "size"),
    [
        ("H1.gain.p < alpha", 80),
        ("H1.gain.low > least", 80),
        ("H1.wide.gain.low > 5 or n == 40", 40),
        ("H1.gain.low > 5", 120),
    ],
)
def test_what_stop_can_read(stop, size):
    assert answer(people(120), (STOP, stop)).strata[0].n == size


def test_a_stop_that_cannot_be_evaluated_goes_on_and_says_so():
    frame = people(120).with_columns(x=pl.when(pl.col("started") < 40).then(1.0).otherwise("x"))
    first, second = progress(frame).interims
    assert (first.stopped, first.undecided, second.undecided) == (False, True, False)


def test_without_its_own_code_nobody_guesses_where_it_stopped():
    own = (
        "estimates: {gain: mean(x)}",
        "functions: {f: f.py:f}\n    estimates: {gain: mean(x), y: f(x)}",
    )
    edits = [
        own,
        (STOP, "H1.y > 0"),
        UNSPENT,
        ("    test: {method: t}\n    rule: significant\n", ""),
    ]
    edits += [("    interval: {method: t}\n", ""), ("{interval: {method: t, level: 0.9}}", "{}")]
    found = answer(people(120), *edits, question="H2")
    assert found.strata[0].estimates["start"].reason_code == "needs_own_code"
    assert not found.interims


def test_other_results_have_no_new_keys():
    found = answer(people(120), ("    interims:", "    #")).model_dump()
    assert not {"interims", "stopped_early"} & {*found, *found["parts"]["wide"]}


@pytest.mark.parametrize(
    "edit",
    [
        ("p < alpha", "p <= alpha"),
        ("least: 0", "least: 1"),
        ("  H1:\n", "  H1:\n    alpha: 0.01\n"),
    ],
)
def test_what_stop_reads_defines_every_question_on_the_sample(edit):
    stop = (STOP, f"{STOP} and H1.gain > least")
    assert questions_for(plan_with(stop), "H2") == ["H2", "H1"]
    assert definition(plan_with(stop), "H2") != definition(plan_with(stop, edit), "H2")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("[40, 80]", "[80, 40]"), "above the one before"),
        (("[40, 80]", "[0]"), "above 0"),
        (("[40, 80]", "[40, 120]"), "comes before `size`"),
        (("    size: 120\n", ""), "needs `size`"),
        ((STOP, "H1.gain >"), "stop"),
        ((STOP, "H1.gain.p"), "no condition"),
        ((STOP, "H9.gain > 0"), "not defined"),
        ((STOP, "mean(x) > 0"), "cannot stand here"),
        ((STOP, "n > 50"), "names no question"),
        (("== 'shown'", "== 'shwon'"), "never gives 'shwon'"),
        ((STOP, "H1.gain > 1"), "no test and no interval"),
        (("  H1:\n    sample: usable", "  H1:\n    experiment: e"), "not answered on this sample"),
        (("early: {", f"early: {{size: 9, interims: {{at: [5], stop: {STOP}}}, "), "Keep one"),
        (
            ("mean(x)}", "mean(x), up: {value: mean(x), test: {method: t, alternative: less}}}"),
            "one-sided and two-sided",
        ),
    ],
)
def test_mistakes(edit, said):
    with pytest.raises(BadInput, match=said):
        plan_with(edit)


@pytest.mark.parametrize(
    ("edits", "is_flawed"),
    [
        ([], False),
        ([UNSPENT], True),
        ([UNSPENT, (STOP, "H1.gain.low > 0")], True),
        ([UNSPENT, (STOP, "H1.gain.p < 0.001")], False),
        ([UNSPENT, (STOP, "H2.start > 30")], False),
        ([("p < alpha", "p < 0.05")], True),
        ([("p < alpha", "statistic > 2")], True),
        ([("least: 0", "alpha: 0.05")], True),
        ([(STOP, "H1.gain.p < 0.05")], True),
        ([(STOP, f"{STOP} or H1.gain.p > 0.5")], False),
        ([(STOP, "not H1.gain.p > 0.05")], True),
    ],
)
def test_flaws(edits, is_flawed):
    expected = ["repeated_tests"] * is_flawed
    for frame in (people(120), pl.DataFrame()):
        found = dry_run(plan_with(*edits), "H1", lambda *_, frame=frame: Rows(frame)).flaws
        assert [each.flaw.flag for each in found if each.question == "H1"] == expected
    assert list(answer(people(120), *edits).strata[0].estimates["gain"].flaws) == expected


def test_every_output_says_where_it_stopped(tmp_path):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": PLAN, "t.csv": people(120).write_csv()})
    levels = "0.000207 at 40, 0.01202 at 80 and 0.04626 at 120"
    for form in ("osf", "aspredicted"):
        assert levels in repo.prereg("render", "--form", form).out
    repo.prereg("render")
    repo.prereg("lock", "--yes", accept_flaws=False)
    assert levels in repo.read("docs/PREREG.md")
    assert "tends to be too large" in " ".join(repo.prereg("run", "--all").out.split())
    report = repo.read("results/H1/report.md")
    assert "Stopped early, at the interim analysis of 80" in report
    assert "98.7976% CI" in report
    assert "95%" not in report
    assert "level 0.95" not in report
    assert len(repo.prereg("rows", "H1").out.splitlines()) == 81
    repo.commit()
    assert "Verified" in repo.prereg("verify").out


def test_a_simulation_gives_the_expected_size(tmp_path):
    scenario = """scenarios:
  s:
    data: t
    given: {effect: [0, 5], count: [120, 100]}
    rows: {pid: count}
    columns: {started: pid, x: 'normal(effect, 1)'}
"""
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": PLAN + scenario})
    found = json.loads(repo.prereg("simulate", "H1", "--runs", 2000, "--json").out)
    by_given = {tuple(each["given"].values()): each for each in found}
    assert by_given[5, 120]["expected_size"] == 40
    # Under the null, 0.02% stop at 40 and 1.19% at 80.
    assert by_given[0, 120]["expected_size"] == pytest.approx(119.5, abs=0.4)
    assert "short" not in by_given[0, 120]
    assert by_given[0, 100]["short"] == pytest.approx(0.988, abs=0.01)
    shown = by_given[0, 120]["strata"][0]["estimates"]["gain"]["verdicts"]["shown"]
    assert shown == pytest.approx(0.05, abs=0.015)


def test_a_draft_scenario_reaches_the_size(tmp_path):
    steps = ("    size: 120\n", "    size: 120\n    steps: [{keep: check == 'pass'}]\n")
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": text_with(steps)})
    draft = repo.prereg("simulate", "--draft").out
    assert "pid: 180" in draft
    assert "started: pid" in draft
    assert " x: " in repo.prereg("simulate", "H2", "--draft").out  # which only `stop` needs
    repo.write("prereg/v1.yaml", text_with(steps) + draft)
    said = " ".join(repo.prereg("simulate", "H1", "--runs", 10).out.split())
    assert "expected size" in said
    assert "runs out" not in said


def test_the_lock_warns_of_a_scenario_with_too_few(tmp_path):
    scenario = """scenarios:
  s: {data: t, runs: 10, rows: {pid: 60}, columns: {started: pid, x: 'normal(0, 1)'}}
"""
    files = {"prereg/v1.yaml": PLAN + scenario, "t.csv": people(120).write_csv()}
    said = Repo.create(tmp_path, files).prereg("lock", "--yes").text
    assert "at most 60 of its 120" in " ".join(said.split())
