"""The order of locks and runs, for people to read. Dates are shown but prove nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Milestone:
    """A lock, and what was measured under it."""

    tag: str
    tag_id: str
    date: str
    title: str
    known_at_lock: str
    data: dict[str, bool]  # each data path that it registers -> whether it existed at the lock
    cells: dict[str, int]  # experiment -> cells completed under this tag
    libraries: dict[str, tuple[str, str]]  # where they differ: (at the lock, in the runs)


@dataclass(frozen=True)
class Entry:
    """A run, deviation or other ledger event, in one line."""

    date: str
    tag: str | None
    what: str
