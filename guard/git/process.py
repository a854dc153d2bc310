"""Running git. Hooks come here on every commit, so it imports little.

git's command line is used, since the object layers of libraries misread reftable, SHA-256 and
index-v4 repositories. A lock is written through GitPython's wrapper of it: see `locking.py`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread

from ...spec.errors import BadInput, CannotVerify
from ..files import AnyPath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The user's settings must not change an answer.
SETTINGS = (
    # `git replace` can change what a tag holds while the tag stays where it is.
    "core.useReplaceRefs=false",
    "core.fsmonitor=",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "color.ui=false",
    f"diff.orderFile={os.devnull}",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "submodule.recurse=false",
)
GIT = (
    *("git", "--no-replace-objects", "--literal-pathspecs", "--no-optional-locks"),
    *(word for setting in SETTINGS for word in ("-c", setting)),
)
VARIABLES = {
    "LANGUAGE": "C",  # some messages are read
    "LC_ALL": "C",
    "GIT_GRAFT_FILE": "",  # a graft hides history
    **{f"GIT_{how}_PATHSPECS": "0" for how in ("GLOB", "NOGLOB", "ICASE")},
}
# A hook is given these for its own repository, and they would mislead git in a submodule.
ELSEWHERE = dict.fromkeys(["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"])
LOCATE = ("--show-toplevel", "--git-common-dir", "--git-dir", "--is-shallow-repository")
LOST_OBJECTS = "A partial clone must be able to reach its remote. In any other, run `git fsck`."


class GitError(BadInput):
    pass


def start(
    folder: AnyPath, arguments: Sequence[str], env: Mapping[str, str | None] = {}, **options: Any
) -> Popen:
    """None in `env` unsets a variable."""
    given = {k: v for k, v in {**os.environ, **VARIABLES, **env}.items() if v is not None}
    try:
        return Popen([*GIT, *arguments], cwd=folder, stdout=PIPE, env=given, **options)
    except FileNotFoundError as error:
        raise BadInput("git was not found. Install it, and put it on PATH.") from error


def output(
    folder: AnyPath, *arguments: str, feed: bytes = b"", env: Mapping[str, str | None] = {}
) -> bytes:
    return finished(start(folder, arguments, env, stdin=PIPE, stderr=PIPE), arguments[0], feed)


def finished(process: Popen, command: str, feed: bytes) -> bytes:
    """Feed a git that has started, and give its output or raise its error."""
    out, err = process.communicate(feed)
    if process.returncode:
        raise GitError(f"`git {command}` failed: {os.fsdecode(err).strip()}")
    return out


def asking(folder: AnyPath, *questions: Sequence[str]) -> Callable[[], list[str] | None]:
    """Starts git on all the questions at once, and gives the function that waits for them."""
    asked = [start(folder, question, stderr=DEVNULL) for question in questions]

    def answers() -> list[str] | None:
        said = [os.fsdecode(process.communicate()[0]) for process in asked]
        return None if any(process.returncode for process in asked) else said

    return answers


def objects(
    folder: AnyPath, names: Sequence[str], env: Mapping[str, str | None] = {}
) -> Iterator[bytes | None]:
    """The content of each object in turn; None for one that git does not have."""
    if not names:
        return
    options = {"stdin": PIPE, "stderr": DEVNULL}
    process: Any = start(folder, ["cat-file", "--batch", "--buffer"], env, **options)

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
        raise CannotVerify(f"git could not read its objects. {LOST_OBJECTS}")
