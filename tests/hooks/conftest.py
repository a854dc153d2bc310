import pytest
from support import Repo
from trial import FILES, copy_of


@pytest.fixture(scope="session")
def trials(tmp_path_factory):
    """The trial as a draft, locked, and run."""
    folder = tmp_path_factory.mktemp("trials")
    repo = Repo.create(folder / "work", FILES)
    found = {"draft": copy_of(repo, folder / "draft")}
    repo.prereg("lock", "--yes")
    found["locked"] = copy_of(repo, folder / "locked")
    repo.prereg("run", "RQ1", "--workers", "1")
    return found | {"ran": repo}


@pytest.fixture
def trial(trials, tmp_path):
    return lambda stage: copy_of(trials[stage], tmp_path / "my étude")
