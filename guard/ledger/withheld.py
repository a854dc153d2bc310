"""Logs that nobody has seen. They stay in the journal, packed so that no search turns them up."""

import zlib

from ..study import Study
from .events import Failed
from .journal import Journal


def withhold(study: Study, log: bytes) -> str:
    """Keep a log out of sight, and give the digest under which it is found."""
    return Journal(study).keep(zlib.compress(log))


def withheld_log(study: Study, attempt: Failed) -> bytes | None:
    """Fetch an attempt's log, if it is here. Show it only once a `LogShown` is on record."""
    packed = Journal(study).kept(attempt.withheld_log)
    return None if packed is None else zlib.decompress(packed)
