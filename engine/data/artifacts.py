"""The files that cells leave for later stages. Each cell's folder is named by its content."""

import json
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...guard.files import raw_digest, signature, write_whole
from ...guard.locks.pins import pin_digest
from ...spec.digest import digest_of
from ...spec.plan.cells import Cell
from .measurements import file_stem

LISTING = ".prereg-artifacts.json"  # in the folder, as the names of files may be private
Listing = dict[str, dict[str, str]]  # by the plan's path: file -> digest


def folder_of(store: str, cell: Cell, artifacts: Mapping[str, str]) -> str:
    return f"{store}/{cell.experiment}/artifacts/{file_stem(cell, digest_of(artifacts))}"


def digests_of(listing: Listing) -> dict[str, str]:
    """A single file has its own digest, unless it was found under a name that the plan lacks."""
    return {
        path: pin_digest(files) if [*files] == [path] else digest_of(files)
        for path, files in listing.items()
    }


def keep(source: Path, found: Mapping[str, Sequence[str]], store: Path, cell: Cell) -> dict:
    """Moves the files, which copies them only where they must cross file systems."""
    digests = {file: raw_digest(source / file) for file in set().union(*found.values())}
    listing = {path: {file: digests[file] for file in files} for path, files in found.items()}
    target = Path(folder_of(str(store), cell, artifacts := digests_of(listing)))
    # Here, since a worker may have a clone of its own.
    write_whole(target.with_name(".gitignore"), b"*\n", durable=False, writer=uuid.uuid4().hex)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".incoming-") as place:
        # Links go first, since one may lead to a file that is about to be moved.
        for file in sorted(digests, key=lambda file: is_own(source, file)):
            take(source, file, Path(place, "new", file))
        Path(place, "new", LISTING).write_text(json.dumps(listing))
        if target.exists():  # it may be damaged
            os.rename(target, Path(place, "old"))
        os.rename(Path(place, "new"), target)
    return artifacts


def is_own(folder: Path, file: str) -> bool:
    return (folder / file).resolve() == folder.resolve() / file


def take(folder: Path, file: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    is_alone = is_own(folder, file) and (folder / file).stat().st_nlink == 1
    (shutil.move if is_alone else shutil.copy)(folder / file, target)
    target.chmod(target.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))


def intact_files(folder: Path, artifacts: Mapping[str, str]) -> dict | None:
    """Each file's stamp and digest, if all are there as the record has them."""
    try:
        listing = json.loads((folder / LISTING).read_bytes())
        if digests_of(listing) != artifacts:
            return None
        digests = {file: digest for files in listing.values() for file, digest in files.items()}
        stamped = {file: (signature(folder / file), digests[file]) for file in digests}
        return stamped if all(raw_digest(folder / f) == digests[f] for f in digests) else None
    except (OSError, ValueError, AttributeError, TypeError):
        return None
