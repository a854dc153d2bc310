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


class ModeChange(NamedTuple):
    """Taking permissions away, as from a script that then no longer runs."""

    path: str  # absolute


class Bypass(NamedTuple):
    """A way around the hooks of a repository, if it has a lock or hooks."""

    path: str  # a folder of the repository
    what: str


class Retirement(NamedTuple):
    """One of prereg's own commands that ends a lock or the hooks, wherever it is run."""

    what: str


Change = Write | Removal | Retag | ModeChange | Bypass
Effect = Change | Retirement


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith((f"{folder}/", folder + os.sep))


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
