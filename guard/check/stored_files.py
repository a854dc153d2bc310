"""The files of a commit or of the index, with those of its submodules."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ..git.repository import LINK, Git, TreeEntry, blob_ids
from ..git.submodules import submodules
from ..locks.reading import Lock
from .snapshots import Doubt, Hasher, Snapshot

UPDATE = "`git submodule update --init --recursive`"


class Subtree(NamedTuple):
    """What one repository holds."""

    folder: str
    commit: str
    git: Git | None  # None if that commit is not here
    blobs: dict[str, str]


class BeyondBlobs(NamedTuple):
    """Pinned files that a tag holds, but not as blobs of its own."""

    links: set[str]
    in_submodules: set[str]
    commits: set[str]  # of the submodules


def subtrees(git: Git, entries: dict[str, TreeEntry], above: str = "") -> Iterator[Subtree]:
    for name, commit in submodules(entries).items():
        folder, inner = above + name, git.nested(name)
        if inner and inner.resolve(f"{commit}^{{commit}}"):
            inside = inner.tree_entries(commit, ["."])
            blobs = {f"{folder}/{path}": blob for path, blob in blob_ids(inside).items()}
            yield Subtree(folder, commit, inner, blobs)
            yield from subtrees(inner, inside, f"{folder}/")
        else:
            yield Subtree(folder, commit, None, {})


def stored_snapshot(
    hasher: Hasher, name: str, entries: dict[str, TreeEntry], matters: Callable[[str], bool]
) -> Snapshot:
    git = hasher.study.git
    whole = Snapshot(name, {})
    for part in [Subtree("", "", git, blob_ids(entries)), *subtrees(git, entries)]:
        blobs = {file: blob for file, blob in part.blobs.items() if matters(file)}
        snapshot = hasher.stored(name, blobs, part.git)
        whole.digests.update(snapshot.digests)
        whole.pointers.update(snapshot.pointers)
        if not part.git:
            whole.unread[part.folder] = part.commit
    return whole


def trust_tags(
    hasher: Hasher, locks: Collection[Lock], roots: Collection[str], *, has_submodules: bool
) -> BeyondBlobs:
    """A tag's own blobs are what it pinned, so a large tracked file need not be unpacked."""
    git, beyond = hasher.study.git, BeyondBlobs(set(), set(), set())
    for lock in locks:
        pinned = {file: digest for pin in lock.pins.values() for file, digest in pin.items()}
        tree = dict(lock.tree)
        # Data that git does not hold are common, and not worth another question.
        sought = [p for p in lock.pins if has_submodules or lock.paths.get(p) != "data"]
        if rest := {file for path in sought for file in lock.pins[path]} - tree.keys():
            entries = git.tree_entries(lock.tag.id, roots)
            beyond.links.update(f for f in rest & entries.keys() if entries[f].mode == LINK)
            for part in subtrees(git, entries):
                tree |= part.blobs
                held = part.blobs if part.git else filter(within([part.folder]), rest)
                beyond.in_submodules.update(held)
                beyond.commits.add(part.commit)
        hasher.blob_digests |= {tree[file]: pinned[file] for file in pinned if file in tree}
    return beyond


def within(folders: Collection[str]) -> Callable[[str], bool]:
    starts = tuple(f"{folder}/" for folder in folders)
    return lambda file: file.startswith(starts)


def moved_submodules(
    snapshot: Snapshot, beyond: BeyondBlobs, pinned: Collection[str]
) -> Iterator[Doubt]:
    for folder, commit in snapshot.unread.items():
        if commit not in beyond.commits and any(map(within([folder]), pinned)):
            what = f"The submodule {folder} has left its locked commit for one that is not here."
            yield Doubt(folder, what, UPDATE)
