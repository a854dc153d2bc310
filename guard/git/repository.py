"""Small named questions to git. None of them changes the repository."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...spec.errors import CannotVerify
from .process import ELSEWHERE, LOCATE, LOST_OBJECTS, GitError, objects, output

LINK, SUBMODULE = "120000", "160000"  # modes


class Tag(NamedTuple):
    name: str
    id: str
    kind: str  # "tag" if it is annotated
    own_name: str  # the name inside the tag object
    commit: str
    date: str


class Edit(NamedTuple):
    """A file as one commit left it."""

    path: str
    blob: str
    added: bool


class TreeEntry(NamedTuple):
    """A path in a commit or in the index."""

    mode: str
    id: str
    skipped: bool = False  # git does not look for it in the working tree


@dataclass(frozen=True)
class Git:
    """Runs in the repository's top folder, as hooks do; paths go in and out without `prefix`."""

    top: Path
    prefix: str = ""
    is_nested: bool = False  # a submodule, or another repository inside the study's

    @property
    def env(self) -> Mapping[str, str | None]:
        return ELSEWHERE if self.is_nested else {}

    def run(
        self, *arguments: str, feed: str | bytes = "", env: Mapping[str, str | None] = {}
    ) -> str:
        """Text is fed as paths are; a message is given as bytes, whatever the locale."""
        said = output(self.top, *arguments, feed=os.fsencode(feed), env={**self.env, **env})
        return os.fsdecode(said).removesuffix("\n")

    def nested(self, folder: str) -> "Git | None":
        """The repository that is checked out in this folder, if one is."""
        top = os.path.join(self.top, self.prefix, folder)
        return Git(Path(top), is_nested=True) if os.path.exists(f"{top}/.git") else None

    def answer(self, *arguments: str) -> str | None:
        """None where git says no by its exit code."""
        try:
            return self.run(*arguments)
        except GitError:
            return None

    def records(self, *arguments: str, paths: Iterable[str]) -> list[str]:
        inside = [self.prefix + path if path != "." else self.prefix or "." for path in paths]
        return self.run(*arguments, "-z", "--", *inside).split("\0")[:-1]

    def own(self, path: str) -> str:
        return path.removeprefix(self.prefix)

    def location(self) -> list[str]:
        return self.run("rev-parse", *LOCATE).split("\n")

    def git_path(self, name: str) -> Path:
        return self.top / self.run("rev-parse", "--git-path", name)

    def resolve(self, name: str) -> str | None:
        return self.answer("rev-parse", "-q", "--verify", name)

    def head(self) -> str | None:
        return self.resolve("HEAD^{commit}")

    def has_identity(self) -> bool:
        return all(self.answer("var", f"GIT_{who}_IDENT") for who in ("COMMITTER", "AUTHOR"))

    def is_set(self, key: str) -> bool:
        return self.answer("config", "--type=bool", key) == "true"

    def remotes(self) -> list[str]:
        return self.run("remote").split()

    def remote_url(self, remote: str) -> str:
        return self.run("ls-remote", "--get-url", "--", remote)

    def remote_tags(self, remote: str) -> dict[str, str]:
        """The only question that goes to the network."""
        lines = self.run("ls-remote", "--tags", "--refs", "--", remote).splitlines()
        return {ref.removeprefix("refs/tags/"): tag_id for tag_id, ref in map(str.split, lines)}

    def containing(self, commit: str, *refs: str) -> list[str]:
        form = "--format=%(refname:lstrip=2)"
        return self.run("for-each-ref", form, f"--contains={commit}", *refs).split()

    def is_uncommitted(self, path: str) -> bool:
        return bool(self.records("status", "--porcelain", paths=[path]))

    def tags(self) -> list[Tag]:
        fields = "refname:lstrip=2", "objectname", "objecttype", "tag", "*objectname"
        form = "%00".join(f"%({field})" for field in [*fields, "creatordate:iso-strict"])
        lines = self.run("for-each-ref", f"--format={form}", "refs/tags/prereg-v*").splitlines()
        tags = (Tag(*line.split("\0")) for line in lines)
        # Reports quote the date, and git 2.45 began to write Z for +00:00.
        return [tag._replace(date=tag.date.replace("Z", "+00:00")) for tag in tags]

    def tree(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        return blob_ids(self.tree_entries(commit, paths))

    def index(self, paths: Iterable[str]) -> dict[str, str]:
        """In a hook this is the index that is about to be committed."""
        return blob_ids(self.index_entries(paths))

    def tree_entries(self, commit: str, paths: Iterable[str]) -> dict[str, TreeEntry]:
        rows = self.rows("ls-tree", "-r", commit, paths=paths)
        return {path: TreeEntry(mode, id) for path, (mode, _, id) in rows}

    def index_entries(self, paths: Iterable[str]) -> dict[str, TreeEntry]:
        rows = self.rows("ls-files", "-s", "-t", paths=paths)
        return {path: TreeEntry(mode, id, state == "S") for path, (state, mode, id, _) in rows}

    def conflicts(self, paths: Iterable[str]) -> dict[str, TreeEntry]:
        """Give our side of each unmerged file, or theirs where we deleted it."""
        sides: dict[str, TreeEntry] = {}
        for path, (mode, id, stage) in self.rows("ls-files", "-u", paths=paths):
            if stage != "1":  # the common ancestor
                sides.setdefault(path, TreeEntry(mode, id))
        return sides

    def rows(self, *arguments: str, paths: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
        lines = (line.split("\t", 1) for line in self.records(*arguments, paths=paths))
        return ((self.own(path), info.split()) for info, path in lines)

    def staged_paths(self) -> list[str]:
        """Where the index differs from HEAD."""
        options = "--cached", "--name-only", "--ignore-submodules=none"
        return [*map(self.own, self.records("diff-index", *options, "HEAD", paths=["."]))]

    def unignored(self, folder: str) -> list[str]:
        listed = self.records("ls-files", "-co", "--exclude-standard", paths=[folder])
        return [self.own(path).removesuffix("/") for path in listed]

    def ignores(self, path: str) -> bool:
        arguments = "check-ignore", "-q", "--no-index", self.prefix + path
        return self.answer("--no-literal-pathspecs", *arguments) is not None

    def edits(self, revisions: Sequence[str], paths: Iterable[str]) -> list[Edit]:
        """Every version of these files that the commits brought in, on any side of a merge."""
        options = "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature"
        # With -c, also what a merge itself brought in. Its line has a column for each parent.
        said = self.records(
            "log", *options, "-c", "--full-history", "--format=", *revisions, paths=paths
        )
        fields = list(filter(None, said))
        changes = zip((info.split() for info in fields[::2]), fields[1::2], strict=True)
        return [
            Edit(self.own(path), blob, set(status) == {"A"})
            for (*modes, blob, status), path in changes
            if "D" not in status and SUBMODULE not in modes
        ]

    def ever_added(self, name: str) -> list[str]:
        """Paths from the top folder that end in `name`, in any commit."""
        options = "--all", "--full-history", "--diff-filter=A", "--no-renames", "--name-only"
        return self.search(name, "log", *options, "--root", "--no-show-signature", "--format=")

    def named(self, name: str) -> list[str]:
        """Likewise in the working tree, without what git ignores."""
        return self.search(name, "ls-files", "-co", "--exclude-standard")

    def search(self, name: str, *command: str) -> list[str]:
        found = self.run("--no-literal-pathspecs", *command, "-z", "--", f":(glob)**/{name}")
        return sorted(set(found.split("\0")[:-1]))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.answer("merge-base", "--is-ancestor", commit, of) is not None

    def blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = list(set(ids))
        for content, blob in zip(objects(self.top, wanted, self.env), wanted, strict=True):
            if content is None:
                raise CannotVerify(f"git lacks the object {blob}. {LOST_OBJECTS}")
            yield blob, content


def blob_ids(entries: dict[str, TreeEntry]) -> dict[str, str]:
    """By path, of regular files: a link or a submodule has no content here."""
    return {path: entry.id for path, entry in entries.items() if entry.mode.startswith("100")}
