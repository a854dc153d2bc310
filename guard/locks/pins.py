"""Pins: the digests of a study's data, code and further locked files."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import TYPE_CHECKING

from ...spec.digest import digest_of
from ...spec.errors import BadInput
from ...spec.layout import PLANS, PROSE, RESULTS
from ..files import SKIPPED, files_under

if TYPE_CHECKING:
    from ...spec.plan.plan import Plan
    from ..study import Study

Pin = dict[str, str]  # file -> digest
Pins = dict[str, Pin]  # path as registered -> its pin
# File names can identify people. So a private folder or pattern is pinned as this one file in it,
# whose digest is that of the listing.
UNLISTED = "/(private files)"


def registered_paths(plan: Plan) -> dict[str, str]:
    """Each path that the plan names, with its role: data, code or locks."""
    from ...spec.compiled.depends import code_for

    code = [path for experiment in plan.experiments.values() for path in experiment.code_paths()]
    code += [path for question in plan.questions for path in code_for(plan, question)]
    data = [path for entry in plan.data.values() for path in entry.paths()]
    roles = {"locks": plan.locks, "code": code, "data": data}
    return {path: role for role, paths in roles.items() for path in paths}


def late_paths(plan: Plan) -> set[str]:
    late = [data for data in plan.data.values() if data.may_arrive_later()]
    return {path for data in late for path in data.paths()} | collected_paths(plan)


def collected_paths(plan: Plan) -> set[str]:
    from ...spec.compiled.steps import collected_tables

    return {path for data in collected_tables(plan) for path in data.paths()}


def paths_behind(plan: Plan, sample: str) -> list[str]:
    from ...spec.compiled.steps import tables_of_sample

    return [path for data in tables_of_sample(plan, sample) for path in data.paths()]


def blind_paths(plan: Plan) -> set[str]:
    return {path for data in plan.data.values() if data.blind for path in data.paths()}


def paths_of(plan: Plan, experiment: str) -> list[str]:
    spec = plan.experiments[experiment]
    data = [path for name in spec.data_names() for path in plan.data[name].paths()]
    return data + spec.code_paths()


def inputs_of(plan: Plan, question: str) -> set[str]:
    """The registered paths of its data and code."""
    from ...spec.compiled.depends import code_for, experiments_for

    paths = {path for name in experiments_for(plan, question) for path in paths_of(plan, name)}
    return paths | set(code_for(plan, question))


def pin_digest(pin: Mapping[str, str]) -> str:
    """One digest for a pin: that of the file, or of a folder's listing."""
    return next(iter(pin.values())) if len(pin) == 1 else digest_of(pin)


def is_unlisted(pin: Pin) -> bool:
    return len(pin) == 1 and min(pin).endswith(UNLISTED)


def stem(path: str) -> str:
    """The file or folder that holds all that a path or pattern stands for."""
    parts = posixpath.normpath(path).split("/")
    return "/".join(takewhile(lambda part: not set("*?[") & set(part), parts)) or "."


def covers(path: str, file: str) -> bool:
    path = posixpath.normpath(path)
    if path == file:
        return True
    if SKIPPED & set(file.split("/")):
        return False
    # What prereg itself writes could never keep still.
    if stem(path) == "." and file.startswith((f"{PLANS}/", f"{RESULTS}/", *PROSE)):
        return False
    if path == "." or file.startswith(f"{path}/"):
        return True
    return stem(path) != path and matches(path.split("/"), file.split("/"))


def matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        rest = pattern[1:] or ["*"]
        return any(matches(rest, parts[skipped:]) for skipped in range(len(parts)))
    # As in a shell, a wildcard passes over hidden files, such as those that macOS leaves.
    hidden = parts[0].startswith(".") and not pattern[0].startswith(".")
    return not hidden and fnmatchcase(parts[0], pattern[0]) and matches(pattern[1:], parts[1:])


def present_files(study: Study, path: str) -> list[str]:
    """A folder leaves out what git ignores inside it. A file or a pattern leaves out nothing."""
    from ..git.submodules import unignored  # the editor guard does without

    starts = [stem(path)]
    if (study.root / path).is_dir():
        starts = unignored(study.git, posixpath.normpath(path)) or starts
    found = {file for start in starts for file in files_under(study.root, start)}
    return sorted(file for file in found if covers(path, file) and (study.root / file).is_file())


def require_utf8_names(files: Iterable[str]) -> None:
    for file in files:
        if file != (
            shown := file.encode(errors="surrogateescape").decode(errors="backslashreplace")
        ):
            raise BadInput(
                f"The name {shown} is not UTF-8, so it cannot be pinned. Rename the file."
            )


def has_been_here(study: Study, path: str) -> bool:
    """On disk now, or in any commit."""
    edits = study.git.edits(["--all"], [stem(path)])
    return bool(present_files(study, path)) or any(covers(path, edit.path) for edit in edits)
