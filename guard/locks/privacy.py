"""Which data are private: those that the plan calls so, and those that git would not commit."""

import os
import posixpath
from collections.abc import Collection, Sequence
from pathlib import Path

from ...spec.plan.data import Data
from ...spec.plan.plan import Plan
from ..git.submodules import outermost, unignored
from ..study import Study
from .pins import covers, present_files, stem
from .reading import Lock


def is_withheld(study: Study, path: str, *, was: bool = False) -> bool:
    """Whether git would leave out any file of it. If it once `was`, only a commit ends that."""
    git, root = study.git, study.root.resolve()
    files = [Path(os.path.realpath(root / file)) for file in present_files(study, path)]
    if not all(file.is_relative_to(root) for file in files):
        return True  # a link leads out of the study
    names = {file.relative_to(root).as_posix() for file in files}
    folder = outermost(root, posixpath.commonpath(names) or "." if names else stem(path))
    if not names:
        return not git.index([folder]) and (was or git.ignores(path) or git.ignores(f"{path}/"))
    return bool(names - set(git.index([folder]) if was else unignored(git, folder)))


def is_untracked(study: Study, data: Data) -> bool:
    """Whether nobody has said yet if it may be public: neither the plan, nor by `git add`."""
    return data.private is None and any(is_withheld(study, p, was=True) for p in data.paths())


def withheld_paths(study: Study, plan: Plan, locks: Sequence[Lock]) -> list[str]:
    """A colleague's clone may lack the line that ignored a file at the lock."""
    before = {path for lock in locks for path in lock.private}
    paths = {
        path for data in plan.data.values() if data.private is not False for path in data.paths()
    }
    return [path for path in sorted(paths) if is_withheld(study, path, was=path in before)]


def private_entries(plan: Plan, withheld: Collection[str]) -> set[str]:
    return {
        name
        for name, data in plan.data.items()
        if data.private or (data.private is None and any(path in withheld for path in data.paths()))
    }


def loose_data(study: Study, plan: Plan, pinned: Collection[str]) -> dict[str, bool]:
    """Find the pinned data that are neither committed nor ignored, and whether each is private."""
    git, loose = study.git, {}
    paths = {path for data in plan.data.values() for path in data.paths() if path in pinned}
    for path in sorted(paths):
        folder = outermost(study.root, stem(path))
        uncommitted = git.unignored(folder) - git.tree_entries("HEAD", [folder]).keys()
        if any(covers(path, file) for file in uncommitted):
            loose[path] = any(data.private for data in plan.data.values() if path in data.paths())
    return loose
