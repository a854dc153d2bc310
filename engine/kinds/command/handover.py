"""The files that pass between a program and its stages: those it needs, and those it leaves."""

import glob
import os
import posixpath
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePath

from ....guard.files import files_under, signature
from ....spec.base import Scalar
from ....spec.errors import BadInput, Refused
from ....spec.kinds.command import CommandExperiment
from ....spec.plan.cells import Cell
from ....spec.plan.experiment import Factors
from ...data import artifacts
from ...execution.work import CellFailed, Given, Setup
from ...own.folder import link_all

NEEDS = "../needs"  # from the cell's folder. It is relative, so that it is the same on any machine


def values_of(given: Mapping[str, Given]) -> dict[str, Scalar]:
    """What `{name}` and `{name.k}` stand for."""
    values = {f"{name}.{k}": v for name, each in given.items() for k, v in each.values.items()}
    return values | {name: f"{NEEDS}/{name}" for name in given}


def lay_needs(folder: Path, setup: Setup, given: Mapping[str, Given]) -> None:
    check_needs(setup, given)
    for name, each in given.items():
        link_all(setup.root / (each.folder or ""), each.files, folder / NEEDS / name)


def check_needs(setup: Setup, given: Mapping[str, Given]) -> None:
    """The client has read them. A file is read again only if it has been touched since."""
    for each in given.values():
        for file, (stamp, digest) in each.files.items():
            name = f"{each.folder}/{file}"
            if (now := signature(setup.root / name)) is None:
                raise BadInput(
                    f"A worker does not find the artifact {name}. On a cluster, put the study on "
                    "a disk that all machines share. Then run again."
                )
            if now != stamp and digest_at(setup.root / name, *now) != digest:
                raise Refused(
                    f"The artifact {name} changed during the run. A program must not write to "
                    "what it needs. The next run makes the artifact again."
                )


@cache
def digest_at(path: Path, *_: int) -> str:
    return artifacts.raw_digest(path)


def written(experiment: CommandExperiment, text: str, values: Factors) -> str:
    """A pattern, in which the value of a factor is plain text."""
    plain = {k: glob.escape(v) if isinstance(v, str) else v for k, v in values.items()}
    pattern = posixpath.normpath(experiment.fill(text, plain))
    if PurePath(pattern).anchor or pattern.split("/")[0] in (".", ".."):
        raise BadInput(f"'{pattern}' does not lie inside the cell's folder. Correct '{text}'.")
    return pattern


def make_room(folder: Path, experiment: CommandExperiment, values: Factors) -> list[str]:
    """An old output among the pinned files must not pass for this cell's. Gives those that stay."""
    for _, text in experiment.written():
        if not glob.has_magic(parent := posixpath.dirname(written(experiment, text, values))):
            (folder / parent).mkdir(parents=True, exist_ok=True)
    if experiment.output is None:
        return []
    if (folder / (pattern := written(experiment, experiment.output, values))).is_file():
        os.remove(folder / pattern)
    return files_matching(folder, pattern)


def files_matching(folder: Path, pattern: str) -> list[str]:
    found = glob.glob(pattern, root_dir=folder, recursive=True)
    files = {file for each in found for file in files_under(folder, PurePath(each).as_posix())}
    return sorted(file for file in files if (folder / file).is_file())


def output_file(
    folder: Path, experiment: CommandExperiment, values: Factors, old: list[str]
) -> str:
    pattern = written(experiment, experiment.output or "", values)
    if len(files := [file for file in files_matching(folder, pattern) if file not in old]) != 1:
        raise not_written("output", pattern, f"{len(files)} files for" if files else "no")
    return files[0]


def keep_artifacts(
    folder: Path, setup: Setup, experiment: CommandExperiment, cell: Cell, values: Factors
) -> dict[str, str]:
    patterns = [written(experiment, text, values) for text in experiment.artifacts]
    found = {pattern: files_matching(folder, pattern) for pattern in patterns}
    for pattern in (pattern for pattern, files in found.items() if not files):
        raise not_written("artifacts", pattern, "no")
    return artifacts.keep(folder, found, setup.root / setup.store, cell) if found else {}


def not_written(key: str, pattern: str, how_many: str) -> CellFailed:
    return CellFailed(
        f"the program wrote {how_many} {pattern} in its working folder. Mend the program, or "
        f"correct `{key}` in an addendum"
    )
