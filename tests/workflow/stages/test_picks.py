"""Only the plan picks, and a second look at the test data is never `registered`."""

import shutil

import pytest
from staged import CLAIM, FINAL, PICK, SEAL, TRAIN, draft, study
from sweep import amend, locked, result, value
from trial import copy_of
from workers_support import events


@pytest.fixture(scope="module")
def stages_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    repo = study(folder)
    repo.prereg("run", "S")
    tuned = copy_of(repo, folder / "tuned")
    assert result(repo)["chosen"] == {"best": {"k": 2}}
    return tuned, repo


@pytest.fixture
def tuned(stages_run, tmp_path):
    return copy_of(stages_run[0], tmp_path / "study")


@pytest.fixture
def tested(stages_run, tmp_path):
    return copy_of(stages_run[1], tmp_path / "study")


def test_another_pick_shows_both_outcomes(tested, monkeypatch):
    monkeypatch.setenv("LUCK", "3")
    tested.prereg("invalidate", "tune", "--reason", "A bad GPU")
    now = result(tested)
    [then] = now["superseded"]
    assert (then["chosen"], value(then)) == ({"best": {"k": 2}}, 1.0)
    assert (now["chosen"], value(now), now["standing"]) == ({"best": {"k": 3}}, 0.5, "deviated")
    assert "final had already run with best as k=2, which is now k=3." in now["because"]
    for shown in tested.prereg("run", "Q").out, tested.read("results/Q/report.md"):
        assert "stale" in shown and "best: k=2" in shown and "best: k=3" in shown
    tested.prereg("verify")


def test_new_code_costs_standing_only_if_the_test_comes_out_otherwise(tested):
    tested.write("lab/train.sh", TRAIN.replace("${SALT:-}", "note"))
    tested.prereg("deviate", "--reason", "A note in the model")
    found = result(tested)
    assert found["standing"] == "registered"
    assert "other artifacts of an earlier stage. It gave the same" in str(found["disclosures"])
    tested.write("lab/train.sh", TRAIN.replace('"$1 ${SALT:-}"', "7"))
    tested.prereg("deviate", "--reason", "Another model with the same validation score")
    found = result(tested)
    assert found["standing"] == "deviated" and "stage" in str(found["deviations"])


def test_a_swapped_artifact_is_made_again_and_must_match(tuned, monkeypatch):
    [model] = tuned.path.glob("results/private.local/tune/artifacts/2-*/model")
    model.unlink()
    model.write_text("3\n")
    monkeypatch.setenv("SALT", "other")
    said = tuned.prereg("run", "Q", expect=2).err
    assert "model of tune k=2 is lost or altered" in said and "prereg invalidate tune" in said
    monkeypatch.delenv("SALT")
    found = result(tuned)
    assert (value(found), found["standing"]) == (1.0, "registered")


def test_every_artifact_that_cannot_be_made_again_is_named(tmp_path, monkeypatch):
    each = {"needs": {"best": {"experiment": "tune"}}, "cells": [{"k": [1, 2]}]}
    repo = study(tmp_path, final=each)
    repo.prereg("run", "S")
    shutil.rmtree(repo.path / "results/private.local")
    monkeypatch.setenv("SALT", "other")
    said = repo.prereg("run", "Q", expect=2).err
    assert "invalidate tune --cell k=1" in said and "invalidate tune --cell k=2" in said


def test_nothing_is_picked_from_part_of_a_stage_or_from_another_arm(tmp_path, monkeypatch):
    repo = study(tmp_path)
    monkeypatch.setenv("LUCK", "1")
    assert result(repo, "Q", "--posthoc", "x", "--reason", "Curious")["chosen"]["best"] == {"k": 1}
    monkeypatch.setenv("LUCK", "3")
    monkeypatch.setenv("BROKEN", "3")
    assert result(repo, expect=4)["chosen"] == {}
    monkeypatch.delenv("BROKEN")
    repo.prereg("retry", "--reason", "The node was down")
    found = result(repo)
    assert (found["chosen"]["best"], found["standing"]) == ({"k": 3}, "registered")
    assert "held-out data were also read off the plan" in str(found["disclosures"])


@pytest.mark.parametrize(
    ("changes", "standing"),
    [
        ({"questions.S.estimates.top": ("mean(score)", "-mean(score)")}, "amended_after_results"),
        ({"experiments.tune.cells.0.k": ([1, 2, 3], [1, 3])}, "amended_after_results"),
        (
            {
                "experiments.final.needs.best": (
                    FINAL["needs"]["best"],
                    {"question": "S", "lowest": "top"},
                )
            },
            "amended_after_results",
        ),
        ({"rules.good.cases.0.when": ("value > 0.75", "value > 0.7")}, "registered"),
    ],
)
def test_an_addendum_after_tuning_may_not_move_the_pick(tuned, changes, standing):
    amend(tuned, changes)
    assert tuned.prereg("status", "--json").json["questions"]["Q"]["standing"] == standing


@pytest.mark.parametrize("is_one_file", [False, True])
def test_a_new_question_on_spent_test_data_is_amended(tested, tmp_path, is_one_file):
    if is_one_file:
        result(tested := study(tmp_path / "splits", tune={"data": "test"}))
    worst = {"like": "final", "needs": {"best": {"question": "S", "lowest": "top"}}}
    amend(tested, experiments={"again": worst}, questions={"R": CLAIM | {"experiment": "again"}})
    found = result(tested, "R")
    assert (found["standing"], found["chosen"]) == ("amended_after_results", {"best": {"k": 1}})
    assert "k=1 tied with 1 more of S" in str(found["disclosures"])


def test_a_cell_without_a_pick_on_the_file_of_all_splits_is_a_look(tmp_path):
    repo = study(tmp_path, tune={"data": "test"})
    probe = {"like": "tune", "cells": [{"k": [7]}]}
    asked = {"hypothesis": "A peek.", "experiment": "probe", "estimates": {"m": "mean(score)"}}
    amend(repo, experiments={"probe": probe}, questions={"P": asked})
    result(repo, "P")
    amend(
        repo,
        experiments={"again": {"like": "final"}},
        questions={"R": CLAIM | {"experiment": "again"}},
    )
    assert result(repo, "R")["standing"] == "amended_after_results"


def test_a_pilot_on_sealed_data_is_a_look_unless_it_is_blind(tmp_path):
    repo = draft(tmp_path, data={"test": {"path": "test.txt", "sha256": SEAL}})
    assert repo.prereg("run", "Q", "--pilot", "--blind", "--json").json == {
        "tried": 4,
        "failed": [],
    }
    assert not list(repo.path.glob("results/**/model"))
    other = ("--set", "experiments.final.variables={MODE: other}")
    repo.prereg("run", "Q", "--pilot", *other)
    assert locked(repo).prereg("status", "--json").json["questions"]["Q"]["standing"] == (
        "seen_before_lock"
    )


def test_the_basis_of_a_pick_never_changes(stages_run):
    """It is stored: another digest would orphan the picks of every study."""
    assert [event["basis"][:16] for event in events(stages_run[1], "choice")] == [
        "3290ae29e68f8810"
    ]


def test_each_data_set_has_its_own_pick_and_private_data_reach_later_rows(tmp_path):
    repo = study(
        tmp_path,
        {".gitignore": "a.txt\n", "a.txt": "1\n", "b.txt": "3\n"},
        data={name: {"path": f"{name}.txt"} for name in "ab"},
        tune={
            "command": ["sh", "-c", "LUCK=$(cat ?.txt) sh lab/train.sh {k}"],
            "data": "{set}",
            "cells": [{"set": ["a", "b"], "k": [1, 3]}],
        },
        final={"cells": [{"set": ["a", "b"]}]},
        questions={"S": PICK | {"by": ["set", "k"]}},
    )
    assert result(repo)["chosen"] == {
        "best (set=a)": {"set": "a", "k": 1},
        "best (set=b)": {"set": "b", "k": 3},
    }
    assert not list(repo.path.glob("results/final/*"))
