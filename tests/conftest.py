import os
import time

import pytest
from hypothesis import settings
from trial import build_stages, copy_of

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# Neither the developer's git config nor the variables of a hook may reach the test repositories.
for name in [name for name in os.environ if name.startswith("GIT_")]:
    del os.environ[name]
os.environ.update(
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="Ada",
    GIT_AUTHOR_EMAIL="ada@example.org",
    GIT_COMMITTER_NAME="Ada",
    GIT_COMMITTER_EMAIL="ada@example.org",
    COLUMNS="160",
    OPENBLAS_THREAD_TIMEOUT="4",  # idle threads would spin on the cores that other tests need
)


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    return build_stages(tmp_path_factory.mktemp("stages"))


@pytest.fixture
def tally(stages, tmp_path, monkeypatch):
    monkeypatch.setenv("TALLY", str(tmp_path / "tally"))


def stage(name):
    @pytest.fixture
    def fixture(stages, tmp_path, tally):
        """A passed check is remembered, so every test also shows that this hides nothing."""
        repo = copy_of(stages[name], tmp_path / "study")
        time.sleep(0.03)
        repo.prereg("check")
        repo.prereg("check", "--staged")
        assert (repo.path / ".git/prereg/check.json").exists()
        return repo

    return fixture


draft, locked, ran, committed = map(stage, ["draft", "locked", "ran", "committed"])


@pytest.fixture
def trial(stages, tmp_path):
    return lambda stage: copy_of(stages[stage], tmp_path / "my étude")
