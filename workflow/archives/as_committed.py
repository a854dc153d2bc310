"""A full archive's files against its last commit, since anybody can mend the manifest."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from posixpath import dirname, normpath

from ...guard.git.lfs import oid_of
from ...guard.git.repository import LINK, TreeEntry, blob_ids
from ...guard.git.submodules import submodules
from ...guard.ledger.events import Wrote, of_type
from ...guard.ledger.reading import read_history, read_ledger
from ...guard.locks.in_force import pin_states
from ...guard.locks.pins import Pins, covers
from ...guard.locks.reading import lock_tags, read_locks
from ...guard.standing.registration import Registration
from ...guard.study import Study
from ...spec.layout import PRIVATE, RESULTS
from .export import leads_inside
from .manifest import STUDY, Manifest


@dataclass
class LastCommit:
    study: Study
    id: str
    manifest: Manifest

    @cached_property
    def tree(self) -> dict[str, TreeEntry]:
        return self.study.git.tree_entries(self.id, ["."])

    @cached_property
    def nested(self) -> tuple[str, ...]:
        return tuple(f"{path}/" for path in submodules(self.tree))

    def differences(self, entries: Mapping[str, TreeEntry]) -> Iterator[str]:
        for path, entry in entries.items():
            # Of a submodule's files there are only the pinned ones, and their pins vouch for them.
            if not (
                self.is_pinned(path) if path.startswith(self.nested) else self.holds(path, entry)
            ):
                yield f"{STUDY}/{path} is not as the archive's last commit has it."
        for path in sorted(blob_ids(self.tree).keys() - entries.keys()):
            if not self.is_private(path) and not self.is_unmade_link(path):
                yield f"{STUDY}/{path} was removed: the archive's last commit has it."
        pinned = (
            (f for path in self.data_paths for f in self.pins.get(path, ())) if self.nested else ()
        )
        for path in sorted({f for f in pinned if f.startswith(self.nested)} - entries.keys()):
            if not self.is_private(path):
                yield f"{STUDY}/{path} was removed: the record pins it."

    def holds(self, path: str, entry: TreeEntry) -> bool:
        if not (committed := self.tree.get(path)) or committed.mode != entry.mode:
            return False
        digest = self.manifest.files.get(f"{STUDY}/{path}", "")
        return committed.id == entry.id or oid_of(self.content(path)) == digest

    def content(self, path: str) -> bytes:
        return dict(self.study.git.blobs([self.tree[path].id]))[self.tree[path].id]

    def is_unmade_link(self, path: str) -> bool:
        """One that leads out stays behind, and Windows may allow none."""
        if self.tree[path].mode != LINK:
            return False
        target = os.fsdecode(self.content(path))
        return self.manifest.links.get(path) == target or not leads_inside(path, target)

    @cached_property
    def record(self) -> Registration:
        """From the history alone, whatever became of the files."""
        ledger = read_ledger(self.study, read_history(self.study, self.id))
        locks = read_locks(self.study, lock_tags(self.study, ledger.withdrawn()))
        return Registration([lock for lock in locks if not lock.fault], list(ledger.events()))

    @cached_property
    def pins(self) -> Pins:
        return pin_states(self.record.locks, self.record.events)[-1] if self.record.locks else {}

    @property
    def data_paths(self) -> set[str]:
        roles = (item for lock in self.record.locks[-1:] for item in lock.paths.items())
        return {path for path, role in roles if role == "data"}

    def is_pinned(self, file: str) -> bool:
        return any(covers(path, file) for path in self.pins)

    def is_private(self, file: str) -> bool:
        return any(covers(path, file) for path in self.private_paths)

    @cached_property
    def private_paths(self) -> set[str]:
        """Data that a plan calls private or that git lacks in part, and unregistered results."""
        entries = (data for plan in self.record.versions() for data in plan.data.values())
        paths = {
            path
            for data in entries
            if data.private or (data.private is None and not all(map(self.has_all, data.paths())))
            for path in data.paths()
        }
        # A pilot or post-hoc result from before its data were private stays behind as a whole.
        folders = {event.folder for event in of_type(self.record.events, Wrote)} if paths else ()
        here = self.manifest.in_folder(STUDY)
        others = (folder for folder in folders if dirname(folder).startswith(f"{RESULTS}/"))
        return {PRIVATE, *paths, *(f for f in others if not any(covers(f, p) for p in here))}

    def has_all(self, path: str) -> bool:
        files = self.pins.get(path) or [normpath(path)]
        locks = self.record.locks
        # The commit does not list a submodule's files, but a lock says whether git had them.
        was_public = any(path in lock.pins for lock in locks)
        was_public &= not any(path in lock.private for lock in locks)
        return all(
            self.tree[file].mode != LINK
            if file in self.tree
            else was_public and file.startswith(self.nested)
            for file in files
        )
