"""Output that was shown while its cell ran. If the cell never ends, that look would leave no trace.

A reader holds no lock, so it leaves a mark beside the run's journal file, for sealing to take in.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...spec.plan.cells import Cell
from ..files import write_whole
from .chain import Segment
from .events import Attempt, Digests, Ended, Started, Watched, of_type


def marks_of(journal_file: Path) -> Path:
    return journal_file.with_suffix(".watched")


def mark(journal_file: Path, started: Started, code: Digests, reader: str) -> None:
    write_whole(marks_of(journal_file) / started.id, json.dumps(code).encode(), writer=reader)


def discard_marks(journal_file: Path) -> None:
    shutil.rmtree(marks_of(journal_file), ignore_errors=True)


def unended_looks(journal_file: Path, segment: Segment) -> Iterator[Watched]:
    marks = {path.name: path for path in marks_of(journal_file).glob("*")}
    unended: dict[bytes, Attempt] = {}
    for event in of_type(segment.events, Attempt):
        key = Cell(event.experiment, event.factors).key
        if event.id in marks:
            unended[key] = event
        elif isinstance(event, Ended) and event.files:  # a look of its own
            unended.pop(key, None)
    for started in unended.values():
        code = json.loads(marks[started.id].read_bytes())
        yield Watched(**vars(started), code=code, reason="its output was shown while it ran")
