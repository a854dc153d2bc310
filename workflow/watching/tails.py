"""Following a run from outside: its journal file, and the files that its cells print to."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...engine.execution.live_log import live_file, read_from
from ...guard.ledger.chain import parse_line
from ...guard.ledger.events import Attempt, Started, Watched, of_type
from ...guard.ledger.journal import Journal, whole_lines
from ...guard.ledger.reading import Ledger
from ...guard.ledger.watched import mark
from ...guard.study import Study
from ...spec.plan.cells import Cell
from ..running.live import live_folder, read_progress


@dataclass
class Tail:
    """The file stays open, so its end can be read after the run has removed it."""

    started: Started
    file: IO[bytes] | None = None
    place: int = 0

    def more(self, path: Path) -> bytes:
        content = self.rest()
        with suppress(FileNotFoundError):
            if not (self.file and os.path.samestat(os.fstat(self.file.fileno()), path.stat())):
                opened = path.open("rb", buffering=0)
                self.close()
                self.file, self.place = opened, 0
        return content + self.rest()

    def rest(self) -> bytes:
        first, content = read_from(self.file, self.place) if self.file else (0, b"")
        gap, self.place = first - self.place, first + len(content)
        return f"\n[{gap:,} bytes left out]\n".encode() + content if gap else content

    def close(self) -> None:
        if self.file:
            self.file.close()


class Tails:
    def __init__(self, study: Study, ledger: Ledger) -> None:
        self.study, self.folder = study, Journal(study).folder
        self.nonces = {part.opening.nonce for part in ledger.segments.values()}  # of earlier runs
        self.known = {event.id for part in ledger.unsealed for event in part.events}
        self.journal: Path | None = None
        self.place = 0
        self.tails: dict[bytes, Tail] = {}
        self.marked: set[str] = set()

    def new_attempts(self) -> list[Attempt]:
        lines = whole_lines(self.new_bytes())
        self.place += len(lines)
        events = (parse_line(line, 0)[0] for line in lines.split(b"\n")[:-1])
        attempts = of_type(events, Attempt)
        return [e for e in attempts if e.id not in self.known and not isinstance(e, Watched)]

    def new_bytes(self) -> bytes:
        """Sealing renames the file, so it is looked for again."""
        for path in self.journal_files():
            with suppress(FileNotFoundError), path.open("rb") as file:
                opening = whole_lines(file.readline())
                nonce = opening and getattr(parse_line(opening[:-1], 1)[0], "nonce", "")
                if nonce and nonce not in self.nonces:
                    self.journal = self.journal or self.folder / f"{nonce}.open"
                    if nonce == self.journal.stem:
                        file.seek(self.place)
                        return file.read()
        return b""

    def journal_files(self) -> Iterator[Path]:
        yield from self.folder.glob("*.open")
        yield from sorted(self.folder.glob("*.jsonl"))[-1:]

    def add(self, started: Started) -> None:
        self.tails.setdefault(key_of(started), Tail(started)).started = started

    def end(self, attempt: Attempt) -> tuple[Attempt, bytes] | None:
        """What is left of an output of which some was shown."""
        if not (tail := self.tails.pop(key_of(attempt), None)):
            return None
        rest = (attempt, tail.rest()) if tail.started.id in self.marked else None
        tail.close()
        return rest

    def read(self) -> Iterator[tuple[Attempt, bytes]]:
        for tail in self.tails.values():
            cell = Cell(tail.started.experiment, tail.started.factors)
            content = tail.more(live_file(live_folder(self.study), cell))
            if content and self.put_on_record(tail.started):
                yield tail.started, content

    def put_on_record(self, started: Started) -> bool:
        """Whether the look will be on record. Once the run has sealed its file, it is too late."""
        if started.id not in self.marked and self.journal:
            code = progress.code if (progress := read_progress(self.study)) else {}
            mark(self.journal, started, code.get(started.experiment, {}), str(os.getpid()))
            if self.journal.exists():
                self.marked.add(started.id)
        return started.id in self.marked

    def close(self) -> None:
        for tail in self.tails.values():
            tail.close()


def key_of(attempt: Attempt) -> bytes:
    return Cell(attempt.experiment, attempt.factors).key
