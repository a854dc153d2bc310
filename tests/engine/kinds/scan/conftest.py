import pytest


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Requests to the tests' own servers must not leave the machine."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
