"""Small named questions to git. None of them changes the repository."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .process import LOCATE, GitError, objects, run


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


@dataclass(frozen=True)
class Git:
    """Runs in the repository's top folder, as hooks do; paths go in and out without `prefix`."""

    top: Path
    prefix: str = ""

    def run(self, *arguments: str, feed: str = "", env: Mapping[str, str] = {}) -> str:
        return run(self.top, *arguments, feed=feed, env=env)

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
        return self.answer("var", "GIT_COMMITTER_IDENT") is not None

    def remotes(self) -> list[str]:
        return self.run("remote").split()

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
        return [Tag(*line.split("\0")) for line in lines]

    def tree(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        return self.blob_ids(self.records("ls-tree", "-r", commit, paths=paths), column=2)

    def index(self, paths: Iterable[str]) -> dict[str, str]:
        """In a hook this is the index that is about to be committed."""
        return self.blob_ids(self.records("ls-files", "-s", paths=paths), column=1)

    def blob_ids(self, lines: Iterable[str], column: int) -> dict[str, str]:
        """By path, of regular files: a link or a submodule has no content here."""
        entries = (line.split("\t", 1) for line in lines if line.startswith("100"))
        return {self.own(path): info.split()[column] for info, path in entries}

    def unignored(self, folder: str) -> list[str]:
        listed = self.records("ls-files", "-co", "--exclude-standard", paths=[folder])
        return [self.own(path).removesuffix("/") for path in listed]

    def ignores(self, path: str) -> bool:
        arguments = "check-ignore", "-q", "--no-index", self.prefix + path
        return self.answer("--no-literal-pathspecs", *arguments) is not None

    def edits(self, revisions: Sequence[str], paths: Iterable[str]) -> list[Edit]:
        """Every version of these files that the commits brought in, on any side of a merge."""
        options = "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature"
        fields = self.records(
            "log", *options, "--full-history", "--format=", *revisions, paths=paths
        )
        changes = zip((info.split() for info in fields[::2]), fields[1::2], strict=True)
        return [
            Edit(self.own(path), info[3], info[4] == "A")
            for info, path in changes
            if info[4] != "D"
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
        for content, blob in zip(objects(self.top, wanted), wanted, strict=True):
            if content is None:
                raise GitError(f"git has lost the object {blob}. Run `git fsck`.")
            yield blob, content
