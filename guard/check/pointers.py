"""An LFS pointer names its file's SHA-256, so it is judged as the file would be."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from ...spec.layout import LEDGER_FILE
from ..files import file_digest, with_lf
from ..git.lfs import FETCH, not_fetched, oid_of, stored_file
from ..git.repository import Git
from ..locks.reading import Lock
from ..study import is_plan_or_record
from .snapshots import POINTER, READ_WHOLE, WORKING_TREE, Doubt, Snapshot


@dataclass(frozen=True)
class PointerReader:
    """A digest of ours reads CRLF as LF and an oid does not, so the two can differ for text."""

    git: Git
    locks: Sequence[Lock]
    vouched: dict[str, set[str]]  # file -> the digests that a pin or an event has for it
    pinned: Collection[str]

    def identified(self, snapshot: Snapshot, doubts: list[Doubt]) -> Snapshot:
        for path, oid in snapshot.pointers.items():
            if oid and is_plan_or_record(path):
                raise not_fetched(path)
        oids = {p: oid for p, oid in snapshot.pointers.items() if not p.startswith(READ_WHOLE)}
        strange = [path for path, oid in oids.items() if oid not in self.vouched.get(path, ())]
        aliases = dict(self.tagged_oids(strange))
        digests = {path: oid or POINTER for path, oid in oids.items()}
        for path in strange:
            if oid := oids[path]:
                digests[path] = aliases.get(oid) or self.digest(path, oid, doubts)
            elif snapshot.name != WORKING_TREE or path not in self.pinned:
                digests[path] = "a damaged pointer"
        for path in filter(LEDGER_FILE.fullmatch, snapshot.pointers):
            if snapshot.pointers[path] not in self.vouched.get(path, ()):
                raise not_fetched(path)
        return replace(snapshot, digests=snapshot.digests | digests)

    def digest(self, path: str, oid: str, doubts: list[Doubt]) -> str:
        if file := stored_file(self.git, oid):
            return file_digest(file)
        untagged = self.vouched.get(path, set()) - set(self.tagged(path).values())
        if not untagged or not (path in self.pinned or path.endswith(".log")):
            return oid
        what = "is an LFS pointer to other bytes than are on record: an edit, unless they have CRLF"
        doubts.append(Doubt(path, f"{path} {what}.", FETCH))
        return POINTER

    def tagged(self, path: str) -> dict[str, str]:
        """The file's blob in each tag that pins it, with the pinned digest."""
        pins = ((lock, pin) for lock in self.locks for pin in lock.pins.values())
        return {
            lock.tree[path]: pin[path] for lock, pin in pins if path in pin and path in lock.tree
        }

    def tagged_oids(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The oids that these files have, or would have, as they were pinned."""
        digests = {blob: digest for path in paths for blob, digest in self.tagged(path).items()}
        for blob, content in self.git.blobs(digests):
            if oid := oid_of(content):
                yield oid, digests[blob]
            else:
                for form in content, with_lf(content).replace(b"\n", b"\r\n"):
                    if with_lf(form) == with_lf(content):
                        yield hashlib.sha256(form).hexdigest(), digests[blob]
