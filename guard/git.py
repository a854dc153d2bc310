"""Small named questions to git, through GitPython's command wrapper.

GitPython's object layer is not used: it misreads reftable, SHA-256 and index-v4 repositories.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

from ..spec.errors import BadInput
from .layout import GIT

try:
    from git.cmd import Git as Wrapper
except ImportError as error:
    raise BadInput("git was not found. Install it, and put it on PATH.") from error


class GitError(BadInput):
    pass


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

    def start(self, arguments: Sequence[str], stdin: Any, env: Mapping[str, str] | None) -> Any:
        wrapper: Any = Wrapper(self.top)
        return wrapper.execute([*GIT, *arguments], as_process=True, istream=stdin, env=env)

    def run(self, *arguments: str, feed: str = "", env: Mapping[str, str] | None = None) -> str:
        process = self.start(arguments, PIPE, env)
        out, err = process.proc.communicate(os.fsencode(feed))
        if process.proc.returncode:
            raise GitError(f"`git {arguments[0]}` failed: {os.fsdecode(err).strip()}")
        return os.fsdecode(out).removesuffix("\n")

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

    def head(self) -> str | None:
        return self.answer("rev-parse", "-q", "--verify", "HEAD^{commit}")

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

    def search(self, name: str, *command: str) -> list[str]:
        found = self.run("--no-literal-pathspecs", *command, "-z", "--", f":(glob)**/{name}")
        return sorted(set(found.split("\0")[:-1]))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.answer("merge-base", "--is-ancestor", commit, of) is not None

    def blobs(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = "".join(f"{blob}\n" for blob in set(ids))
        if not wanted:
            return
        # A file, since a pipe would fill up in both directions.
        with tempfile.TemporaryFile() as requests:
            requests.write(wanted.encode())
            requests.seek(0)
            process = self.start(["cat-file", "--batch", "--buffer"], requests, None)
            for header in process.stdout:
                blob, *found = header.decode().split()
                if len(found) != 2:
                    raise GitError(f"git has lost the object {blob}. Run `git fsck`.")
                yield blob, process.stdout.read(int(found[1]))
                process.stdout.read(1)
            if process.proc.wait():
                raise GitError("git could not read its objects. Run `git fsck`.")
