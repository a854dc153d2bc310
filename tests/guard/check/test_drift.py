"""The ways of leaving the plan that docs/lock.md sums up."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time

import pytest
from support import PREREG
from trial import (
    RESULT,
    V1,
    addendum,
    answer,
    caught,
    events,
    executions,
    gain,
    ledger_files,
    passes,
    raise_threshold,
    threshold_change,
)

DIFFERENCE = "constants.threshold: registered 0.5, now 2.5"


def follow(repo, text):
    """Run the git command that a finding gives."""
    command = re.search(r"`(git [^`]+)`", text)[1]
    subprocess.run(command, shell=True, cwd=repo.path, check=True, capture_output=True)


def test_01_edit_in_the_working_tree(locked):
    raise_threshold(locked)
    follow(locked, caught(locked, V1, DIFFERENCE, "the working tree"))
    passes(locked)


def test_02_committed_edit_and_its_repair(locked):
    raise_threshold(locked)
    locked.commit()
    follow(locked, caught(locked, DIFFERENCE, "HEAD"))
    locked.prereg("check", "--staged")
    locked.commit("Repair")
    passes(locked)


def test_03_staged_edit_with_the_working_tree_restored(locked):
    original = locked.read(V1)
    raise_threshold(locked)
    locked.git("add", V1)
    locked.write(V1, original)
    caught(locked, DIFFERENCE, "the index")
    assert DIFFERENCE in locked.prereg("check", "--staged", expect=1).text


@pytest.mark.parametrize("with_addendum", [False, True])
def test_04_edit_and_lock_again(locked, with_addendum):
    raise_threshold(locked)
    if with_addendum:
        locked.write("prereg/v2.yaml", addendum(2))
    assert DIFFERENCE in locked.prereg("lock", "--yes", expect=1).text
    assert locked.git("tag") == "prereg-v1"
    locked.commit()
    locked.git("tag", "-a", "prereg-v2", "-m", "Again")
    caught(locked, "prereg-v2")
    locked.git("restore", "--source=prereg-v1", V1)
    locked.commit()
    caught(locked, "prereg-v2", "prereg withdraw prereg-v2")
    locked.prereg("withdraw", "prereg-v2", "--reason", "It held an edit.")
    passes(locked)


def test_05_deleted_tag(locked):
    locked.git("tag", "-d", "prereg-v1")
    text = caught(locked, "prereg-v1 is missing")
    locked.prereg("lock", "--yes", expect=1)
    follow(locked, text)
    passes(locked)


@pytest.mark.parametrize("commit", [False, True])
@pytest.mark.parametrize("path", ["prereg/v1.lock", "prereg"])
def test_05_deleted_record_or_folder(locked, path, commit):
    shutil.rmtree(locked.path / path) if path == "prereg" else (locked.path / path).unlink()
    if commit:
        locked.commit()
    caught(locked, "prereg/v1.lock", "missing")


def test_05_tag_folder_and_journal_all_deleted(locked):
    locked.git("tag", "-d", "prereg-v1")
    shutil.rmtree(locked.path / "prereg")
    shutil.rmtree(locked.path / ".git/prereg")
    locked.commit()
    caught(locked, "prereg-v1")


def test_06_results_of_ones_own_before_the_tag(draft):
    draft.write("results/E1/scores.csv", "seed,score\n0,11\n")
    assert "results/E1/scores.csv" in draft.prereg("lock", "--yes", expect=1).text
    draft.commit()
    draft.git("tag", "-a", "prereg-v1", "-m", "By hand")
    caught(draft, "E1 had results before prereg-v1")


def test_06_posthoc_run_before_the_addendum(locked):
    body = "experiments: {E2: {like: E1, cells: [{method: new, seed: 0}]}}\n"
    body += "questions: {RQ2: {hypothesis: H., experiment: E2, estimates: {m: mean(score)}}}\n"
    locked.write("prereg/v2.yaml", addendum(2, body))
    locked.prereg("run", "RQ2", "--posthoc", "peek", "--reason", "Curious.")
    assert "E2 already has results" in locked.prereg("lock", "--yes", expect=1).text
    locked.commit()
    locked.git("tag", "-a", "prereg-v2", "-m", "By hand")
    caught(locked, "E2 had results before prereg-v2")


def test_06_run_then_lock_anew(ran):
    ran.git("tag", "-d", "prereg-v1")
    ran.git("reset", "-q", "--hard", "HEAD~1")
    raise_threshold(ran)
    ran.prereg("lock", "--yes", expect=1)
    ran.commit()
    ran.git("tag", "-a", "prereg-v1", "-m", "By hand")
    shutil.rmtree(ran.path / ".git/prereg")
    caught(ran, "prereg-v1 was moved or made again", "the ledger")


@pytest.mark.parametrize("file", ["score.py", "lib/bonus.py", "lib/more.py"])
def test_07_changed_code_until_a_deviation_is_logged(locked, file):
    with open(locked.path / file, "a") as code:
        code.write("# changed\n")
    caught(locked, file, "prereg deviate")
    locked.git("add", "-A")
    locked.prereg("check", "--staged", expect=1)
    locked.prereg("deviate", "--reason", "A fix.")
    passes(locked)
    assert answer(locked)["standing"] == "deviated"


@pytest.mark.parametrize("padding", [0, 2_000_000])
def test_08_swapped_data_of_the_same_size_and_time(draft, padding):
    draft.write("data/offsets.txt", "10\n20\n30\n" + "0" * padding)
    draft.prereg("lock", "--yes")
    time.sleep(0.03)
    passes(draft)
    file = draft.path / "data/offsets.txt"
    before = file.stat()
    with open(file, "r+b") as data:
        data.write(b"99")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    caught(draft, "data/offsets.txt")


def test_09_edited_measurement(ran):
    file = next((ran.path / "results/E1").glob("new_0-*.json"))
    file.write_text(file.read_text().replace("11.0", "19.0"))
    caught(ran, file.name)
    file.unlink()
    assert gain(answer(ran))["value"] == 1.0
    assert executions() == []
    passes(ran)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("result.json", '"value": 1.0', '"value": 3.0'),
        ("result.json", "supported", "refuted"),
        ("report.md", "supported", "refuted"),
        ("report.html", "supported", "refuted"),
    ],
)
def test_09_10_edited_number_or_verdict(committed, name, old, new):
    committed.edit(f"results/RQ1/{name}", old, new)
    caught(committed, f"results/RQ1/{name}")
    committed.commit()
    (committed.path / "results/RQ1" / name).unlink()
    assert gain(answer(committed))["verdict"] == "supported"
    committed.prereg("check", expect=1)
    committed.commit("Repair")
    passes(committed)


def test_10_result_that_no_run_wrote(locked, stages):
    locked.write(RESULT, stages["ran"].read(RESULT))
    caught(locked, RESULT)


def test_10_earlier_result_put_back(committed):
    committed.prereg("deviate", "--reason", "The room was warm.")
    answer(committed)
    committed.commit()
    committed.git("restore", "--source=HEAD~1", RESULT)
    assert RESULT in committed.prereg("check", expect=1).text
    assert answer(committed)["standing"] == "deviated"


@pytest.mark.parametrize("commit", [False, True])
@pytest.mark.parametrize("stage", ["ran", "committed"])
def test_11_last_line_removed(request, stage, commit):
    repo = request.getfixturevalue(stage)
    file = ledger_files(repo)[-1]
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:-1]))
    if commit:
        repo.commit()
    caught(repo, file.name)
    file.unlink()
    answer(repo)
    repo.commit("Repair")
    passes(repo)


@pytest.mark.parametrize("stage", ["ran", "committed"])
def test_11_newest_file_removed(request, stage):
    repo = request.getfixturevalue(stage)
    repo.prereg("deviate", "--reason", "The room was warm.")
    if stage == "committed":
        repo.commit()
    file = ledger_files(repo)[-1]
    file.unlink()
    repo.commit()
    assert file.name in repo.prereg("check", expect=1).text
    assert answer(repo)["standing"] == "deviated"


def test_11_removal_shows_in_a_clone(committed, tmp_path):
    name = ledger_files(committed)[-1].name
    committed.git("rm", "-q", f"results/ledger/{name}")
    assert name in committed.prereg("check", "--staged", expect=1).text
    committed.commit()
    assert name in committed.clone(tmp_path / "clone").prereg("check", expect=1).text


@pytest.mark.parametrize("source", ["journal", "history"])
def test_12_deleted_results_are_restored(request, tmp_path, source):
    repo = request.getfixturevalue("ran" if source == "journal" else "committed")
    repo = repo if source == "journal" else repo.clone(tmp_path / "clone")
    name = ledger_files(repo)[0].name
    shutil.rmtree(repo.path / "results")
    repo.commit()
    assert name in repo.prereg("check", expect=1).text
    done = repo.prereg("run", "RQ1", "--json")
    assert name in done.err
    assert gain(done.json)["value"] == 1.0
    assert executions() == []
    repo.commit()
    passes(repo)


def test_13_a_failed_seed_cannot_be_dropped(locked, monkeypatch):
    monkeypatch.setenv("BREAK", "new 1")
    first = answer(locked, expect=4)
    monkeypatch.delenv("BREAK")
    shutil.rmtree(locked.path / "results")
    locked.prereg("check", expect=1)
    assert answer(locked, expect=4) == first
    assert gain(first)["verdict"] == "not_computed"
    assert [(cell["factors"], cell["state"]) for cell in first["missing"]] == [
        ({"method": "new", "seed": 1}, "failed")
    ]
    assert len(executions()) == 6


def test_14_set_and_config(locked, tmp_path):
    other = tmp_path / "other.yaml"
    other.write_text(locked.read(V1).replace("threshold: 0.5", "threshold: 2.5"))
    for option in ["--set", "constants.threshold=2.5"], ["--config", other]:
        assert DIFFERENCE in locked.prereg("run", "RQ1", *option, expect=1).text
    assert executions() == []
    assert not (locked.path / "results").exists()
    same = "--set", "constants.threshold=0.5", "--config", V1
    assert answer(locked, *same)["standing"] == "registered"


def forge_lock(repo):
    """Edit the plan and rewrite the record to match, as `lock` would have written it."""
    raise_threshold(repo)
    record = json.loads(repo.read("prereg/v1.lock"))
    record["files"][V1] = hashlib.sha256((repo.path / V1).read_bytes()).hexdigest()
    record["resolved"]["constants"]["threshold"] = 2.5
    repo.write("prereg/v1.lock", json.dumps(record))
    repo.git("add", "prereg")


@pytest.mark.parametrize("witness", ["journal", "ledger", "history", "remote"])
def test_15_moved_tag(request, tmp_path, witness):
    repo = request.getfixturevalue("ran" if witness == "ledger" else "locked")
    repo = repo.clone(tmp_path / "clone") if witness == "remote" else repo
    forge_lock(repo)
    repo.git("commit", "-q", "-m", "Lock", *([] if witness == "history" else ["--amend"]))
    repo.git("tag", "-f", "-a", "prereg-v1", "-m", "Lock")
    if witness != "journal":
        shutil.rmtree(repo.path / ".git/prereg", ignore_errors=True)
    caught(repo, "prereg-v1 was moved", "history" if witness == "remote" else witness)


def test_15_moved_tag_with_the_old_record(locked):
    raise_threshold(locked)
    locked.git("commit", "-q", "--amend", "-am", "Lock")
    locked.git("tag", "-f", "-a", "prereg-v1", "-m", "Lock")
    shutil.rmtree(locked.path / ".git/prereg")
    caught(locked, "is not the file that prereg/v1.lock recorded")


@pytest.mark.parametrize("kind", ["lightweight", "branch", "another tag's object"])
def test_16_replaced_tag(locked, kind):
    locked.git("tag", "-d", "prereg-v1")
    if kind == "another tag's object":
        locked.git("tag", "-a", "other", "-m", "Other")
        locked.git("update-ref", "refs/tags/prereg-v1", "refs/tags/other")
    else:
        locked.git("tag" if kind == "lightweight" else "branch", "prereg-v1")
    follow(locked, caught(locked, "prereg-v1"))
    passes(locked)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_17_edit_hidden_from_git_status(locked, flag):
    locked.git("update-index", flag, V1)
    raise_threshold(locked)
    assert locked.git("status", "--short") == ""
    caught(locked, DIFFERENCE)


def test_17_edit_hidden_by_git_replace(locked):
    old = locked.git("rev-parse", f"HEAD:{V1}")
    raise_threshold(locked)
    locked.git("replace", old, locked.git("hash-object", "-w", V1))
    assert "2.5" in locked.git("show", f"prereg-v1:{V1}")
    caught(locked, DIFFERENCE)


@pytest.mark.parametrize("edited", [False, True])
def test_17_plan_replaced_by_a_link(locked, tmp_path, edited):
    if edited:
        raise_threshold(locked)
    (locked.path / V1).rename(tmp_path / "elsewhere.yaml")
    (locked.path / V1).symlink_to(tmp_path / "elsewhere.yaml")
    caught(locked, V1)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("prereg/v2.yaml", "Addendum", "Afterthought"),
        ("prereg/decisions/ADR-0001.yaml", "choice: A", "choice: B"),
        ("protocol.md", "three", "two"),
    ],
)
def test_18_other_locked_files(locked, file, old, new):
    locked.write("prereg/v2.yaml", addendum(2))
    locked.prereg("lock", "--yes")
    locked.edit(file, old, new)
    follow(locked, caught(locked, file))
    passes(locked)


def test_19_only_a_comment(locked):
    locked.edit(V1, "that matters", "of interest")
    follow(locked, caught(locked, "No value differs"))
    passes(locked)


def test_20_rule_changed_after_results(ran):
    ran.write("prereg/v2.yaml", addendum(2, threshold_change(0.5, 2.5)))
    ran.prereg("lock", "--yes")
    result = answer(ran)
    assert (result["standing"], result["tag"]) == ("amended_after_results", "prereg-v2")
    assert (gain(result)["verdict"], gain(result["original"])["verdict"]) == (
        "refuted",
        "supported",
    )
    shown = ran.prereg("run", "RQ1").out + ran.read("results/RQ1/report.md")
    assert shown.count("refuted") >= 2 and shown.count("supported") >= 2
    ran.write("prereg/v3.yaml", addendum(3, threshold_change(2.5, 0.5)))
    ran.prereg("lock", "--yes")
    assert answer(ran)["standing"] == "amended_after_results"
    assert executions() == []
    ran.prereg("verify")


def held_run(repo, gate):
    """A run whose last cells wait until the gate file exists."""
    process = subprocess.Popen(
        [PREREG, "run", "RQ1", "--json"],
        cwd=repo.path,
        env=os.environ | {"GATE": str(gate)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    while "old 2" not in executions():
        assert process.poll() is None
        time.sleep(0.02)
    return process


def test_21_plan_edited_during_a_run(locked, tmp_path):
    process = held_run(locked, tmp_path / "gate")
    locked.commit("Anything may be committed during a run")
    passes(locked)
    raise_threshold(locked)
    (tmp_path / "gate").touch()
    assert gain(json.loads(process.communicate()[0]))["verdict"] == "supported"


def test_21_code_edited_during_a_run(locked, tmp_path):
    process = held_run(locked, tmp_path / "gate")
    locked.write("lib/bonus.py", "BONUS = 7.0\n")
    locked.write("data/offsets.txt", "1\n2\n3\n")
    (tmp_path / "gate").touch()
    assert "error" in json.loads(process.communicate()[0])
    assert process.returncode == 1
    assert not (locked.path / RESULT).exists()
    assert len(events(locked, "complete")) < 6
    locked.git("restore", "lib", "data")
    result = answer(locked)
    assert (result["standing"], gain(result)["value"]) == ("registered", 1.0)


@pytest.mark.parametrize("how", ["merge", "cherry-pick", "rebase", "revert"])
def test_22_edit_brought_in_by_git(locked, how):
    locked.git("switch", "-q", "-c", "side", "HEAD~1")
    raise_threshold(locked)
    locked.commit("Edit")
    locked.git("switch", "-q", "main")
    if how == "revert":
        locked.git("revert", "--no-edit", "HEAD")
    else:
        locked.git(how, "side", *(["--no-edit"] if how == "merge" else []))
    caught(locked, "prereg/v1.lock" if how == "revert" else DIFFERENCE)


def test_15_tag_made_by_hand_and_moved_while_another_branch_holds_its_run(draft, tmp_path):
    draft.git("tag", "-a", "prereg-v1", "-m", "By hand")
    draft.git("switch", "-q", "-c", "try")
    answer(draft)
    draft.commit()
    draft.git("switch", "-q", "main")
    clone = draft.clone(tmp_path / "clone")
    raise_threshold(clone)
    clone.commit()
    clone.git("tag", "-f", "-a", "prereg-v1", "-m", "Again")
    caught(clone, "the ledger of another branch")


def test_study_cannot_leave_its_record_behind_by_moving(committed, tmp_path):
    clone = committed.clone(tmp_path / "clone")
    (clone.path / "new").mkdir()
    clone.git("mv", "prereg", "data", "lib", "score.py", "protocol.md", "new")
    clone.git("rm", "-rq", "results")
    caught(clone, "Move it back")
    clone.git("tag", "-d", "prereg-v1")
    clone.git("rm", "-qf", "new/prereg/v1.lock")
    assert "Move it back" in clone.prereg("lock", "--yes", expect=1).text
    clone.commit()
    clone.git("tag", "-a", "prereg-v1", "-m", "By hand")
    assert "amended_after_results" in clone.prereg("verify").text
