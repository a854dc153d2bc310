"""A sealed, git-ignored test set: failures on it, and a clone that lacks the rows made from it."""

import shutil

import pytest
from prereg.spec.reasons import stated
from prereg.workflow.running.crashes import is_plain_crash
from staged import SEAL, TEST, study
from sweep import amend, result
from trial import copy_of

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g(0.5)\n'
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
    ("log", "is_plain"),
    [
        ("", True),
        (f"{TRACEBACK}IndexError: index 40 is out of bounds\n", True),
        (f"a.py:2: FutureWarning: It will go.\n  f()\n{TRACEBACK}KeyError: 'y'\n", True),
        (".../python3.11: No module named lab.tset\n", True),
        ("test.sh: 3: Rscript: not found\n", True),
        ("Error in library(glmnet) : there is no package called 'glmnet'\n", True),
        (f"37 right\n{TRACEBACK}KeyError: 'y'\n", False),
        (f"{TRACEBACK}AssertionError: 0.62\n", False),
        ("cat: a: No such file or directory\nright: 37/40\n", False),
        ("Error: 12\n", False),
        ("better than the baseline\n", False),
    ],
)
def test_only_an_error_report_is_a_plain_crash(log, is_plain):
    assert is_plain_crash(log, stated("failed", "the program exited with code 1")) == is_plain


@pytest.mark.parametrize(
    ("failure", "way", "standing"),
    [
        ("plain", "deviate", "registered"),
        ("loud", "deviate", "deviated"),
        ("loud", "addendum", "amended_after_results"),
    ],
)
def test_a_fix_is_free_only_after_a_plain_crash(repo, monkeypatch, failure, way, standing):
    monkeypatch.setenv("FAIL", failure)
    repo.prereg("run", "Q", expect=4)
    monkeypatch.delenv("FAIL")
    if way == "deviate":
        repo.write("test.sh", repo.read("test.sh") + "# mended\n")
        repo.prereg("deviate", "--reason", "A fix")
    else:
        command = ["sh", "test.sh", "{best}"]
        amend(repo, {"experiments.final.command": (command, [*command, "--other"])})
    found = result(repo)
    [said] = [line for line in found["disclosures"] if "1 cell(s) of final had failed" in line]
    assert found["standing"] == standing and "changed after that" in said
    assert ("none of them" in said) == (failure == "plain")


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
