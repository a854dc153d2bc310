"""The folder that a cell runs in: a copy of the pinned code, and links to the pinned data."""

import os
import shutil
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from ....guard.files import file_digest, signature
from ....spec.errors import Refused
from ....spec.kinds.command import CommandExperiment
from ...execution.work import Setup

Stamp = tuple[int, ...]


def code_of(setup: Setup, experiment: CommandExperiment) -> dict[str, str]:
    return pinned(setup, experiment.code)


def data_of(setup: Setup, experiment: CommandExperiment) -> dict[str, str]:
    entries = (setup.plan.data[name] for name in experiment.data_names())
    return pinned(setup, (path for entry in entries for path in entry.paths()))


def pinned(setup: Setup, paths: Iterable[str]) -> dict[str, str]:
    return {file: digest for path in paths for file, digest in setup.pins.get(path, {}).items()}


def fill(folder: Path, setup: Setup, experiment: CommandExperiment) -> None:
    code, data = code_of(setup, experiment), data_of(setup, experiment)
    for parent in {folder, *((folder / file).parent for file in code | data)}:
        parent.mkdir(parents=True, exist_ok=True)
    for file, digest in code.items():
        shutil.copy(setup.root / file, folder / file)
        # The copy is what runs, so an edit made during the run cannot slip between check and use.
        if file_digest(folder / file) != digest:
            raise changed(file)
    for file in data.keys() - code.keys():
        link(setup.root / file, folder / file)


def link(source: Path, target: Path) -> None:
    try:
        # A symbolic link needs a privilege on Windows.
        (os.link if os.name == "nt" else os.symlink)(source, target)
    except OSError:  # a hard link cannot cross drives, and some file systems have no links
        shutil.copyfile(source, target)


def check_data(setup: Setup, experiment: CommandExperiment, stamps: Mapping[str, Stamp]) -> None:
    """A link can be written through. A file is read again only if it has been touched."""
    for file, digest in data_of(setup, experiment).items():
        now = stamp(setup.root / file)
        if not now or (now != stamps[file] and digest_at(setup.root / file, now) != digest):
            raise changed(file)


def stamp(path: Path) -> Stamp:
    return tuple(signature(path) or ())


@cache
def digest_at(path: Path, _: Stamp) -> str:
    return file_digest(path)


def changed(file: str) -> Refused:
    return Refused(
        f"{file} changed during the run, and is no longer what was pinned. Restore it, or log "
        "the change with `prereg deviate`; then run again."
    )
