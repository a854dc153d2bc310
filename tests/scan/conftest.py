import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # for scan_volumes and scan_reference


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Requests to the tests' own servers must not leave the machine."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
