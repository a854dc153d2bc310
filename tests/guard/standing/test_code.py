"""A cell is judged by the code that it ran."""

import re
import shutil

import pytest
from support import Repo
from sweep import (
    PROGRAM,
    amend,
    experiment,
    interrupt,
    locked,
    question,
    result,
    standing,
    sweep,
    value,
)
from trial import FILES, events

FIXED = PROGRAM.replace("BONUS=2", "BONUS=4")
REASON = "--reason", "A fix."


@pytest.fixture
def ran(tmp_path):
    repo = locked(sweep(tmp_path))
    assert value(result(repo)) == 3
    return repo


def repin(repo, program):
    repo.write("score.sh", program)
    repo.prereg("addendum")
    repo.write("prereg/v2.yaml", re.sub("<FILL IN.*>", "A fix.", repo.read("prereg/v2.yaml")))
    return locked(repo)


def deviate(repo, program, *options):
    repo.write("score.sh", program)
    repo.prereg("deviate", *options, *REASON)
    return repo


@pytest.mark.parametrize(
    ("route", "expected"), [(deviate, "deviated"), (repin, "amended_after_results")]
)
def test_a_fix_reaches_the_numbers_and_the_earlier_verdict_stays(ran, route, expected):
    found = result(route(ran, FIXED))
    assert (found["standing"], value(found)) == (expected, 6)
    assert found["earlier"][0]["verdicts"] == {"gain": "flat"}


@pytest.mark.parametrize("route", [deviate, repin])
def test_a_change_that_reproduces_every_cell_is_only_disclosed(ran, route):
    found = result(route(ran, "# A licence.\n" + PROGRAM))
    assert found["standing"] == "registered" and len(events(ran, "complete")) == 8
    assert "same measurement again" in " ".join(found["disclosures"])


def test_a_harmless_change_does_not_excuse_an_earlier_one(tmp_path):
    repo = deviate(locked(sweep(tmp_path)), FIXED)
    result(repo)
    assert standing(deviate(repo, "# A licence.\n" + FIXED)) == "deviated"


def test_a_harmless_change_does_not_redraw_noisy_cells_for_free(ran, monkeypatch):
    monkeypatch.setenv("NOISY", "1")
    assert standing(deviate(ran, "# A licence.\n" + PROGRAM)) == "deviated"


def test_kept_cells_count_until_the_next_change(ran):
    found = result(deviate(ran, FIXED, "--keep"))
    assert (found["standing"], value(found)) == ("deviated", 3)
    assert "4 cell(s) ran on an earlier score.sh" in found["disclosures"][-1]
    ran.prereg("deviate", "--keep", *REASON, expect=2)
    assert value(result(deviate(ran, "# More.\n" + FIXED))) == 6


def test_cells_can_be_kept_after_an_addendum(ran):
    repin(ran, FIXED).prereg("deviate", "--keep", *REASON)
    assert value(result(ran)) == 3


def test_cells_that_a_colleague_ran_on_the_old_code_run_again(tmp_path):
    repo = locked(sweep(tmp_path))
    clone = repo.clone(tmp_path / "clone")
    result(clone)
    clone.commit()
    deviate(repo, FIXED).commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(clone.path))
    assert value(result(repo)) == 6


@pytest.mark.parametrize("retries", [False, True])
@pytest.mark.parametrize("route", [deviate, repin])
def test_a_fix_of_cells_that_had_only_failed_is_only_disclosed(tmp_path, route, retries):
    repo = sweep(tmp_path)
    repo.write("score.sh", "no-such-program\n")
    result(locked(repo), expect=4)
    route(repo, PROGRAM)
    if retries:
        repo.prereg("retry", *REASON)
    found = result(repo)
    assert found["standing"] == "registered" and "only failed" in found["disclosures"][0]


def test_failed_cells_do_not_excuse_other_seeds(tmp_path, monkeypatch):
    repo = locked(sweep(tmp_path))
    monkeypatch.setenv("CHATTY", "1")
    result(repo, expect=4)
    monkeypatch.delenv("CHATTY")
    amend(repo, {"experiments.E.cells.0.seed": ([0, 1], [2, 3])})
    assert standing(repo) == "amended_after_results"


def test_a_limit_raised_after_it_killed_a_cell_is_a_deviation(tmp_path):
    repo = sweep(tmp_path, experiments={"E": experiment([0], timeout=0.2)})
    repo.write("score.sh", '[ "$1" = old ] || sleep 0.6\n' + PROGRAM)
    result(locked(repo), expect=4)
    amend(repo, {"experiments.E.timeout": (0.2, 60)}).prereg("retry", *REASON)
    found = result(repo)
    assert (found["standing"], found["deviations"][0]["kind"]) == ("deviated", "limit")


def test_an_interrupted_cell_is_only_disclosed(tmp_path, monkeypatch):
    repo = locked(sweep(tmp_path))
    interrupt(repo)
    found = result(repo)
    assert found["standing"] == "registered" and "interrupted" in found["disclosures"][0]


def test_a_program_may_not_reach_the_studys_unpinned_code(tmp_path):
    program = f"""\
        import json, os, sys
        sys.path.append({str(tmp_path / "study/lib")!r})
        from bonus import BONUS
        json.dump({{"score": BONUS, "pid": 0}}, open(os.environ["PREREG_OUTPUT"], "w"))
    """
    reaching = experiment([0], command=["python", "score.py"], code=["score.py"])
    repo = sweep(tmp_path, experiments={"E": reaching})
    repo.write("score.py", program)
    repo.write("lib/bonus.py", "BONUS = 1\n")
    repo.commit()
    assert "reaches lib/bonus.py" in locked(repo).prereg("run", "Q", expect=1).err
    amend(repo, {"experiments.E.code": (["score.py"], ["score.py", "lib"])})
    assert standing(repo) == "registered"


def test_an_environments_own_sitecustomize_still_runs(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("SCORE = 7\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    code = (
        'import os, sitecustomize as s; print(\'{"score": %d, "pid": 0}\' % s.SCORE, '
        "file=open(os.environ['PREREG_OUTPUT'], 'w'))"
    )
    level = question(estimates={"gain": "mean(new.score)"})
    repo = sweep(
        tmp_path,
        experiments={"E": experiment([0], command=["python", "-c", code])},
        questions={"Q": level},
    )
    assert value(result(locked(repo))) == 7


@pytest.mark.parametrize("history", ["backup", "move", "revert"])
def test_no_honest_history_blocks_verify_or_the_next_lock(ran, tmp_path, history):
    ran.commit()
    if history == "revert":
        ran.git("revert", "--no-edit", "HEAD")
        result(ran)
    else:
        for name in "prereg", "results":
            (shutil.copytree if history == "backup" else shutil.move)(
                ran.path / name, ran.path / "copy" / name
            )
        ran.commit()
        ran.git("revert", "--no-edit", "HEAD")
    ran.commit()
    amend(ran, constants={"more": 1})
    report = ran.clone(tmp_path / "clone").prereg("verify", "--json").json
    assert [row["state"] for row in report["questions"]] == ["recomputes"]
    assert [lock["witnesses"] for lock in report["locks"]] == [[], []]


def test_a_copy_of_a_study_in_a_subfolder_is_not_a_second_study(tmp_path):
    repo = Repo.create(tmp_path, {f"work/{path}": text for path, text in FILES.items()})
    Repo(tmp_path / "work").prereg("lock", "--yes")
    shutil.copytree(tmp_path / "work/prereg", tmp_path / "backup/prereg")
    repo.commit()
    repo.prereg("check")
    repo.edit("work/prereg/v1.yaml", "A synthetic trial", "Another title")
    assert "title" in repo.prereg("check", expect=1).text


def test_a_result_that_was_left_out_of_the_commit_is_named(ran, tmp_path):
    ran.write(".gitignore", "result.json\n")
    ran.commit()
    said = ran.clone(tmp_path / "clone").prereg("verify").out
    assert "Q was answered, but" in said and "0 of 1 result" in said
