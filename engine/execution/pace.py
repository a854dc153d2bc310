"""How often to look whether the pinned files have been touched."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

FEW = 500  # files, which are looked at after every cell
SHARE = 0.1  # of the time, that looking at more of them may take


class Pace:
    def __init__(self, files: int) -> None:
        self.files, self.next_look = files, 0.0

    def is_due(self) -> bool:
        return self.files <= FEW or time.monotonic() >= self.next_look

    @contextmanager
    def looking(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.next_look = start + (time.monotonic() - start) / SHARE
