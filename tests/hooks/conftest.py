import pytest
from trial import build_stages, copy_of


@pytest.fixture(scope="session")
def trials(tmp_path_factory):
    return build_stages(tmp_path_factory.mktemp("trials"))


@pytest.fixture
def trial(trials, tmp_path):
    return lambda stage: copy_of(trials[stage], tmp_path / "my étude")
