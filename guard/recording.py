"""Adding to the record: one command at a time, and published however the command ends."""

import json
import os
import posixpath
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..spec.errors import Refused
from ..spec.layout import LEDGER
from ..spec.release import own_version
from .check.evidence import Evidence
from .files import content_digest, write_whole
from .git.lfs import oid_of, unpacked
from .ledger.chain import FORMAT, parse
from .ledger.events import Event, Opened, Wrote, as_json, of_type
from .ledger.journal import Journal, Writer
from .ledger.migration import read_event
from .ledger.publish import Archive, is_result
from .ledger.reading import last_written
from .study import Study


@dataclass
class Recorder:
    study: Study
    writer: Writer
    events: list[Event]  # the whole ledger, with what this command has added
    pending: dict[str, bytes | None] = field(default_factory=dict)  # None: to be removed

    def log(self, event: Event) -> None:
        self.writer.append(event)
        # As the next command will read it: the order of keys reaches results and their digests.
        stored = json.loads(json.dumps(as_json(event), sort_keys=True))
        self.events.append(read_event(stored))

    def keep(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Put files into the journal, for an event to name; they are published with it."""
        return {path: Journal(self.study).keep(content) for path, content in files.items()}

    def write(
        self, folder: str, files: Mapping[str, bytes], inputs: str | None = None, **summary: Any
    ) -> None:
        """Replace a folder's generated files, once the ledger that vouches for them is out."""
        files = {posixpath.join(folder, name): content for name, content in files.items()}
        digests = {path: content_digest(content) for path, content in files.items()}
        if taken := [path for path in files if self.is_users(path, digests[path])]:
            raise Refused(
                f"Your file {taken[0]} is where prereg writes its own, and was left alone. "
                "Rename it, and repeat the command."
            )
        last = last_written(self.events, folder)
        self.keep({path: files[path] for path in files if path.endswith("/result.json")})
        if [(event.files, event.inputs) for event in last] != [(digests, inputs)]:
            replaces = [event.id for event in last]
            self.log(
                Wrote(
                    folder=folder,
                    files=digests,
                    inputs=inputs,
                    replaces=replaces,
                    release=own_version(),
                    **summary,
                )
            )
        ever = [e.files for e in of_type(self.events, Wrote) if e.folder == folder]
        stale = filter(is_result, {path for old in ever for path in old} - files.keys())
        self.pending |= {path: None for path in stale if not self.is_users(path)} | files

    def is_users(self, path: str, *ours: str) -> bool:
        """Whether something lies there that we never wrote."""
        if not (file := self.study.root / path).is_file():
            return os.path.lexists(file)
        content = unpacked(self.study.git, file.read_bytes())
        written = {event.files.get(path) for event in of_type(self.events, Wrote)}
        return (oid_of(content) or content_digest(content)) not in {*written, *ours}

    def flush(self) -> None:
        for path, content in self.pending.items():
            if content is None:
                (self.study.root / path).unlink(missing_ok=True)
            else:
                write_whole(self.study.root / path, content)


def cut_short(evidence: Evidence, command: str) -> list[Event]:
    """What this command put on record last, if it was killed before it had published that."""
    for name in sorted(evidence.ledger.own)[-1:]:
        segment = evidence.ledger.segments[name]
        is_out = name in evidence.published or f"{LEDGER}/{name}" in evidence.history.all_paths
        if segment.opening.command == command and not is_out:
            return segment.events[1:]
    return []


@contextmanager
def recording(study: Study, evidence: Evidence, command: str, **details: Any) -> Iterator[Recorder]:
    """The caller holds `Journal.exclusive`, and gathered the evidence under it."""
    ledger, journal = evidence.ledger, Journal(study)
    tags = [lock.tag for lock in evidence.locks if not lock.fault]
    opening = Opened(
        format=FORMAT,
        nonce=uuid.uuid4().hex,
        command=command,
        commit=study.git.head(),
        depth=1 + max((part.opening.depth for part in ledger.segments.values()), default=0),
        after=sorted(ledger.segments.keys() - ledger.earlier()),
        tag=tags[-1].name if tags else None,
        tag_id=tags[-1].id if tags else None,
        **details,
    )
    recorder = Recorder(study, Writer(journal, opening), list(ledger.events()))
    try:
        yield recorder
    finally:
        sealed = [parse(path.read_bytes()) for path in journal.seal()]
        Archive(study, evidence.history).publish(sealed)
        recorder.flush()
