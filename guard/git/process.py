"""Running git. Hooks come here on every commit, so it imports little.

git's command line is used, and no library: their object layers misread reftable, SHA-256 and
index-v4 repositories.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread
from typing import Any

from ...spec.errors import BadInput
from ..files import AnyPath

# `git replace` can change what a tag holds while the tag stays where it is.
GIT = ("git", "--no-replace-objects", "--literal-pathspecs", "--no-optional-locks")
LOCATE = ("--show-toplevel", "--git-common-dir", "--git-dir", "--is-shallow-repository")


class GitError(BadInput):
    pass


def start(folder: AnyPath, arguments: Sequence[str], **options: Any) -> Popen:
    try:
        return Popen([*GIT, *arguments], cwd=folder, stdout=PIPE, **options)
    except FileNotFoundError as error:
        raise BadInput("git was not found. Install it, and put it on PATH.") from error


def run(folder: AnyPath, *arguments: str, feed: str = "", env: Mapping[str, str] = {}) -> str:
    english = {**os.environ, "LANGUAGE": "C", "LC_ALL": "C", **env}  # some messages are read
    process = start(folder, arguments, stdin=PIPE, stderr=PIPE, env=english)
    out, err = process.communicate(os.fsencode(feed))
    if process.returncode:
        raise GitError(f"`git {arguments[0]}` failed: {os.fsdecode(err).strip()}")
    return os.fsdecode(out).removesuffix("\n")


def asking(folder: AnyPath, *questions: Sequence[str]) -> Callable[[], list[str] | None]:
    """Starts git on all the questions at once, and gives the function that waits for them."""
    asked = [start(folder, question, stderr=DEVNULL) for question in questions]

    def answers() -> list[str] | None:
        said = [os.fsdecode(process.communicate()[0]) for process in asked]
        return None if any(process.returncode for process in asked) else said

    return answers


def objects(folder: AnyPath, names: Sequence[str]) -> Iterator[bytes | None]:
    """The content of each object in turn; None for one that git does not have."""
    if not names:
        return
    options = {"stdin": PIPE, "stderr": DEVNULL}
    process: Any = start(folder, ["cat-file", "--batch", "--buffer"], **options)

    def request() -> None:  # in a thread, since the pipes would fill up in both directions
        with suppress(OSError), process.stdin:
            process.stdin.write(os.fsencode("".join(f"{name}\n" for name in names)))

    Thread(target=request, daemon=True).start()
    with process.stdout:
        for header in process.stdout:
            size = header.split()[-1]
            yield process.stdout.read(int(size)) if size.isdigit() else None
            process.stdout.read(int(size.isdigit()))
    if process.wait():
        raise GitError("git could not read its objects. Run `git fsck`.")
