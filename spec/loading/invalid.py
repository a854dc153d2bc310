"""Placeholders for the parts of a plan that failed type validation.

They let validation go on and report every other mistake in the same pass. A check that reads a
placeholder raises InvalidRead, and is skipped.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NoReturn, TypeVar

T = TypeVar("T")


class InvalidRead(LookupError):
    """A check has read a placeholder. The type error behind it is reported separately."""


def _refuse(self: object, *_: object) -> NoReturn:
    raise InvalidRead


class InvalidEntry:
    """An entry with mistakes. Other entries can still refer to it by name."""

    __getattr__ = __eq__ = _refuse

    # As an experiment it may give any rows, so the questions on it are still checked.
    def columns(self, level: str) -> None:
        return None

    def earlier(self) -> dict:
        return {}

    def levels(self) -> list[str]:
        return AnyLevel(["rows"])


class InvalidValue:
    """One key of a question. Its default in this place would cause false error messages."""

    __getattr__ = __eq__ = __hash__ = __bool__ = __iter__ = __getitem__ = __len__ = _refuse


class AnyLevel(list[str]):
    def __contains__(self, level: object) -> bool:
        return True


def until_invalid(*checks: Iterable[T]) -> Iterator[T]:
    """What each check finds before it reads a placeholder."""
    for check in checks:
        with suppress(InvalidRead):
            yield from check
