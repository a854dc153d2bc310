"""Samples through the command line: files, standing, own steps and private data. All synthetic."""

import json
import statistics

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import Repo
from sweep import ROWS, amend, locked, question, result, standing, sweep, sweep_plan, table, value

ARMS = {"a": {"group": "a"}, "b": {"group": "b"}}
GAIN = {"sample": "S", "arms": ARMS, "estimates": {"gain": "mean(b.y) - mean(a.y)"}, "rule": "gain"}
KEEP = {"keep": "y > floor", "reason": "Too low"}
OWN = """\
import os

def doubled(rows):
    open(os.environ.get("RAN", "ran"), "w").close()
    return rows[rows.y > 10].assign(y=lambda kept: 2 * kept.y)

def broken(rows):
    raise ValueError(rows.to_dict())

def means(rows):
    return rows.groupby("group")[["y"]].mean()
"""


def study(folder, steps, content=None, *, asked=None, data=None, files=None):
    plan = sweep_plan(
        constants={"least": 5, "floor": 10},
        data={"t": {"path": "t.csv"} | (data or {})},
        experiments={"E": {"kind": "table", "data": "t"}},
        samples={"all": {"experiment": "E", "steps": steps}, "S": {"sample": "all"}},
        questions={"Q": GAIN | (asked or {})},
    )
    plan = json.dumps(json.loads(plan), indent=1)
    own = {"prereg/v1.yaml": plan, "t.csv": content or table(), "own.py": OWN}
    return Repo.create(folder / "study", own | (files or {}))


def kept(group, least=10):
    return [y for each, y in ROWS if each == group and y > least]


def test_the_report_and_the_prose_tell_of_the_sample(tmp_path):
    repo = locked(study(tmp_path, [KEEP]))
    found = result(repo)
    assert value(found) == pytest.approx(statistics.mean(kept("b")) - statistics.mean(kept("a")))
    assert [(e["arm"], e["n"], e["mean"], e["sd"]) for e in found["strata"][0]["descriptives"]] == [
        (g, 5, pytest.approx(statistics.mean(kept(g))), pytest.approx(statistics.stdev(kept(g))))
        for g in "ab"
    ]
    report = repo.read("results/Q/report.md")
    assert "| Too low | 2 | 10 |" in report and "| y | a | 5 | 12.6 | 1.342 |" in report
    assert "leaves out 2 of 12 rows: Too low" in repo.prereg("run", "Q").out
    repo.prereg("render")
    assert "Keep the rows where y" in repo.read("docs/PREREG.md")
    repo.commit()
    repo.prereg("verify")


def test_each_step_takes_a_column_in_the_form_that_it_needs(tmp_path):
    content = (
        "id,Group,Q 1,q2,pre,post,note\n007,a,None,1,1,NA,1\n7,b,Some,2.0,2,4,x\n08,b,NA,2,3,5,2\n"
    )
    steps = [
        {"first": 1, "per": ["id"]},
        {"recode": ["q_1"], "values": {"None": 0, "Some": 10}},
        {"recode": ["q2"], "values": {"1": 100, "2": 200}},
        {"stack": ["pre", "post"], "into": ["time", "v"]},
        {"add": {"y": "q_1 + q2 + v"}},
        {"keep": "not undefined(y)"},
    ]
    assert value(result(locked(study(tmp_path, steps, content)))) == 213 - 101


@pytest.mark.parametrize(
    ("steps", "asked", "written", "message"),
    [
        ([{"keep": "grop == 'a'"}], None, "grop ==", "Did you mean 'group'"),
        ([{"first": 2, "by": ["y", "yy"]}], None, '"yy"', "no column 'yy'"),
        ([{"add": {"score": "y"}}], {"where": "scor > 1"}, "scor >", "Did you mean 'score'"),
        ([{"recode": ["group"], "values": {"a": "a"}}], None, '"recode"', "holds 'b'"),
        ([KEEP, {"keep": "y > 99"}], None, "y > 99", "no row is left"),
        ([], {"sample": None, "experiment": "E", "by": ["grup"]}, "grup", "Did you mean 'group'"),
    ],
)
def test_lock_says_where_the_data_do_not_fit(tmp_path, steps, asked, written, message):
    repo = study(tmp_path, steps, asked=asked)
    lines = repo.read("prereg/v1.yaml").splitlines()
    line = next(number for number, text in enumerate(lines, 1) if written in text)
    error = repo.prereg("lock", "--yes", expect=2).err
    assert f"v1.yaml:{line}:" in error and message in error


@pytest.mark.parametrize(
    "change",
    [{"samples.all.steps.0.keep": ("y > floor", "y > 11")}, {"constants.floor": (10, 11)}],
)
def test_changing_a_sample_after_a_look_is_an_amendment(tmp_path, change):
    repo = locked(study(tmp_path, [KEEP]))
    before = result(repo)
    after = result(amend(repo, change))
    assert (before["standing"], after["standing"]) == ("registered", "amended_after_results")
    assert value(after["original"]) == value(before) != value(after)
    assert [each["path"] for each in after["changes"]] == list(change)


def test_another_sample_or_a_change_before_the_data_costs_nothing(tmp_path):
    repo = study(tmp_path, [KEEP], data={"rows": len(ROWS)})
    repo.git("rm", "-q", "t.csv")
    repo.git("commit", "-q", "--amend", "-m", "Without the data")
    amend(locked(repo), {"samples.all.steps.0.keep": ("y > floor", "y > 11")})
    repo.write("t.csv", table())
    repo.commit()
    assert standing(repo) == "registered", result(repo)["because"]
    assert result(repo)["flow"][0]["rows"] == len(kept("a", 11) + kept("b", 11))
    amend(repo, samples={"T": {"sample": "S", "steps": [{"first": 1}]}})
    assert standing(repo) == "registered"


def test_cells_that_only_a_step_reads_count_as_read(tmp_path):
    repo = sweep(tmp_path)
    result(repo, "Q", "--pilot")
    steps = [{"add": {"seed": "seed + 10", "y": "score - mean(score)"}}]
    asked = question(
        None, sample="S", where="seed >= 10", estimates={"gain": "mean(new.y - old.y)"}
    )
    samples = {"S": {"experiment": "E", "steps": steps}}
    repo.write("prereg/v1.yaml", sweep_plan(samples=samples, questions={"Q": asked}))
    assert standing(locked(repo)) == "seen_before_lock"


def test_a_measure_behind_a_new_column_counts_as_read(tmp_path):
    samples = {"S": {"experiment": "E", "steps": [{"add": {"y": "score"}}]}}
    asked = question(None, sample="S", estimates={"gain": "mean(new.y - old.y)"})
    repo = locked(sweep(tmp_path, samples=samples, questions={"Q": asked}))
    result(repo)
    repo.edit("score.sh", "BONUS=2", "BONUS=9")
    repo.prereg("deviate", "score.sh", "--reason", "A larger bonus.")
    assert standing(repo) == "deviated"


def test_a_pilot_of_other_code_with_the_same_scores_is_a_look(tmp_path):
    samples = {"S": {"experiment": "E", "steps": [{"add": {"y": "2 * score"}}]}}
    asked = question(None, sample="S", estimates={"gain": "mean(new.y - old.y)"})
    repo = sweep(tmp_path, samples=samples, questions={"Q": asked})
    result(repo, "Q", "--pilot")
    repo.edit("score.sh", "BONUS=2", "BONUS=$((1 + 1))")
    repo.commit()
    assert standing(locked(repo)) == "seen_before_lock"


def test_an_own_step_is_pinned_and_verify_runs_it_only_when_asked(tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    monkeypatch.setenv("RAN", str(ran))
    repo = locked(study(tmp_path, [{"function": "own.py:doubled"}]))
    assert not ran.exists()
    wanted = 2 * (statistics.mean(kept("b")) - statistics.mean(kept("a")))
    assert value(result(repo)) == pytest.approx(wanted)
    repo.commit()
    ran.unlink()
    assert "needs --rerun" in repo.prereg("verify", expect=None).text and not ran.exists()
    assert repo.prereg("verify", expect=None).code != 1
    repo.prereg("verify", "--rerun")
    assert ran.exists()
    repo.edit("own.py", "2 *", "3 *")
    assert "own.py" in repo.prereg("run", "Q", expect=1).text


def test_an_own_step_may_return_groups_and_must_exist(tmp_path):
    repo = study(tmp_path, [{"function": "own.py:mens"}])
    assert "Did you mean 'means'" in repo.prereg("lock", "--yes", expect=2).err
    repo.edit("prereg/v1.yaml", "mens", "means")
    assert value(result(locked(repo))) == 2.5


@pytest.mark.parametrize(
    "steps", [[{"keep": "group == 'a' or y > 99"}], [{"function": "own.py:broken"}]]
)
def test_no_private_row_reaches_the_record(tmp_path, steps):
    content = table([*ROWS, ("b", 7654321)])
    asked = {"estimates": {"gain": "mean(b.y) > mean(a.y)"}}
    repo = study(tmp_path, steps, content, asked=asked, files={".gitignore": "t.csv\n"})
    found = result(locked(repo), expect=None)
    repo.commit()
    assert found["private"]
    assert all(each["mean"] is None for each in found["strata"][0]["descriptives"])
    assert not [name for name in repo.git("ls-files").splitlines() if "7654321" in repo.read(name)]


def test_the_survey_starter_against_pandas_and_statsmodels(tmp_path):
    repo = Repo(tmp_path)
    repo.prereg("init", "--from", "survey")
    assert "No flaw" in repo.prereg("lock", "--yes").out
    repo.prereg("run", "--all")
    (stratum,) = json.loads(repo.read("results/H1/result.json"))["strata"]
    rows = pd.read_csv(tmp_path / "data/synthetic_answers.csv").query("check == 'blue'")
    scale = {
        w: n for n, w in enumerate(["Not at all", "A little", "Somewhat", "Mostly", "Fully"], 1)
    }
    rows["trust"] = (rows.believe.map(scale) + rows.rely.map(scale) + 6 - rows.doubt.map(scale)) / 3
    rows = rows.dropna(subset="trust").sort_values("started").head(110)
    groups = rows.groupby("message").trust
    rows = rows[(rows.trust - groups.transform("mean")).abs() <= 3 * groups.transform("std")]
    fit = smf.ols("trust ~ message + age", rows).fit()
    assert stratum["estimates"]["gain"]["value"] == pytest.approx(fit.params["message[T.story]"])
    wanted = rows.groupby("message").trust.agg(["size", "mean", "std"])
    for each, (level, *figures) in zip(stratum["descriptives"], wanted.itertuples(), strict=True):
        assert each["levels"] == {"message": level}
        assert [each["n"], each["mean"], each["sd"]] == pytest.approx(figures)
