"""Expecting a cell to fail."""

import re
from contextlib import contextmanager

import pytest
from prereg.engine.execution.work import CellFailed


@contextmanager
def cell_fails(match):
    """Match the whole reason: the exception's own text leaves out what is private."""
    with pytest.raises(CellFailed) as failure:
        yield failure
    assert re.search(match, failure.value.reason.in_full())
