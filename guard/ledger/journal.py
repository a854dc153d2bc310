"""The journal under .git, which outlives `git clean`, `git stash` and a deleted results folder.

A command appends here and nowhere else. When it ends, or the next one finds that it was killed,
its events are sealed and published to results/ledger as a new file that never changes.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ...spec.digest import canonical
from ...spec.errors import Refused
from ...spec.layout import RESULTS, TAG
from ..files import content_digest, remove_unfinished, write_whole
from ..study import Study
from .chain import Damaged, line_id, parse
from .events import Event, Opened, Started, as_json


@dataclass(frozen=True, eq=False, repr=False)
class Journal:
    study: Study

    @property
    def folder(self) -> Path:
        return self.study.common / "journal"

    def read(self) -> dict[Path, bytes]:
        """Sealed files, and the whole lines of any that is being written."""
        found = {}
        for path in [*self.folder.glob("*.open"), *self.folder.glob("*.jsonl")]:
            with suppress(FileNotFoundError):  # sealed since it was listed
                content = path.read_bytes()
                found[path] = whole_lines(content) if path.suffix == ".open" else content
        return {
            path: content for path, content in found.items() if content or path.suffix != ".open"
        }

    def seal(self) -> list[Path]:
        sealed = []
        for path in self.folder.glob("*.open"):
            content = whole_lines(path.read_bytes())
            if content.count(b"\n") <= 1:  # nothing happened after the opening line
                path.unlink()
                continue
            os.truncate(path, len(content))
            with suppress(Damaged):  # it stays, and `check` names it
                self.take_in_marks(path)
                sealed.append(path.replace(self.folder / parse(path.read_bytes()).name))
        return sealed

    def take_in_marks(self, path: Path) -> None:
        from .watched import discard_marks, marks_of, unended_looks

        if marks_of(path).exists():
            segment = parse(path.read_bytes())
            writer = Writer(self, segment.opening)
            writer.previous, writer.size = segment.events[-1].id, len(segment.content)
            for event in unended_looks(path, segment):
                writer.append(event)
            discard_marks(path)

    def keep(self, content: bytes) -> str:
        digest = content_digest(content)
        if self.kept(digest) is None:
            write_whole(self.study.common / "objects" / digest, content)
        return digest

    def kept(self, digest: str) -> bytes | None:
        path = self.study.common / "objects" / digest
        content = path.read_bytes() if path.is_file() else None
        return content if content is not None and content_digest(content) == digest else None

    def published(self) -> set[str]:
        """The ledger files that were written into this worktree."""
        return {path.name for path in (self.study.private / "published").glob("*")}

    def mark_published(self, name: str) -> None:
        touch(self.study.private / "published" / name)

    def seen_tags(self) -> set[tuple[str, str]]:
        """Names and ids of the locks that this repository has known; git keeps no log of tags."""
        pairs = (path.name.partition("@")[::2] for path in (self.study.common / "tags").glob("*@*"))
        return {(name, tag_id) for name, tag_id in pairs if TAG.fullmatch(name)}

    def mark_seen(self, tag: str, tag_id: str) -> None:
        with suppress(OSError):  # a reviewer's copy may be read-only
            touch(self.study.common / "tags" / f"{tag}@{tag_id}")

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """One writer at a time, so that no cell runs twice. The system frees it after a kill."""
        from filelock import FileLock, Timeout

        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.study.common / "busy", timeout=0).acquire()
        except Timeout:
            raise Refused(
                "Another prereg command is writing to this study. Repeat this one after it."
            ) from None
        with lock:
            self.seal()
            remove_unfinished(self.study.root / RESULTS)
            yield


class Writer:
    """Appends one command's events. It writes nothing until there is something to record."""

    def __init__(self, journal: Journal, opening: Opened) -> None:
        self.opening, self.path = opening, journal.folder / f"{opening.nonce}.open"
        self.previous: str | None = None
        self.size = 0

    def append(self, event: Event) -> None:
        if self.previous is None and event is not self.opening:
            self.append(self.opening)
        event.time = datetime.now(UTC).isoformat(timespec="seconds")
        event.tag, event.tag_id = self.opening.tag, self.opening.tag_id
        line = canonical(as_json(event) | {"prev": self.previous})
        with open(self.path, "ab") as file:
            file.truncate(self.size)  # a write that failed may have left half a line
            file.write(line + b"\n")
            file.flush()
            if not isinstance(event, Started):
                os.fsync(file.fileno())
        self.previous = event.id = line_id(line)
        self.size += len(line) + 1


def whole_lines(content: bytes) -> bytes:
    return content[: content.rfind(b"\n") + 1]


def touch(path: Path) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
