"""Files that lie in another repository inside the study's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from .process import GitError
from .repository import SUBMODULE, Git, TreeEntry


def steps_to(path: str) -> Iterator[str]:
    """The folders on the way, and the path itself."""
    return accumulate(path.split("/") if path != "." else [], lambda up, name: f"{up}/{name}")


def outermost(root: Path, path: str) -> str:
    """git lists nothing for a path inside a submodule, so it is asked about the folder that may be
    one: it holds a repository, or is empty or gone."""
    for step in steps_to(path):
        folder = root / step
        if not folder.is_dir() or (folder / ".git").exists() or is_empty(folder):
            return step
    return path


def is_empty(folder: Path) -> bool:
    with suppress(PermissionError), os.scandir(folder) as names:
        return next(names, None) is None
    return False


def submodules(entries: dict[str, TreeEntry]) -> dict[str, str]:
    """The commit that each is at, by folder."""
    return {path: entry.id for path, entry in entries.items() if entry.mode == SUBMODULE}


def unignored(git: Git, folder: str) -> list[str]:
    """In each repository by its own rules."""
    for step in steps_to(folder):
        if inner := git.nested(step):
            try:
                return [f"{step}/{f}" for f in unignored(inner, folder[len(step) + 1 :] or ".")]
            except GitError:  # such as another user's: all its files count
                return [folder]
    listed = git.unignored(folder)
    return [f for path in listed for f in (unignored(git, path) if git.nested(path) else [path])]


def has_address(git: Git, folder: str) -> bool:
    """Whether a clone could fetch it."""
    paths = git.answer("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$") or ""
    return f"\n{git.prefix}{folder}\0" in paths
