"""The three places where a file can differ from the lock: HEAD, the index and the working tree."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...spec.layout import LEDGER, PLANS, PROSE
from ..files import content_digest, file_digest, signature, with_lf
from ..git.lfs import LFS_POINTER, oid_of, unpacked
from ..git.repository import Git
from ..locks.pins import UNLISTED, Pin, Pins, is_unlisted, pin_digest, present_files
from ..study import Study
from .sealed import is_settled

HEAD, INDEX, WORKING_TREE = "HEAD", "the index", "the working tree"
POINTER = "an LFS pointer"  # stands for the digest of a file that is not here
READ_WHOLE = (f"{PLANS}/", f"{LEDGER}/", *PROSE)
WORTH_REMEMBERING = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    name: str
    digests: dict[str, str]  # by path
    pointers: dict[str, str | None] = field(default_factory=dict)  # path -> its oid in LFS
    unread: dict[str, str] = field(default_factory=dict)  # submodule -> a commit that is not here


class Doubt(NamedTuple):
    """A file that this checkout can neither vouch for nor accuse."""

    path: str
    what: str
    remedy: str


@dataclass(eq=False, repr=False)
class Hasher:
    """Hashes each file or blob once."""

    study: Study
    # Digests of large files from an earlier `check`: path or blob id -> (signature, digest).
    remembered: Mapping[str, Any] = field(default_factory=dict)
    large: dict[str, Any] = field(default_factory=dict)  # the same, as of this call
    contents: dict[str, bytes] = field(default_factory=dict)  # digest -> plan, ledger or prose
    blob_digests: dict[str, str] = field(default_factory=dict)
    hashed: dict[str, tuple[list[int], str]] = field(default_factory=dict)
    listings: Pins = field(default_factory=dict)
    oids: dict[str, str | None] = field(default_factory=dict)  # of LFS pointers, by path or blob id

    def stored(self, name: str, blobs: Mapping[str, str], home: Git | None = None) -> Snapshot:
        """`home` is the submodule that has these blobs."""
        git = home or self.study.git
        for blob in self.remembered.keys() & blobs.values():
            self.large[blob] = self.remembered[blob]
            self.blob_digests[blob] = self.remembered[blob][1]
        whole = {blob for path, blob in blobs.items() if path.startswith(READ_WHOLE)}
        unread = {blob for blob in whole if self.blob_digests.get(blob) not in self.contents}
        for blob, content in git.blobs(unread | (set(blobs.values()) - self.blob_digests.keys())):
            self.blob_digests[blob] = digest = self.take(blob, content, whole=blob in whole)
            if blob not in whole and len(content) > WORTH_REMEMBERING:
                self.large[blob] = [None, digest]
        digests = {path: self.blob_digests[blob] for path, blob in blobs.items()}
        pointers = {path: self.oids[blobs[path]] for path in digests if digests[path] == POINTER}
        return Snapshot(name, digests, pointers)

    def working(self, paths: Iterable[str]) -> Snapshot:
        digests = {path: digest for path in paths if (digest := self.digest(path))}
        pointers = {path: self.oids[path] for path in digests if digests[path] == POINTER}
        return Snapshot(WORKING_TREE, digests, pointers)

    def digest(self, path: str) -> str | None:
        """The file itself is read, since `git status` can be told to overlook it."""
        if path.endswith(UNLISTED):
            listing = self.listing(path.removesuffix(UNLISTED))
            return pin_digest(listing) if listing else None
        if path not in self.hashed:
            file = os.path.join(self.study.root, path)
            if (before := signature(file)) is None or not os.path.isfile(file):
                return None
            self.hashed[path] = before, self.read(path, file, before)
        return self.hashed[path][1]

    def listing(self, path: str) -> Pin:
        """Of the files that a registered path stands for."""
        if path not in self.listings:
            digests = {file: self.digest(file) for file in present_files(self.study, path)}
            self.listings[path] = {file: digest for file, digest in digests.items() if digest}
        return self.listings[path]

    def listed(self, pins: Pins) -> Pins:
        """With the names of private files, where they are here as they were pinned."""
        unlisted = {path: self.listing(path) for path in pins if is_unlisted(pins[path])}
        return pins | {
            p: now for p, now in unlisted.items() if now and pin_digest(now) == pin_digest(pins[p])
        }

    def read(self, path: str, file: str, before: list[int]) -> str:
        if before[0] > WORTH_REMEMBERING and not path.startswith(READ_WHOLE):
            settled = is_settled(before, time.time_ns())
            then, digest = self.remembered.get(path, (None, None))
            digest = digest if digest and then == before else file_digest(file)
            if settled:
                self.large[path] = [before, digest]
            return digest
        if path.startswith(f"{PLANS}/") and os.path.islink(file):
            content = os.fsencode(os.readlink(file))  # as git stores a link
        else:
            with open(file, "rb") as checkout:
                content = checkout.read()
        return self.take(path, content, whole=path.startswith(READ_WHOLE))

    def take(self, name: str, content: bytes, *, whole: bool) -> str:
        content = unpacked(self.study.git, content) if whole else content
        if len(content) <= WORTH_REMEMBERING and content.startswith(LFS_POINTER):
            self.oids[name], digest = oid_of(content), POINTER
        else:
            digest = content_digest(content)
        if whole:
            self.contents[digest] = with_lf(content)
        return digest

    def written_since(self, files: Iterable[str]) -> list[str]:
        """Which of these files have been touched since they were hashed."""
        root = self.study.root
        return [
            file
            for file in files
            if file in self.hashed and signature(os.path.join(root, file)) != self.hashed[file][0]
        ]
