"""A sealed, git-ignored test set: failures on it, and a clone that lacks the rows made from it."""

import shutil

import pytest
from staged import SEAL, TEST, study
from sweep import amend, result
from trial import copy_of

FAILING = f"""\
[ "$FAIL" = loud ] && echo "right: 2" >&2
[ "$FAIL" ] && {{ cat absent.txt; exit 1; }}
{TEST.replace("$(cat test.txt)", "${WRONG:-$(cat test.txt)}")}"""


@pytest.fixture(scope="module")
def sealed_study(tmp_path_factory):
    repo = study(
        tmp_path_factory.mktemp("sealed"),
        {".gitignore": "later.txt\n", "test.sh": FAILING.replace("test.txt", "later.txt")},
        data={"test": {"path": "later.txt", "sha256": SEAL}},
        tune={"cells": [{"k": [1, 2]}]},
        final={"command": ["sh", "test.sh", "{best}"], "code": ["test.sh"]},
    )
    repo.prereg("run", "S")
    repo.write("later.txt", "1\n")
    return repo


@pytest.fixture
def repo(sealed_study, tmp_path):
    return copy_of(sealed_study, tmp_path / "study")


@pytest.mark.parametrize(
    ("read", "way", "standing"),
    [
        ("never", "deviate", "registered"),
        ("never", "addendum", "registered"),
        ("after", "deviate", "registered"),
        ("before", "deviate", "deviated"),
        ("before", "addendum", "amended_after_results"),
    ],
)
def test_a_fix_is_free_until_the_log_is_read(repo, monkeypatch, read, way, standing):
    monkeypatch.setenv("FAIL", "loud")
    said = repo.prereg("run", "Q", expect=4).text + repo.prereg("status").text
    monkeypatch.delenv("FAIL")
    assert "`prereg logs`" in said and "absent.txt" not in said and "right: 2" not in said
    kept = [*repo.path.glob("results/**/*"), *repo.path.glob(".git/prereg/**/*")]
    assert not any(b"right: 2" in path.read_bytes() for path in kept if path.is_file())
    if read == "before":
        assert "right: 2" in repo.prereg("logs").out
    if way == "deviate":
        repo.write("test.sh", repo.read("test.sh") + "# mended\n")
        repo.prereg("deviate", "--reason", "A fix")
    else:
        command = ["sh", "test.sh", "{best}"]
        amend(repo, {"experiments.final.command": (command, [*command, "--other"])})
    if read == "after":
        assert "right: 2" in repo.prereg("logs", "final").out
    found = result(repo)
    [said] = [line for line in found["disclosures"] if "1 cell(s) of final had failed" in line]
    assert found["standing"] == standing and "changed after that" in said
    assert ("none of them" in said) == (read == "never")


def test_repeated_cells_stand_in_for_private_rows(repo, monkeypatch):
    assert result(repo)["private"]
    states = repo.prereg("status", "--json").json["questions"]
    assert [each["state"] for each in states.values()] == ["answered", "answered"]
    shutil.rmtree(repo.path / "results/private.local")
    shutil.rmtree(repo.path / ".git/prereg")
    assert repo.prereg("verify", "--json").json["questions"][1]["state"] == "was not recomputed"
    report = repo.prereg("verify", "--rerun", "--json").json
    assert (report["repeated"], report["questions"][1]["state"]) == (3, "recomputes")
    monkeypatch.setenv("WRONG", "0")
    cell, verdicts = repo.prereg("verify", "--rerun", "--json", expect=1).json["problems"]
    assert "final measures otherwise" in cell and "supported on record, not_shown now" in verdicts
