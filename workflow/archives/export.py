"""Laying out an archive's files in a folder, from git's objects and never from the working tree."""

import hashlib
import os
import posixpath
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ...guard.check.stored_files import UPDATE
from ...guard.git.lfs import not_fetched, oid_of, stored_file
from ...guard.git.repository import LINK, Git, blob_ids
from ...spec.errors import BadInput
from ...spec.layout import LEDGER
from .manifest import EARLIER, OTHER_RUNS, STUDY, Manifest, stays_inside
from .shareable import Shareable

EXECUTABLE = "100755"


def export(shareable: Shareable, folder: Path, manifest: Manifest) -> None:
    entries = {p: entry for p, entry in shareable.head.items() if not shareable.is_private(p)}
    write_blobs(shareable.git, blob_ids(entries), folder / STUDY)
    for part in shareable.submodules():
        if part.git:
            write_blobs(part.git, part.blobs, folder / STUDY)
            inner = part.git.tree_entries(part.commit, ["."]).items()
            entries |= {f: e for p, e in inner if (f := f"{part.folder}/{p}") in part.blobs}
        elif shareable.is_pinned(part.folder) or shareable.holds_pins(part.folder):
            raise BadInput(f"The submodule {part.folder} is not checked out. Run {UPDATE}.")
    manifest.executable = [path for path, entry in entries.items() if entry.mode == EXECUTABLE]
    links = {path: entry.id for path, entry in entries.items() if entry.mode == LINK}
    targets = {blob: os.fsdecode(text) for blob, text in shareable.git.blobs(links.values())}
    manifest.links = {p: targets[b] for p, b in links.items() if leads_inside(p, targets[b])}
    for content in shareable.earlier():
        keep(folder, content)
    write_other_runs(shareable, folder / OTHER_RUNS)


def write_blobs(git: Git, blobs: Mapping[str, str], folder: Path) -> None:
    """A pointer of Git LFS gives way to its file."""
    paths = defaultdict(list)
    for path, blob in blobs.items():
        if not stays_inside(path):
            raise BadInput(f"The name {path!r} does not work on every system. Rename the file.")
        paths[blob].append(path)
    for blob, content in git.blobs(paths):
        source = (oid := oid_of(content)) and stored_file(git, oid)
        if oid and not source:
            raise not_fetched(paths[blob][0])
        for path in paths[blob]:
            write(folder / path, content)
            if source:
                shutil.copyfile(source, folder / path)


def write_other_runs(shareable: Shareable, folder: Path) -> None:
    for segment in shareable.checkout.evidence.ledger.apart:
        write(folder / LEDGER / segment.name, segment.content)
    for segment in shareable.checkout.strays:
        write(folder / "elsewhere" / LEDGER / segment.name, segment.content)


def leads_inside(link: str, target: str) -> bool:
    return stays_inside(posixpath.normpath(posixpath.join(posixpath.dirname(link), target)))


def keep(folder: Path, content: bytes) -> str:
    write(folder / (path := f"{EARLIER}/{hashlib.sha256(content).hexdigest()}"), content)
    return path


def write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
