"""The changes that a git command would make to files and tags."""

import glob
import os
from collections.abc import Iterator

from ...spec.layout import TAG
from .changes import TAGS, Effect, Removal, Retag, top_of
from .sweeps import swept
from .switches import git_bypasses
from .syntax import has_option, operands, option_values

WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree"}


def git_changes(folder: str, arguments: list[str]) -> Iterator[Effect]:
    given = arguments
    while arguments and arguments[0].startswith("-"):
        if arguments[0] == "-C":
            folder = os.path.join(folder, *arguments[1:2])
        arguments = arguments[2 if arguments[0] in WITH_VALUE else 1 :]
    command, *rest = arguments or [""]
    yield from (Removal(path) for spec in replaced(command, rest) for path in paths(folder, spec))
    yield from swept(folder, command, rest)
    yield from retags(folder, command, rest)
    yield from git_bypasses(folder, given[: len(given) - len(arguments)], command, rest)


def replaced(command: str, arguments: list[str]) -> list[str]:
    """The pathspecs that are removed, or set to something that may not be the locked content."""
    names = operands(arguments)
    match command:
        case "rm" if not has_option(arguments, "n", "--dry-run"):
            return names
        case "mv":
            return names[:-1]
        case "restore" if not all(map(restores, option_values(arguments, "-s", "--source"))):
            return names
        case "checkout" if not has_option(arguments, "bB") and arguments[:1] != ["--"]:
            return names[1:] if names and not restores(names[0]) else []
    return []


def restores(revision: str) -> bool:
    return revision == "HEAD" or bool(TAG.fullmatch(revision.removeprefix(TAGS)))


def is_shown_from_lock(words: list[str], output: str) -> bool:
    """`git show prereg-v1:FILE > FILE` puts a file back."""
    match words:
        case ["git", "show", name]:
            revision, _, path = name.partition(":")
            return restores(revision) and os.path.basename(path) == os.path.basename(output)
    return False


def paths(folder: str, pathspec: str) -> list[str]:
    if pathspec.startswith(":/"):
        folder, pathspec = top_of(folder) or folder, pathspec[2:]
    return [os.path.join(folder, path) for path in glob.glob(pathspec or ".", root_dir=folder)]


def retags(folder: str, command: str, arguments: list[str]) -> Iterator[Retag]:
    names = [name.removeprefix(TAGS) for name in operands(arguments)]
    match command:
        case "tag" if has_option(arguments, "d", "--delete"):
            # Names that come from a pipe or a substitution may be any.
            known = names and not any(name.startswith("$") for name in names)
            yield from (Retag(folder, name) for name in (names if known else ["*"]))
        case "tag" if has_option(arguments, "f", "--force"):
            message = option_values(arguments, "-m", "-am", "-fam", "-F", "--message")
            yield from [Retag(folder, name) for name in names if name not in message][:1]
        case "update-ref" if names:
            moving = len(names) > 1 and not has_option(arguments, "d")
            yield Retag(folder, names[0], names[1] if moving else None)
        case "push":
            yield from (Retag(folder, name, remote=True) for name in pushed_over(arguments))
        case "fetch" if has_option(arguments, "P", "--prune-tags"):
            yield Retag(folder, "*")


def pushed_over(arguments: list[str]) -> Iterator[str]:
    forced = has_option(arguments, "fd", "--force", "--force-with-lease", "--delete", "--prune")
    if "--mirror" in arguments or (forced and "--tags" in arguments):
        yield "*"
    for refspec in operands(arguments):
        if forced or refspec.startswith(("+", ":")):
            yield refspec.lstrip("+").rpartition(":")[2].removeprefix(TAGS)
