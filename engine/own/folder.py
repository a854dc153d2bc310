"""The folder that own code runs in, and the variables that keep a Python program inside it."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from ...guard.files import files_under
from ...guard.locks.pins import covers, stem


def files_behind(root: Path, paths: Iterable[str]) -> list[str]:
    """List the files of registered paths from the disk, where a draft has no pins yet."""
    found = set()
    for path in paths:
        found.update(file for file in files_under(root, stem(path)) if covers(path, file))
    return sorted(file for file in found if (root / file).is_file())


def lay_out(root: Path, file: str, others: Iterable[str], folder: Path) -> None:
    """Fill the folder with a copy of a function's file, and links to what else it may read."""
    link_all(root, [other for other in others if other != os.path.normpath(file)], folder)
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).unlink(missing_ok=True)
    shutil.copyfile(root / file, folder / file)


def fence_variables(root: Path, folder: Path, report: Path, python_path: str) -> dict[str, str]:
    """Give what `site/sitecustomize.py` needs. It names an unpinned file in `report`."""
    site = str(Path(__file__).with_name("site"))
    return {
        "PWD": str(folder),
        "PYTHONPATH": os.pathsep.join(filter(None, [site, python_path])),
        "PREREG_STUDY": str(root.resolve()),
        "PREREG_COPY": str(folder.resolve()),
        "PREREG_REACHED": str(report),
    }


def link_all(source: Path, files: Iterable[str], folder: Path) -> None:
    for parent in set(map(os.path.dirname, files)):
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for file in files:
        link(source / file, folder / file)


def link(source: Path, target: Path) -> None:
    try:
        # A symbolic link needs a privilege on Windows.
        (os.link if os.name == "nt" else os.symlink)(source, target)
    except OSError:  # a hard link cannot cross drives, and some file systems have no links
        shutil.copyfile(source, target)
