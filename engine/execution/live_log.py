"""A running cell's output, in a file that another process reads while it grows.

The file starts with the place in the output at which its text begins, since a long one is cut.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...spec.plan.cells import Cell
from .work import Setup

HEADER_BYTES = 20
MOST_BYTES = 4 * 2**20


def live_file(folder: Path, cell: Cell) -> Path:
    return folder / f"{hashlib.sha256(cell.key).hexdigest()}.log"


def live_log(setup: Setup, cell: Cell) -> "LiveLog | None":
    """A Dask worker that does not share the client's disk finds no folder, and writes none."""
    with suppress(OSError):
        return LiveLog(live_file(setup.root / setup.live, cell)) if setup.live else None


class LiveLog:
    def __init__(self, path: Path) -> None:
        path.unlink(missing_ok=True)  # a reader knows a new attempt by its new file
        self.file = path.open("x+b", buffering=0)
        self.start = self.size = 0
        self.file.write(b"0" * HEADER_BYTES)

    def write(self, chunk: bytes) -> None:
        with suppress(OSError):  # a full disk must not block the program's pipe
            if self.size > MOST_BYTES:
                self.drop_first_half()
            self.size += self.file.write(chunk)

    def drop_first_half(self) -> None:
        self.file.seek(HEADER_BYTES + self.size // 2)
        kept = self.file.read()
        self.start, self.size = self.start + self.size - len(kept), len(kept)
        self.file.seek(0)
        self.file.truncate()
        self.file.write(b"%0*d" % (HEADER_BYTES, self.start) + kept)


def read_from(file: IO[bytes], place: int) -> tuple[int, bytes]:
    """The output from that place on, or from the first place after it that is still there."""
    file.seek(0)
    if not (header := file.read(HEADER_BYTES)).isdigit():
        return place, b""
    first = max(place, int(header))
    file.seek(HEADER_BYTES + first - int(header))
    content = file.read()
    file.seek(0)
    return (first, content) if file.read(HEADER_BYTES) == header else (place, b"")
