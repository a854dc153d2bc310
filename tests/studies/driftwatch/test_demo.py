"""`prereg demo`, with fewer cells than it ships with."""

import json
import re
import shlex
import subprocess

import pytest
from prereg.commands import demo
from prereg.spec.loading.shipped import dumped
from support import PROJECT, Repo

FEW_CELLS = [
    {"policy": "never", "seed": [0]},
    {"policy": "periodic", "period": 3, "delay": [0, 3], "budget": [0.5, 1, 2, 5], "seed": [0]},
]


@pytest.fixture
def no_identity(tmp_path, monkeypatch):
    config = tmp_path / "gitconfig"
    config.write_text("[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    return config


@pytest.fixture
def few_cells(tmp_path, monkeypatch):
    variant = demo.read_document("demo", (demo.STUDIES / "demo.yaml").read_bytes()).value
    variant["replace"]["v1.yaml"] |= {
        "experiments.E2.cells": FEW_CELLS,
        "experiments.E2_chow.cells": FEW_CELLS,
        "questions.RQ2.parts": None,
    }
    (tmp_path / "demo.yaml").write_bytes(dumped(variant))
    monkeypatch.setattr(demo, "STUDIES", tmp_path)


def test_the_demo_runs_where_git_has_no_identity(tmp_path, no_identity, few_cells):
    config = no_identity.read_bytes()
    said = Repo(tmp_path).prereg("demo").out
    assert "constants.margin: registered 0.01, now 0.05" in said
    assert no_identity.read_bytes() == config

    repo = Repo(tmp_path / "prereg-demo")
    assert repo.git("tag").split() == [f"prereg-v{version}" for version in (1, 2, 3, 4)]
    assert not repo.git("status", "--porcelain")
    assert "C-D2 equals C-P" in repo.git("show", "prereg-v1:docs/PREREG.md")
    repo.prereg("verify")
    strata = json.loads(repo.read("results/RQ2/result.json"))["strata"]
    assert len(strata) == 4
    for stratum in strata:  # the planted drift makes delay and budget matter
        assert stratum["by"]["data"].startswith("synthetic")
        assert {stratum["estimates"][name]["verdict"] for name in ("C-D2", "C-B")} == {"detected"}
    follow_the_readme(repo)


def follow_the_readme(repo):
    """Type its first screen, from where it has entered the demo's folder."""
    block = re.findall(r"cd prereg-demo\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)
    run, edit, check, addendum = (shlex.split(c, comments=True) for c in block[0].splitlines())
    assert "detected" in repo.prereg(*run[1:]).out
    subprocess.run(edit, cwd=repo.path, check=True)
    assert "registered 0.01, now 0.05" in repo.prereg(*check[1:], expect=1).text
    repo.prereg(*addendum[1:])
    assert "path: constants.margin" in repo.read("prereg/v5.yaml")


def test_the_source_folder_points_to_the_demo():
    assert "`make demo`" in Repo(PROJECT).prereg("run", "RQ2", expect=2).err


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "mine/data").mkdir(parents=True)
    assert "already holds data" in Repo(tmp_path).prereg("demo", "mine", expect=2).text
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["data"]
