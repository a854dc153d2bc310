"""Gates, retries, chains of stages and tolerances."""

import hashlib
import re
import shutil
from itertools import product

import pytest
from prereg.engine.data.seals import broken_seals
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from staged import CLAIM, FINAL, PICK, SEAL, TRAIN, draft, plan, study
from sweep import experiment, result, sweep
from workers_support import events


def test_cells_that_only_a_shut_gate_needs_do_not_run(tmp_path):
    extra = {"like": "tune", "output": "metrics.json"}
    best = PICK | {"estimates": {"top": "max(score)"}, "by": []}
    repo = study(
        tmp_path,
        data={"test": {"path": "later.txt", "sha256": SEAL}},
        experiments={"extra": extra},
        questions={
            "G": best,
            "open": best | {"experiment": "extra"},
            "Q": CLAIM | {"gate": "G.top > 10"},
            "R": PICK | {"experiment": "extra", "gate": "S.top > 6"},
        },
    )
    some = result(repo, "R")
    tops = {each["by"]["k"]: each["estimates"]["top"]["value"] for each in some["strata"]}
    assert tops == {1: None, 2: 9, 3: None}
    shut = result(repo)
    assert (shut["verdict"], shut["missing"], some["missing"]) == ("not_tested", [], [])
    started = [(e["experiment"], e["factors"]["k"]) for e in events(repo, "started")]
    assert started == [("tune", 1), ("tune", 2), ("tune", 3), ("extra", 2)]
    repo.prereg("run", "open")
    repo.prereg("verify")


@pytest.mark.parametrize("asked", ["Q", "--all"])
def test_sealed_data_are_asked_for_only_once_the_gate_is_open(tmp_path, asked):
    repo = study(
        tmp_path,
        data={"test": {"path": "later.txt", "sha256": SEAL}},
        tune={"cells": [{"k": [2]}]},
        experiments={"other": FINAL},
        questions={
            "G": PICK | {"by": []},
            "Q": CLAIM | {"gate": "G.top > 10"},
            "R": CLAIM | {"experiment": "other", "gate": "G.top > 1"},
        },
    )
    ran = repo.prereg("run", asked, expect=0 if asked == "Q" else 4)
    assert "not_tested" in repo.read("results/Q/result.json") and "Q waits" not in ran.err
    assert "R waits for later.txt" in repo.prereg("run", "R", expect=2).err
    status = repo.prereg("status").out
    assert "final: 1 behind a shut gate" in status and "other: 1 planned" in status
    assert "shut gate" in repo.prereg("rows", "Q", expect=4).err


def test_only_a_kill_is_retried_and_only_as_often_as_registered(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIES", str(tmp_path / "tries"))
    script = """\
    echo >> "$TRIES$1"
    case $1-$(($(wc -l < "$TRIES$1"))) in 1-1) sleep 9;; 2-*) exit 137;; 3-*) exit 1;; esac
    """
    files = {"lab/train.sh": script + TRAIN}
    repo = study(tmp_path, files, tune={"retries": 1, "timeout": 1.5})
    found = result(repo, "S", expect=4)
    assert [(tmp_path / f"tries{k}").read_text().count("\n") for k in (1, 2, 3)] == [2, 2, 1]
    assert [note["factors"]["k"] for note in found["missing"]] == [2, 3]
    assert "timed out after 1.5 s" in found["noted"][0]["reason"]
    assert (len(events(repo, "retry")), found["standing"]) == (2, "registered")


def test_a_chain_is_made_again_and_repeated_within_its_tolerance(tmp_path, monkeypatch):
    middle = {
        "like": "tune",
        "command": ["sh", "-c", "cp $FROM/model . && echo '{\"score\": {first.k}}' > metrics.json"],
        "variables": {"FROM": "{first}"},
        "needs": {"first": {"experiment": "tune"}},
    }
    rule = CLAIM | PICK | {"by": [], "where": "k == 2", "estimates": {"gain": "mean(score) - 8"}}
    repo = study(
        tmp_path,
        tune={"tolerance": {"score": 4}, "cells": [{"k": [1, 2]}]},
        experiments={"middle": middle},
        questions={"S": PICK | {"experiment": "middle"}, "T": rule},
    )
    repo.prereg("run", "S", "T")
    shutil.rmtree(repo.path / "results/private.local")
    ran = repo.prereg("run", "Q")
    assert ran.err.count("making it again") == 2 and "supported" in ran.out
    monkeypatch.setenv("LUCK", "1")
    report = repo.prereg("verify", "--rerun", "--json", expect=1).json
    assert report["repeated"] == 5
    assert report["problems"] == [
        "The verdicts of T do not hold on the repeated cells:\n"
        "gain: supported on record, not_shown now"
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tune": {"needs": {"x": {"experiment": "final"}}}}, "form a circle"),
        ({"tune": {"needs": FINAL["needs"]}}, "form a circle"),
        ({"questions": {"S": PICK | {"gate": "Q.gain > 0"}}}, "form a circle"),
        ({"final": {"needs": {"best": {"question": "S"}}}}, "one of `highest` and `lowest`"),
        ({"final": {"needs": {"best": {"question": "S", "highest": "tip"}}}}, "mean 'top'"),
        ({"final": {"needs": {"best": {"experiment": "tune"}}}}, "Both tune k=1 and tune k=2"),
        ({"final": {"variables": {"K": "{best.kk}"}}}, "no factor 'kk'"),
        ({"final": {"variables": {"K": "{bset.k}"}}}, "mean 'best'"),
        ({"tune": {"artifacts": []}}, "tune lists no `artifacts`"),
        ({"tune": {"artifacts": ["../model"]}}, "leaves the study's folder"),
        ({"tune": {"data": "fold{k}"}}, "no data entry 'fold1'"),
        ({"tune": {"tolerance": {"scor": 1}}}, "mean 'score'"),
    ],
)
def test_a_mistake_is_named_at_validation(keys, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        load_plan({"prereg/v1.yaml": plan(**keys).encode()})


def test_a_mistake_in_an_experiment_does_not_hide_its_dotted_measures():
    tune = {"measures": ["eval.score"], "shrink": ["k == 3"]}
    pick = PICK | {"estimates": {"top": "mean(eval.score)"}}
    with pytest.raises(BadInput, match="shrink") as raised:
        load_plan({"prereg/v1.yaml": plan(tune, questions={"S": pick}).encode()})
    assert "not defined" not in str(raised.value)


def test_the_lock_names_a_missing_environment_and_a_broken_seal(tmp_path):
    sealed = {"test": {"path": "test.txt", "sha256": "f" * 64}}
    repo = draft(tmp_path, tune={"environment": "env"}, data=sealed)
    said = repo.prereg("lock", "--yes", expect=2).err
    assert "The environment 'env' is not there" in said and f"its SHA-256 is {SEAL}" in said


@pytest.mark.parametrize(("sealed", "here"), [*product([b"1\n", b"1\r\n"], repeat=2)])
def test_a_seal_holds_where_git_changes_line_endings(tmp_path, sealed, here):
    (tmp_path / "t").write_bytes(here)
    data = {"test": {"path": "t", "sha256": hashlib.sha256(sealed).hexdigest()}}
    loaded = load_plan({"prereg/v1.yaml": plan(data=data).encode()})
    assert not list(broken_seals(tmp_path, loaded, {"t": {"t": SEAL}}))


def test_a_shrink_step_that_names_no_factor_is_a_flaw(tmp_path):
    steps = [{"name": "fewer", "drop": "sead > 0"}, {"name": "fine", "drop": "seed > least"}]
    said = sweep(tmp_path, experiments={"E": experiment(shrink=steps)}).prereg("plan").text
    assert "'fewer' names 'sead', which is no factor. Did you mean 'seed'?" in said
    assert "'fine'" not in said
