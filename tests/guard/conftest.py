import time

import pytest
from trial import build_stages, copy_of


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    return build_stages(tmp_path_factory.mktemp("stages"))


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
