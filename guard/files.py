"""Digests of files, and writes that are whole or absent. The standard library only."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from stat import S_IWUSR
from types import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SNIFFED = 8000  # git calls a file binary if it finds a NUL in this many bytes
CHUNK = 1 << 20
SKIPPED = {".git", "__pycache__"}
UNFINISHED = ".prereg-tmp"

AnyPath = str | os.PathLike[str]


def with_lf(content: bytes) -> bytes:
    """Text with CRLF read as LF, so that a Windows checkout is the same file."""
    return content if b"\0" in content[:SNIFFED] else content.replace(b"\r\n", b"\n")


def content_digest(content: bytes) -> str:
    return hashlib.sha256(with_lf(content)).hexdigest()


def file_digest(path: AnyPath) -> str:
    """The `content_digest` of a file of any size."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        chunk = file.read(CHUNK)
        is_text = b"\0" not in chunk[:SNIFFED]
        while chunk:
            following = file.read(CHUNK)
            if is_text and chunk.endswith(b"\r") and following.startswith(b"\n"):
                chunk = chunk[:-1]
            digest.update(chunk.replace(b"\r\n", b"\n") if is_text else chunk)
            chunk = following
    return digest.hexdigest()


def raw_digest(path: AnyPath) -> str:
    """As `sha256sum` gives it."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def signature(path: AnyPath) -> list[int] | None:
    """Changes whenever the file is written, even if its modification time is put back."""
    try:
        stat = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return [stat.st_size, stat.st_mtime_ns, stat.st_ino, stat.st_ctime_ns]


def files_under(root: AnyPath, path: str) -> Iterator[str]:
    """The file at `path`, or all files below it, named from `root`."""
    start = os.path.join(root, path)
    if os.path.isfile(start):
        yield path
    visited = set()
    for folder, folders, names in os.walk(start, followlinks=True):
        visited.add(os.path.realpath(folder))  # a link may lead back up
        folders[:] = sorted(
            name
            for name in folders
            if name not in SKIPPED and os.path.realpath(os.path.join(folder, name)) not in visited
        )
        inside = os.path.relpath(folder, root).replace(os.sep, "/")
        yield from sorted(names) if inside == "." else [f"{inside}/{n}" for n in sorted(names)]


def write_whole(path: AnyPath, content: bytes, *, durable: bool = True, writer: str = "") -> None:
    """A copy of what is safe elsewhere need not wait for the disk.

    The next attempt takes away what a killed one left. Rivals each name a `writer`.
    """
    folder, name = os.path.split(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name}{writer}{UNFINISHED}")
    try:
        remove(temporary)
        with open(temporary, "xb") as file:
            with suppress(OSError):  # its owner may have made an earlier one private
                os.chmod(temporary, os.stat(path).st_mode | S_IWUSR)
            file.write(content)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        remove(temporary)


def remove(path: AnyPath) -> None:
    if os.path.lexists(path):
        os.remove(path)


def remove_unfinished(folder: AnyPath) -> None:
    """What killed writes left. Nobody else may be writing there."""
    for parent, _, names in os.walk(folder):
        for name in (name for name in names if name.endswith(UNFINISHED)):
            remove(os.path.join(parent, name))


def shown_path(path: AnyPath) -> str:
    """From the present folder, unless it is on another drive."""
    try:
        return os.path.relpath(path)
    except ValueError:
        return os.fspath(path)


def fits(value: object, annotation: Any) -> bool:
    """Whether a stored value has the outer type of its annotation."""
    outer: Any = annotation.__origin__ if type(annotation) is GenericAlias else annotation
    return isinstance(value, outer)
