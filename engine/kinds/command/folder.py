"""The folder that a cell runs in: a copy of the pinned code, and links to the pinned data."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from ....guard.files import file_digest
from ....spec.errors import Refused
from ....spec.kinds.command import CommandExperiment
from ....spec.plan.cells import Cell
from ...execution.work import Setup
from ...own.folder import link_all

LONG_AGO = 10**18  # in ns. A folder with this time shows any change, however soon it comes
MANY = 100  # links that are worth keeping for the worker's next cell
SHELVES = 16


def code_of(setup: Setup, experiment: CommandExperiment) -> dict[str, str]:
    return pinned(setup, experiment.code)


def data_of(setup: Setup, entries: Iterable[str]) -> dict[str, str]:
    return pinned(setup, (path for name in entries for path in setup.plan.data[name].paths()))


def pinned(setup: Setup, paths: Iterable[str]) -> dict[str, str]:
    return {file: digest for path in paths for file, digest in setup.pins.get(path, {}).items()}


class DataLinks:
    """A cell's data. Folders that hold many files and no code are moved from cell to cell."""

    def __init__(self, setup: Setup, data: Iterable[str], code: Mapping[str, str]) -> None:
        self.root, self.shelf = setup.root, Path(tempfile.mkdtemp(dir=setup.scratch))
        mixed = {str(parent) for file in code for parent in PurePosixPath(file).parents}
        self.trees: dict[str, list[str]] = {}
        for file in (file for file in data if file not in code):
            self.trees.setdefault(outermost(file, mixed), []).append(file)
        self.shelved: dict[str, set[str]] = {}  # a tree, and all the folders in it

    def lay(self, folder: Path) -> dict[str, set[str]]:
        laid, self.shelved = self.shelved, {}
        for number, (top, files) in enumerate(self.trees.items()):
            if top in laid:
                (folder / top).parent.mkdir(parents=True, exist_ok=True)
                os.rename(self.shelf / str(number), folder / top)
            elif len(files) < MANY:
                link_all(self.root, files, folder)
            else:
                link_all(self.root, files, folder)
                laid[top] = {os.path.relpath(each, folder) for each, *_ in os.walk(folder / top)}
                for each in laid[top]:
                    os.utime(folder / each, ns=(LONG_AGO, LONG_AGO))
        return laid

    def take_back(self, folder: Path, laid: Mapping[str, set[str]]) -> None:
        """Only what the program has left as it was."""
        for number, top in enumerate(self.trees):
            with suppress(OSError):
                times = {os.lstat(f"{folder}/{each}").st_mtime_ns for each in laid.get(top, ())}
                if times == {LONG_AGO}:
                    os.rename(folder / top, self.shelf / str(number))
                    self.shelved[top] = laid[top]


LINKS: dict[tuple, DataLinks] = {}  # of this worker


def outermost(file: str, mixed: set[str]) -> str:
    parts = file.split("/")
    starts = ("/".join(parts[:count]) for count in range(1, len(parts)))
    return next((start for start in starts if start not in mixed), file)


@contextmanager
def filled(folder: Path, setup: Setup, experiment: CommandExperiment, cell: Cell) -> Iterator[None]:
    code, entries = code_of(setup, experiment), experiment.data_of(cell.factors)
    copy_code(folder, setup, code)
    key = (setup.scratch, *experiment.code, None, *entries)
    links = LINKS.pop(key, None) or DataLinks(setup, data_of(setup, entries), code)
    laid = links.lay(folder)
    try:
        yield
    finally:
        links.take_back(folder, laid)
        LINKS[key] = links
        if len(LINKS) > SHELVES:
            shutil.rmtree(LINKS.pop(next(iter(LINKS))).shelf, ignore_errors=True)


def copy_code(folder: Path, setup: Setup, code: Mapping[str, str]) -> None:
    for parent in {folder, *((folder / file).parent for file in code)}:
        parent.mkdir(parents=True, exist_ok=True)
    for file, digest in code.items():
        shutil.copy(setup.root / file, folder / file)
        # The copy is what runs, so an edit made during the run cannot slip between check and use.
        if file_digest(folder / file) != digest:
            raise Refused(
                f"{file} changed during the run, and is no longer what was pinned. Restore it, or "
                "log the change with `prereg deviate`; then run again."
            )
