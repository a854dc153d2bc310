"""Git LFS, which keeps a pointer in git and the file in a store of its own. Nothing is fetched."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ...spec.errors import CannotVerify
from ..files import raw_digest
from .repository import Git

LFS_POINTER = b"version https://git-lfs.github.com/spec/"
LARGEST_POINTER = 1024
FETCH = "`git lfs fetch --all && git lfs checkout`"


def oid_of(content: bytes) -> str | None:
    """If this is a pointer, the SHA-256 of the bytes that it stands for."""
    if len(content) <= LARGEST_POINTER and content.startswith(LFS_POINTER):
        found = re.search(rb"(?m)^oid sha256:([0-9a-f]{64})\r?$", content)
        return found[1].decode() if found else None
    return None


@cache
def store(git: Git) -> Path:
    folder = git.answer("config", "--type=path", "lfs.storage") or "lfs"
    return git.top / git.run("rev-parse", "--git-common-dir") / folder / "objects"


def stored_file(git: Git, oid: str) -> Path | None:
    if not (path := store(git) / oid[:2] / oid[2:4] / oid).is_file():
        return None
    return path if raw_digest(path) == oid else None


def unpacked(git: Git, content: bytes) -> bytes:
    """The file behind a pointer, if the store has it."""
    path = (oid := oid_of(content)) and stored_file(git, oid)
    return path.read_bytes() if path else content


def unpacked_blobs(git: Git, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    return ((blob, unpacked(git, content)) for blob, content in git.blobs(ids))


def not_fetched(path: str) -> CannotVerify:
    return CannotVerify(f"{path} is kept in Git LFS, and this clone lacks it. Run {FETCH}.")
