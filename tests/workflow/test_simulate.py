"""`prereg simulate`, the trial at the lock, and the power table."""

import json
import re
import tracemalloc

import pytest
from scipy import stats
from support import PROJECT, Repo, shared

import prereg

PLAN = "prereg/v1.yaml"
POWER = (PROJECT / "prereg/studies/power" / PLAN).read_text()
QUICK = POWER.replace("    truth:", "    runs: 50\n    truth:")
BARE = POWER[: POWER.index("scenarios:")] + POWER[POWER.index("rules:") :]
SCORES = "group,before,after\n" + "".join(
    f"{('control', 'treated')[i % 2]},{i % 7},{i % 11 + 3 * (i % 2)}\n" for i in range(128)
)
ADDENDUM = """\
format: 1
version: 2
title: Another scenario
known_at_lock: The results.
changes:
  - {path: scenarios.planned.given.effect, from: [0, 4], to: [3], reason: Less is likely}
scenarios:
  plain:
    data: scores
    runs: 10
    rows: {group: [control, treated], person: 9}
    columns: {before: "uniform(0, 1)", after: "exponential(2)"}
"""


@pytest.fixture(scope="module")
def power(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("power"))
    repo.prereg("init", "--from", "power")
    return repo, repo.prereg("simulate", "--json").json


def gain(entry):
    return entry["strata"][0]["estimates"]["gain"]


def test_power_is_that_of_the_noncentral_t(power):
    for entry in power[1][:8:2]:
        n, effect, found = entry["given"]["people"], entry["given"]["effect"], gain(entry)
        exact = stats.nct.sf(stats.t.ppf(0.975, 2 * n - 2), 2 * n - 2, effect / 8 * (n / 2) ** 0.5)
        assert (entry["question"], entry["runs"]) == ("H1", 2000)
        assert abs(found["verdicts"]["supported"] - exact) < 3.5 * found["errors"]["supported"]
        assert abs(found["bias"]) < 3.5 * found["bias_error"]
        assert found["bias_error"] == pytest.approx(8 * (2 / n / 2000) ** 0.5, rel=0.05)
        assert found["warnings"] == []


def test_shares_and_coverage_of_the_example(power):
    expected = json.loads(shared("examples/power/expected.json").read_text())
    cases = [(case, question) for case in expected for question in ("H1", "H2")]
    for (case, question), entry in zip(cases, power[1], strict=True):
        assert (entry["scenario"], entry["given"]) == (case["scenario"], case["given"])
        found = gain(entry)["verdicts"] | gain(entry)
        for key, share in case[question].items():
            assert abs(found[key] - share) < 3.5 * (share * (1 - share) / 2000) ** 0.5


def test_false_positives_come_last_and_lead_the_page(power):
    repo = power[0]
    shown = " ".join(repo.prereg("simulate", "H1", "--report", "p.html").out.split())
    warning = f"False-positive rate {gain(power[1][8])['verdicts']['supported']:.1%} where 2.5% was"
    assert warning in shown.partition("WARNING: ")[2] and shown.count("False-positive") == 1
    page = repo.read("p.html")
    assert page.index(warning) < page.index("<table") and page.count("<img") == 2
    assert "over effect" in page and "over people" in page
    assert not (repo.path / "results").exists()


def test_results_follow_from_the_seed_alone(power):
    repo, whole = power
    ours = prereg.simulate("H2", folder=repo.path, scenario="classrooms", workers=2)
    assert [each.document() for each in ours] == whole[9:]
    other = repo.prereg("simulate", "H2", "--scenario", "classrooms", "--seed", 1, "--json").json
    assert gain(other[0])["bias"] != gain(whole[9])["bias"]


def test_memory_does_not_grow_with_the_runs(power):
    peaks = []
    for runs in 1000, 4000:
        tracemalloc.start()
        prereg.simulate("H1", folder=power[0].path, scenario="classrooms", runs=runs, workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--runs", 0], "number of runs"),
        (["--seed", -1], "seed is 0 or more"),
        (["--scenario", "planed"], "Did you mean 'planned'"),
        (["--report", PLAN], "an HTML file"),
    ],
)
def test_bad_usage(power, arguments, message):
    assert message in power[0].prereg("simulate", *arguments, expect=2).err


def test_a_scenario_changes_no_result(tmp_path):
    repo = Repo.create(tmp_path, {PLAN: QUICK})
    repo.prereg("render")
    assert "| 4 | 64 | gain |" in repo.read("docs/PREREG.md").partition("## Sample size")[2]
    assert "from the scenario classrooms: H1, H2." in repo.prereg("lock", "--yes").out
    repo.write("data/scores.csv", SCORES)
    repo.commit()
    before = repo.prereg("run", "H1", "--json", "--workers", 1).json
    repo.commit()
    repo.write("prereg/v2.yaml", ADDENDUM)
    assert "docs/PREREG.md is current" in repo.prereg("render").out
    page = repo.read("docs/prereg/addendum-v2.md")
    assert "| 3 | 64 | gain |" in page and "Scenario classrooms" not in page
    assert "scenario classrooms" not in repo.prereg("lock", "--yes").out
    assert repo.prereg("status", "--json").json["questions"]["H1"]["state"] == "answered"
    repo.prereg("simulate", "--runs", 5)
    assert repo.git("status", "--short") == ""
    assert "No power table was simulated again" in repo.prereg("verify").out
    after = repo.prereg("run", "H1", "--json", "--workers", 1).json
    assert after == before and after["standing"] == "registered"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mean(treated.after)", "mean(treated.aftr)", "no column 'aftr', which H1 reads"),
        ("treated: {group: treated}", "treated: {group: active}", "the arm 'treated' is empty"),
        ("normal(50, 10)", "50", "The term 'before' is aliased"),
        ("    models:", "    gate: H1.gain.value > 99\n    where: after > 999\n    models:", "H2"),
        (
            "      gain: mean",
            "      odd: {value: f(treated.after), interval: null, rule: null}\n      gain: mean",
            "own.py:f failed at line 2: ZeroDivisionError",
        ),
    ],
)
def test_lock_refuses_a_plan_that_fails_on_a_scenario(tmp_path, old, new, message):
    plan = POWER.replace(old, new).replace("    arms:", "    functions: {f: own.py:f}\n    arms:")
    repo = Repo.create(tmp_path, {PLAN: plan, "own.py": "def f(x):\n    return 1 / 0\n"})
    refusal = repo.prereg("lock", "--yes", expect=2).err
    assert message in refusal and f"{PLAN}:" in refusal and repo.git("tag") == ""


def test_failed_runs_are_counted_and_do_not_stop_a_lock(tmp_path):
    plan = POWER.replace(
        "before: normal(50, 10)",
        "before: bernoulli(0.5, per=group) + normal(0, 1) * bernoulli(0.005)",
    )
    repo = Repo.create(tmp_path, {PLAN: plan})
    locked = repo.prereg("lock", "--yes").out
    assert re.search(
        r"H2 failed on \d of 10 data sets from the scenario classrooms.*aliased", locked
    )
    (entry,) = repo.prereg(
        "simulate", "H2", "--scenario", "classrooms", "--runs", 20, "--json"
    ).json
    assert gain(entry)["verdicts"]["not_computed"] == pytest.approx(0.995**128, abs=0.35)
    assert sum(gain(entry)["verdicts"].values()) == pytest.approx(1)
    assert "aliased" in gain(entry)["reason"]


def test_late_data_without_a_scenario(tmp_path):
    repo = Repo.create(tmp_path, {PLAN: BARE})
    assert "--draft" in repo.prereg("simulate", expect=2).err
    assert "The analysis of H1, H2 is untried" in repo.prereg("lock", "--yes").out
    draft = repo.prereg("simulate", "--draft").out
    assert "addendum" in draft and "unit: 64" in draft
    repo.write("prereg/v2.yaml", ADDENDUM[: ADDENDUM.index("changes:")] + draft)
    assert "scenario scores: H1, H2." in repo.prereg("lock", "--yes").out


@pytest.mark.parametrize("starter", ["survey", "stages"])
def test_a_draft_runs_as_it_stands(tmp_path, starter):
    repo = Repo(tmp_path)
    repo.prereg("init", "--from", starter)
    repo.write(PLAN, (repo.read(PLAN) + repo.prereg("simulate", "--draft").out).encode())
    ran = repo.prereg("simulate", "--runs", 2, "--workers", 1, "--json")
    assert ran.json and "not_computed" not in ran.out


TWO_SOURCES = """\
format: 1
version: 1
title: A program, then people (synthetic data)
known_at_lock: Nothing.
data:
  people: {path: people.csv, rows: 20}
experiments:
  slow:
    {kind: command, command: [sleep, 9999], measures: [y], cells: [{k: [1, 2], seed: [1, 2, 3]}]}
  asked: {kind: table, data: people}
rules:
  differs: {cases: [{verdict: differs, when: p < 0.05}, {verdict: not_shown}]}
  all: {cases: [{verdict: all, when: found == n}, {verdict: fewer}]}
questions:
  first:
    experiment: slow
    by: [k]
    estimates: {e: mean(y)}
    test: {method: t}
    rule: differs
    overall: {count: {found: e.verdict == 'differs'}, rule: all}
  second:
    experiment: asked
    gate: first.verdict == 'all'
    units: [id]
    arms: {a: {g: a}, b: {g: b}}
    equal: [age]
    estimates: {e: mean(b.x - a.x)}
    test: {method: t}
    rule: differs
    parts: {young: {where: age < 5}}
scenarios:
  cells:
    experiment: slow
    given: {size: 2}
    columns: {y: "normal(size * k, 1)"}
    truth: {first.e: size * k}
  people:
    data: people
    given: {size: [0, 50]}
    rows: {g: [a, b], id: 10}
    columns: {age: id, x: "normal(0, 1, per=g) + normal(0, 0.3)"}
    truth: {second.e: 0}
"""


def test_cells_strata_and_a_gate_on_other_rows(tmp_path):
    repo = Repo.create(tmp_path, {PLAN: TWO_SOURCES})
    first, gated, shut, opened = repo.prereg("simulate", "--runs", 1000, "--json").json
    critical = stats.t.ppf(0.975, 2)
    both = stats.nct.sf(critical, 2, 2 * 3**0.5) * stats.nct.sf(critical, 2, 4 * 3**0.5)
    assert first["verdicts"]["all"] == pytest.approx(both, abs=0.05)
    assert [each["estimates"]["e"]["truth"] for each in first["strata"]] == [2, 4]
    closed = [x["strata"][0]["verdicts"].get("not_tested") for x in (gated, shut, opened)]
    assert closed == [first["verdicts"]["fewer"], pytest.approx(1, abs=0.01), None]
    assert opened["borrowed"] == {"slow": "cells"} and opened["parts"]["young"]["runs"] == 1000
    (warning,) = opened["strata"][0]["estimates"]["e"]["warnings"]
    assert "where 5% was meant: the verdict is 'differs'" in warning
    assert "(overall)" in repo.prereg("simulate", "first", "--runs", 10).out
    # A column that only `equal` names is read from a file, too.
    repo.write(
        "people.csv",
        "g,id,age,x\n" + "".join(f"{g},{i},{i},{i % 3}\n" for g in "ab" for i in range(10)),
    )
    repo.prereg("plan", "second")
