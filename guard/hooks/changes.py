"""What a tool call would do, as far as can be told without making it."""

import os
from collections.abc import Callable
from typing import NamedTuple

TAGS = "refs/tags/"


class Write(NamedTuple):
    path: str  # absolute
    content: Callable[[], bytes] | None = None  # what the file would then hold, if that is known


class Removal(NamedTuple):
    path: str  # absolute; a file, or a folder with all that is in it


class Retag(NamedTuple):
    """Deleting or moving tags."""

    path: str  # a folder of the repository
    pattern: str  # of their names
    to: str | None = None
    remote: bool = False


Effect = Write | Removal | Retag


def read(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()


def top_of(path: str) -> str | None:
    """The top folder of the repository that a path is in. This is asked too often to ask git."""
    path = os.path.realpath(path)
    while not any(os.path.isfile(os.path.join(path, sign)) for sign in (".git", ".git/HEAD")):
        if path == (path := os.path.dirname(path)):
            return None
    return path
