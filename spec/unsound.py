"""Stand-ins for what is wrongly typed, so that all else is checked in the same pass."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NoReturn, TypeVar

T = TypeVar("T")


class Unreadable(LookupError):
    """A check has met a stand-in. The mistake behind that is reported on its own."""


def _refuse(self: object, *_: object) -> NoReturn:
    raise Unreadable


class Unsound:
    """Stands in for an entry with mistakes. Its name is defined, but a check that reads it ends."""

    __getattr__ = __eq__ = _refuse

    # As an experiment it may give any rows, so the questions on it are still checked.
    def columns(self, plan: object, level: str) -> None:
        return None

    def levels(self) -> list[str]:
        return AnyLevel(["rows"])


class UnsoundValue:
    """Stands in for one key of a question. A default in its place would give false mistakes."""

    __getattr__ = __eq__ = __hash__ = __bool__ = __iter__ = __getitem__ = __len__ = _refuse


class AnyLevel(list[str]):
    def __contains__(self, level: object) -> bool:
        return True


def readable(*checks: Iterable[T]) -> Iterator[T]:
    """What each check finds before it meets a stand-in."""
    for check in checks:
        with suppress(Unreadable):
            yield from check
