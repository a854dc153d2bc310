"""A stream is built once per command, under the scratch folder, and every process reads that."""

import json
import shutil
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from ....spec.digest import digest_of
from ...execution.work import Setup
from .shards import Matrix, Shards


class Stream:
    """Rows are ordered by time, then lower-cased id, then their place in the files."""

    def __init__(self, folder: Path) -> None:
        facts = json.loads((folder / "stream.json").read_bytes())
        self.key = folder.name  # names the content: equal keys, equal streams
        self.names: list[str] = facts["names"]
        self.sparse: bool = facts["sparse"]
        self.dropped: dict[str, int] = facts["dropped"]  # reason -> rows
        self.stand_ins: int = facts["stand_ins"]  # rows that took the start of their month
        self.time = loaded(folder, "time")  # datetime64[us], UTC
        self.label = loaded(folder, "label")
        self.vector = loaded(folder, "vector")  # equal where the features are exactly equal
        self._order = loaded(folder, "order")
        self._shards = Shards(folder, facts["shards"], len(self.names), self.sparse)

    def features(self, rows: np.ndarray) -> Matrix:
        """A new float32 array, or CSR matrix, with the rows in the order given."""
        return self._shards.take(self._order[rows])


def loaded(folder: Path, name: str) -> np.ndarray:
    array = np.load(folder / f"{name}.npy")
    array.flags.writeable = False  # every cell of the process shares it
    return array


def stream_key(setup: Setup, name: str) -> str:
    """The same for entries that differ only in how they are cut into slots and windows."""
    data = setup.plan.data[name]
    unread = {"like", "source", "slots", "windows"}
    pins = {path: dict(setup.pins.get(path, {})) for path in data.paths()}
    return digest_of([data.model_dump(mode="json", exclude_defaults=True, exclude=unread), pins])


def open_stream(setup: Setup, data_name: str) -> Stream:
    folder = setup.scratch / "streams" / stream_key(setup, data_name)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                publish(setup, data_name, folder)
    return opened(folder)


def publish(setup: Setup, name: str, folder: Path) -> None:
    from .build import build

    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)  # left by a builder that was killed
    draft.mkdir()
    build(setup, name, draft)
    draft.rename(folder)


@lru_cache(maxsize=4)
def opened(folder: Path) -> Stream:
    return Stream(folder)
