"""Putting what is on record into results/: after a run, and again if it was deleted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from ...spec.layout import LEDGER, PAPER_NAMES, PRIVATE, RESULTS, VERDICT_FILES
from ..files import content_digest, with_lf, write_whole
from ..git.attributes import ATTRIBUTES, protecting
from ..git.lfs import unpacked_blobs
from ..study import Study
from .chain import Segment
from .events import Event, Wrote
from .journal import Journal
from .reading import GitHistory

BY_DIGEST = "*-????????????"
# The user's own files under results/ may well belong in LFS.
OWN_FILES = ["/ledger/*", *(f"{BY_DIGEST}.{kind}" for kind in ("json", "log", "tsr"))]
OWN_FILES += [*VERDICT_FILES, "/index.html", "/index.md", *(f"/{name}" for name in PAPER_NAMES)]


@dataclass(frozen=True, eq=False, repr=False)
class Archive:
    """Finds a recorded file by its digest: in the checkout, the journal or git's history."""

    study: Study
    history: GitHistory

    def find(self, files: Mapping[str, str]) -> dict[str, bytes]:
        found = {}
        for path, digest in files.items():
            file = self.study.root / path
            content = with_lf(file.read_bytes()) if is_result(path) and file.is_file() else None
            if content is None or content_digest(content) != digest:
                content = Journal(self.study).kept(digest)
            if content is not None:
                found[path] = content
        lost = files.keys() - found.keys()
        if not lost:
            return found
        edits = [edit for edit in self.history.ours + self.history.others if edit.path in lost]
        blobs = unpacked_blobs(self.study.git, (edit.blob for edit in edits))
        committed = {content_digest(content): with_lf(content) for _, content in blobs}
        return found | {path: committed[files[path]] for path in lost if files[path] in committed}

    def publish(self, segments: Iterable[Segment]) -> list[str]:
        """Write whatever is absent, and name it. No file that is there is touched."""
        root, written = self.study.root, []
        for segment in segments:
            files = lasting_files(segment.events)
            absent = {path: files[path] for path in files if not (root / path).exists()}
            contents = self.find(absent)
            if not (root / LEDGER / segment.name).exists():
                self.protect()
                contents[f"{LEDGER}/{segment.name}"] = segment.content  # last: it vouches for them
            for path, content in contents.items():
                self.write(path, content)
            # What was never here cannot go missing.
            if all(path in contents or path.startswith(f"{PRIVATE}/") for path in absent):
                Journal(self.study).mark_published(segment.name)
            written += contents
        return written

    def write(self, path: str, content: bytes) -> None:
        ignore = self.study.root / PRIVATE / ".gitignore"
        if path.startswith(f"{PRIVATE}/") and not ignore.exists():
            write_whole(ignore, b"# Written by prereg: logs, and single rows of private data.\n*\n")
        write_whole(self.study.root / path, content, durable=False)

    def protect(self) -> None:
        """Before the first file only: git would no longer unpack what is in LFS already."""
        root = self.study.root
        if not any((root / LEDGER).glob("*.jsonl")):
            file = root / RESULTS / ATTRIBUTES
            write_whole(file, protecting(file, OWN_FILES))


def lasting_files(events: Iterable[Event]) -> dict[str, str]:
    """Measurements, logs and timestamps, which never change; results and reports are renewed."""
    return {
        path: digest
        for event in events
        if not isinstance(event, Wrote)
        for path, digest in event.files.items()
        if is_result(path)
    }


def is_result(path: str) -> bool:
    """A reviewer runs us on a stranger's ledger, which must not reach outside results/."""
    parts = PurePosixPath(path).parts
    return parts[:1] == (RESULTS,) and not {"..", ".git"} & set(parts) and "\\" not in path
