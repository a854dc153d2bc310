"""What a lock commits of the pinned files, and what would keep a clone from getting them."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..check.checkout_forms import skipped_and_absent
from ..check.rules.checkout import WIDEN
from ..check.stored_files import UPDATE
from ..files import content_digest, file_digest
from ..git.attributes import AS_IT_IS, as_checked_out, rewriting
from ..git.repository import Git, TreeEntry, blob_ids
from ..git.submodules import has_address, outermost, submodules
from ..git.writing import store_files
from ..locks.pins import covers, present_files, stem
from ..study import Study

SHOWN = 20


@dataclass(frozen=True)
class Pinning:
    """The tag holds the code. Data may be private, and so may a stray file beside the code."""

    study: Study
    roles: Mapping[str, str]  # all the paths of the plan
    paths: Collection[str]  # those that are pinned now

    @cached_property
    def roots(self) -> list[str]:
        return sorted({outermost(self.study.root, stem(path)) for path in self.paths})

    @cached_property
    def tracked(self) -> dict[str, TreeEntry]:
        entries = self.study.git.index_entries(self.roots) if self.paths else {}
        return {path: entry for path, entry in entries.items() if self.concerns(path, self.paths)}

    @cached_property
    def code(self) -> list[str]:
        return [path for path in self.paths if self.roles[path] != "data"]

    @cached_property
    def untracked(self) -> list[str]:
        listed = (file for root in self.roots for file in self.study.git.unignored(root))
        return sorted({f for f in listed if f not in self.tracked and self.concerns(f, self.code)})

    def concerns(self, file: str, paths: Collection[str]) -> bool:
        """A submodule or a link may also lie on the way to what is pinned."""
        on_the_way = (self.study.root / file).is_dir
        return any(covers(p, file) or (leads_to(file, p) and on_the_way()) for p in paths)

    def is_named(self, file: str) -> bool:
        named = (posixpath.normpath(path) for path, role in self.roles.items() if role != "data")
        return file in named and (self.study.root / file).is_file()

    def to_commit(self) -> list[str]:
        return [*self.tracked, *filter(self.is_named, self.untracked), *self.link_targets()]

    def link_targets(self) -> list[str]:
        """A clone reads a link's target as it was committed."""
        root = self.study.root
        files = {file for path in self.paths for file in present_files(self.study, path)}
        real = (Path(os.path.realpath(root / file)) for file in files)
        targets = {path.relative_to(root).as_posix() for path in real if path.is_relative_to(root)}
        targets -= files
        return sorted(targets & self.study.git.index(["."]).keys()) if targets else []

    def obstacles(self) -> Iterator[str]:
        if absent := skipped_and_absent(self.study, self.tracked):
            yield f"This sparse checkout leaves out pinned files:{listing(absent)}{WIDEN}"
        if strays := [file for file in self.untracked if not self.is_named(file)]:
            yield untracked(strays)
        yield from rewritten(self.study.git, self.to_commit(), "")
        yield from self.in_submodules(self.study.git, self.tracked, "")

    def in_submodules(self, git: Git, entries: dict[str, TreeEntry], above: str) -> Iterator[str]:
        for name in submodules(entries):
            folder, inner = above + name, git.nested(name)
            if not self.concerns(folder, self.paths):
                continue
            if not inner:
                yield f"The submodule {folder} is not checked out. Run {UPDATE}."
            elif not has_address(git, name) and self.concerns(folder, self.code):
                yield (
                    f"{folder} is a repository of its own, which no clone would get. Make it a "
                    f"submodule: `git rm --cached {folder} && git submodule add URL {folder}`."
                )
            else:
                # The lock records a submodule's HEAD, which records the commit of one inside it.
                commit = entries[name].id if above else "HEAD"
                yield from self.uncommitted(inner, commit, f"{folder}/")

    def uncommitted(self, git: Git, commit: str, above: str) -> Iterator[str]:
        entries = git.tree_entries(commit, ["."])
        blobs = {f: b for f, b in blob_ids(entries).items() if self.concerns(above + f, self.paths)}
        now = store_files(git, [file for file in blobs if (git.top / file).is_file()])
        changed = [file for file in blobs if now.get(file) != blobs[file]]
        changed += [
            f
            for f in git.unignored(".")
            if f not in entries and self.concerns(above + f, self.code)
        ]
        if changed:
            yield (
                f"The submodule {above[:-1]} has changes that no clone would get:"
                f"{listing([above + file for file in changed])}Commit them there, or undo them."
            )
        yield from rewritten(git, now, above)
        yield from self.in_submodules(git, entries, above)


def leads_to(folder: str, path: str) -> bool:
    start = stem(path)
    is_pattern = start != posixpath.normpath(path)
    return covers(folder, start) or (is_pattern and covers(start, folder))


def untracked(files: list[str]) -> str:
    return (
        f"git does not track these files, which lie among the pinned ones:{listing(files)}"
        "`git add` those that belong to the study, and list the others in .gitignore."
    )


def rewritten(git: Git, files: Collection[str], above: str) -> Iterator[str]:
    """A filter will do if it gives back what it was given, as one that encrypts does."""
    root = git.top / git.prefix
    plain = [file for file in files if (root / file).is_file() and not (root / file).is_symlink()]
    attributes = rewriting(git, plain)
    for file, blob in store_files(git, attributes).items():
        if content_digest(as_checked_out(git, file, blob)) != file_digest(root / file):
            yield (
                f"git rewrites {above}{file} (`{attributes[file]}`), so a clone would get other "
                f"bytes than are pinned. Give the file `{AS_IT_IS}` in .gitattributes. Or, to pin "
                "it as git gives it back, `git add` it, delete it and `git restore` it."
            )


def listing(files: list[str]) -> str:
    more = [f"and {len(files) - SHOWN} more"] if len(files) > SHOWN else []
    return "".join(f"\n  {line}" for line in [*files[:SHOWN], *more]) + "\n"
