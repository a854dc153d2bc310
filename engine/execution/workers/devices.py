"""The GPUs of one machine, each lent to one task at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import SimpleQueue

DEVICE_VARIABLE = "CUDA_VISIBLE_DEVICES"


class Devices:
    """Without names, any number of tasks get None."""

    def __init__(self, names: Sequence[str]) -> None:
        self.count = len(names)
        self.free: SimpleQueue[str] = SimpleQueue()
        for name in names:
            self.free.put(name)

    def serve(self, tasks: int) -> int:
        """How many of that many tasks can run at once."""
        return min(tasks, self.count or tasks)

    @contextmanager
    def lent(self) -> Iterator[str | None]:
        name = self.free.get() if self.count else None
        try:
            yield name
        finally:
            if name is not None:
                self.free.put(name)
