import time

import pytest
from support import Repo
from trial import FILES, copy_of


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    """The trial as a draft, locked, run, and with its results committed."""
    folder = tmp_path_factory.mktemp("stages")
    repo = Repo.create(folder / "work", FILES)
    found = {"draft": copy_of(repo, folder / "draft")}
    repo.prereg("lock", "--yes")
    found["locked"] = copy_of(repo, folder / "locked")
    repo.prereg("run", "RQ1")
    found["ran"] = copy_of(repo, folder / "ran")
    repo.commit("Results")
    return found | {"committed": repo}


@pytest.fixture(autouse=True)
def tally(stages, tmp_path, monkeypatch):
    monkeypatch.setenv("TALLY", str(tmp_path / "tally"))


def stage(name):
    @pytest.fixture
    def fixture(stages, tmp_path):
        """A passed check is remembered, so every test also shows that this hides nothing."""
        repo = copy_of(stages[name], tmp_path / "study")
        time.sleep(0.03)
        repo.prereg("check")
        repo.prereg("check", "--staged")
        assert (repo.path / ".git/prereg/check.json").exists()
        return repo

    return fixture


draft, locked, ran, committed = map(stage, ["draft", "locked", "ran", "committed"])
