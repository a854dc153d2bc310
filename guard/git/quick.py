"""The questions of the two hooks that must answer in milliseconds. None means that git failed."""

import os
from collections.abc import Callable, Sequence

from .process import LOCATE, asking, objects, output


def location_and_refs(folder: str) -> list[str] | None:
    refs = ["for-each-ref", "--format=%(refname) %(objectname)"]
    return asking(folder, ["rev-parse", *LOCATE, "HEAD"], refs)()


def lock_refs_and_plans(top: str) -> list[str] | None:
    form = "--format=%(refname) %(objectname) %(objecttype)"
    refs = ["for-each-ref", form, "refs/tags/prereg-v*", "refs/tags/withdrawn"]
    plans = ["--no-literal-pathspecs", "ls-files", "-z", "--", ":(glob)**/prereg/v[0-9]*"]
    return asking(top, refs, plans)()


def listing(top: str, paths: Sequence[str], *, staged: bool) -> Callable[[], list[str] | None]:
    """These paths in the index and, unless `staged`, untracked and in HEAD."""
    questions = ["ls-files", "-st"], ["ls-files", "-o", "--exclude-standard"], ["ls-tree", "HEAD"]
    return asking(
        top, *([q[0], "-z", *q[1:], "--", *paths] for q in questions[: 1 if staged else 3])
    )


def touching(
    top: str, ranges: Sequence[str], paths: Sequence[str]
) -> Callable[[], list[str] | None]:
    """For each range of commits, one that touches these paths, or nothing."""
    return asking(top, *(["rev-list", "-1", "--full-history", r, "--", *paths] for r in ranges))


def locked_of(top: str, plans: list[str]) -> list[str]:
    """Of several first plans, those that the first lock holds. The others are copies made later."""
    if len(plans) < 2:
        return plans
    held = objects(top, [f"refs/tags/prereg-v1:{path}" for path in plans])
    return [path for path, content in zip(plans, held, strict=True) if content] or plans


def git_paths(top: str, *names: str) -> list[str]:
    """Locate these files of git's, which settings and linked worktrees move."""
    options = [word for name in names for word in ("--git-path", name)]
    lines = os.fsdecode(output(top, "rev-parse", *options)).splitlines()
    return [os.path.join(top, line) for line in lines]


def cleanable(folder: str, options: Sequence[str], pathspecs: Sequence[str]) -> list[str]:
    """List the files and folders that `git clean` would remove, by a dry run."""
    clean = ["--no-literal-pathspecs", "-c", "core.quotePath=false", "clean", "--dry-run"]
    [said] = asking(folder, [*clean, *options, "--", *pathspecs])() or [""]
    prefix = "Would remove "
    names = [line.removeprefix(prefix) for line in said.splitlines() if line.startswith(prefix)]
    return [os.path.normpath(os.path.join(folder, name)) for name in names]


def tracked(folder: str, pathspecs: Sequence[str]) -> list[str]:
    question = ["--no-literal-pathspecs", "ls-files", "-z", "--", *pathspecs]
    [said] = asking(folder, question)() or [""]
    return [os.path.normpath(os.path.join(folder, name)) for name in said.split("\0")[:-1]]


def is_configured(top: str, key: str) -> bool:
    return asking(top, ["config", "--local", key])() is not None
