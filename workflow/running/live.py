"""What a run shows to other terminals while it lasts. It lies under .git, and is no record."""

import json
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...engine.execution.live_log import live_file
from ...engine.execution.work import Outcome
from ...guard.files import write_whole
from ...guard.standing.cells.attempts import CellRecord
from ...guard.study import Study

PROBE_SECONDS = 0.05  # another reader holds the lock for far less


def live_folder(study: Study) -> Path:
    return study.private / "running"


@contextmanager
def announced(study: Study) -> Iterator[None]:
    """The lock is not the writer's, so a reader that tries it never has a command refused."""
    from filelock import FileLock

    folder = live_folder(study)
    shutil.rmtree(folder, ignore_errors=True)  # of a run that was killed
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir(exist_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def is_running(study: Study) -> bool:
    if not (folder := live_folder(study)).is_dir():
        return False
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder.with_suffix(".lock"), timeout=PROBE_SECONDS):
            return False
    except OSError as error:  # a copy that is read-only has no run either
        return isinstance(error, Timeout)


@dataclass
class Progress:
    """Of the cells that run now. Those of a later stage follow with a count of their own."""

    arm: str
    cells: dict[str, int]  # by experiment
    code: dict[str, dict[str, str]]  # likewise: the pins that they run on
    done: dict[str, int] = field(default_factory=dict)
    began: float = field(default_factory=time.time)
    last_end: float = 0.0

    @classmethod
    def of(cls, arm: str, records: Sequence[CellRecord]) -> "Progress":
        cells = Counter(record.cell.experiment for record in records)
        return cls(arm, cells, {record.cell.experiment: record.code for record in records})

    def seconds_left(self) -> float | None:
        """At the pace so far."""
        if not (done := sum(self.done.values())):
            return None
        whole = (self.last_end - self.began) * sum(self.cells.values()) / done
        return max(0.0, self.began + whole - time.time())

    def note(self, study: Study, outcome: Outcome) -> None:
        """Call it once the outcome is on record, where its log is found from then on."""
        if outcome.state != "started":
            name = outcome.cell.experiment
            self.done[name], self.last_end = self.done.get(name, 0) + 1, time.time()
            self.show(study)
            with suppress(OSError):
                os.remove(live_file(live_folder(study), outcome.cell))

    def show(self, study: Study) -> None:
        with suppress(OSError):  # on Windows, while it is being read
            content = json.dumps(vars(self)).encode()
            write_whole(live_folder(study) / "progress.json", content, durable=False)


def read_progress(study: Study) -> Progress | None:
    with suppress(OSError):
        return Progress(**json.loads((live_folder(study) / "progress.json").read_bytes()))
