"""History as a file, in git's own bundle format, and repositories that are made from one."""

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from ...spec.errors import CannotVerify
from .process import LOST_OBJECTS, start
from .repository import Git, Tag, TreeEntry
from .writing import commit_tree, configure, set_entries

# Whatever the reviewer's own settings say, no file of a stranger's is run or filtered.
INERT = {
    "core.hooksPath": os.devnull,
    "core.autocrlf": "false",
    "core.compression": "0",
    "commit.gpgSign": "false",
    "lfs.storage": "lfs",
    "user.name": "prereg",
    "user.email": "prereg@invalid",
}
AS_THEY_ARE = "* -text -filter -ident -diff !eol !working-tree-encoding\n"


def refs_under(git: Git, *patterns: str) -> dict[str, str]:
    lines = git.run("for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines()
    return dict(line.split() for line in lines)


def object_format(git: Git) -> str:
    return git.run("rev-parse", "--show-object-format")


def people(git: Git, refs: Mapping[str, str]) -> set[str]:
    """Lines that hold a name, an address or both, of all who made these commits and tags."""
    form = "--format=%an <%ae>%n%cn <%ce>%n%(trailers:key=Co-authored-by,valueonly)"
    commits = git.run("log", "--no-show-signature", form, *refs.values(), "--")
    tags = git.run("for-each-ref", "--format=%(taggername) %(taggeremail)", *refs)
    return {*commits.splitlines(), *tags.splitlines()}


def write_bundle(git: Git, refs: Mapping[str, str], blobs: Collection[str], file: Path) -> None:
    """Every commit and tree, so that the ids hold, but only these of the files' contents."""
    listing = "rev-list", "--objects", "--no-object-names", "--missing=allow-any", *refs.values()
    objects = {*git.run(*listing, "--filter=blob:none").split(), *blobs}
    is_whole = objects.issuperset(git.run(*listing).split())
    header = ["# v3 git bundle", f"@object-format={object_format(git)}"]
    header += [] if is_whole else ["@filter=blob:none"]
    header += [f"{id} {name}" for name, id in refs.items()]
    options = {"stdin": PIPE, "stderr": DEVNULL}
    process: Any = start(git.top, ["pack-objects", "--stdout", "-q"], git.env, **options)
    with process, file.open("wb") as bundle:
        bundle.write("\n".join([*header, "", ""]).encode())
        with process.stdin:
            process.stdin.write("".join(f"{id}\n" for id in sorted(objects)).encode())
        shutil.copyfileobj(process.stdout, bundle)
    if process.returncode:
        raise CannotVerify(f"git could not pack the history. {LOST_OBJECTS}")


def inert_repository(top: Path, prefix: str, ids: str) -> Git:
    git = Git(top, prefix, is_nested=True)
    git.run("init", "-q", "--template=", f"--object-format={ids}")
    for key, value in INERT.items():
        configure(git, key, value)
    (top / ".git/info").mkdir(exist_ok=True)
    (top / ".git/info/attributes").write_text(AS_THEY_ARE)
    return git


def unbundle(git: Git, file: Path) -> dict[str, str]:
    """Takes in its objects, and gives its refs without setting any."""
    lines = git.run("bundle", "unbundle", str(file)).splitlines()
    return {name: id for id, _, name in (line.partition(" ") for line in lines)}


def size_of_objects(git: Git) -> int:
    sizes = git.run("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
    return sum(map(int, sizes.split()))


def commit_of(git: Git, entries: Mapping[str, TreeEntry], parent: str | None = None) -> str:
    """Of just these files, which the index then holds."""
    git.run("read-tree", "--empty")
    set_entries(git, entries)
    return commit_tree(git, parent, git.run("write-tree"), "The files of an archive")


def changed_paths(git: Git) -> list[str]:
    """Those that differ from HEAD, or that git neither tracks nor ignores."""
    options = (
        "--porcelain",
        "--no-renames",
        "--untracked-files=all",
        "--ignore-submodules=untracked",
    )
    return [git.own(line[3:]) for line in git.records("status", *options, paths=["."])]


def tracked_but_ignored(git: Git) -> list[str]:
    return [*map(git.own, git.records("ls-files", "-ci", "--exclude-standard", paths=["."]))]


@dataclass(frozen=True)
class StatedTags(Git):
    """A repository without tag objects, which name their maker. Each stands for a commit here."""

    stated: tuple[Tag, ...] = ()

    def tags(self) -> list[Tag]:
        return list(self.stated)

    def tree_entries(self, commit: str, paths: Iterable[str]) -> dict[str, TreeEntry]:
        commit = next((tag.commit for tag in self.stated if tag.id == commit), commit)
        return super().tree_entries(commit, paths)
