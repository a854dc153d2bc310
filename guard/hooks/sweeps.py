"""What `git clean` and `git stash` would do to the files that the guards depend on.

They name no file, so git is asked what they would take. What they do to others is not judged: the
journal brings uncommitted results back, and a stash returns a locked file to its commit.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..files import with_lf
from ..git.process import objects
from ..git.quick import cleanable, git_paths, tracked
from .changes import Removal, Write, is_within, read, top_of
from .names import GIT_HOOKS, LOCAL_SETTINGS, PRE_COMMIT_CONFIG, SETTINGS
from .syntax import has_option


class SweepArguments(NamedTuple):
    options: list[str]
    values: list[str]  # of the one option that takes any
    pathspecs: list[str]


def swept(folder: str, command: str, arguments: list[str]) -> Iterator[Removal | Write]:
    top = top_of(folder) if command in ("clean", "stash") and os.path.isdir(folder) else None
    if top:
        sweep = cleaned if command == "clean" else stashed
        yield from sweep(top, os.path.realpath(folder), arguments)


def cleaned(top: str, folder: str, arguments: list[str]) -> Iterator[Removal]:
    options, excluded, pathspecs = split_arguments(arguments, "e", "--exclude")
    if not has_option(options, "n", "--dry-run"):
        reach = [f"-{letter}" for letter in "dxX" if has_option(options, letter)]
        reach += [f"--exclude={pattern}" for pattern in excluded]
        yield from removals(top, cleanable(folder, reach, pathspecs))


def stashed(top: str, folder: str, arguments: list[str]) -> Iterator[Removal | Write]:
    if not arguments or arguments[0].startswith("-"):
        arguments = ["push", *arguments]
    action, *rest = arguments
    if action not in ("push", "save"):
        return
    options, _, pathspecs = split_arguments(rest, "m", "--message")
    if action == "save":  # its words are a message
        pathspecs = []
    pathspecs = pathspecs or [":/"]
    if has_option(options, "a", "--all"):
        yield from removals(top, cleanable(folder, ["-d", "-x"], pathspecs))
    elif has_option(options, "u", "--include-untracked"):
        yield from removals(top, cleanable(folder, ["-d"], pathspecs))
    yield from reverted(top, tracked(folder, pathspecs))


def removals(top: str, paths: list[str]) -> Iterator[Removal]:
    for file in guard_files(top):
        if any(is_within(file, path) for path in paths):
            yield Removal(file)


def reverted(top: str, paths: list[str]) -> Iterator[Write]:
    """Give the writes that put these tracked files back as they were committed."""
    files = [file for file in guard_files(top) if file in paths]
    names = [f"HEAD:{os.path.relpath(file, top).replace(os.sep, '/')}" for file in files]
    for content, file in zip(objects(top, names), files, strict=True):
        committed = with_lf(content or b"")
        if committed != with_lf(read(file)):
            yield Write(file, lambda committed=committed: committed)


def guard_files(top: str) -> list[str]:
    """List the settings, and the hook scripts, which `core.hooksPath` may put in the work tree."""
    [hooks] = git_paths(top, "hooks")
    files = [os.path.join(top, name) for name in (SETTINGS, LOCAL_SETTINGS, PRE_COMMIT_CONFIG)]
    files += [os.path.join(hooks, name) for name in GIT_HOOKS]
    return [os.path.normpath(file) for file in files]


def split_arguments(arguments: list[str], letter: str, name: str) -> SweepArguments:
    """Tell options from pathspecs. The option with this letter and long name takes a value."""
    found, words = SweepArguments([], [], []), iter(arguments)
    for word in words:
        if word == "--":
            found.pathspecs.extend(words)
        elif not word.startswith("-"):
            found.pathspecs.append(word)
        elif word.partition("=")[0] == name:
            found.values.append(word.partition("=")[2] or next(words, ""))
        elif not word.startswith("--") and letter in word:
            cluster, _, value = word.partition(letter)
            found.options.append(cluster)
            found.values.append(value or next(words, ""))
        else:
            found.options.append(word)
    return found
