"""Ends the process for own functions with the command. It imports little, since `check` does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

AT_THE_END = ExitStack()


@contextmanager
def one_command() -> Iterator[None]:
    try:
        yield
    finally:
        AT_THE_END.close()
