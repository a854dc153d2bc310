"""A feature matrix on disk, in shards of adjacent rows.

The touched pages of a memory map count as resident, so a shard is mapped only while rows are
copied out of it. A small matrix stays in memory whole.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

Matrix = Any  # a float32 ndarray, or a SciPy CSR matrix
SMALL_BYTES = 33 * 2**20  # just over a full dense shard
CSR_PARTS = ("data", "indices", "indptr")


def write_shard(folder: Path, number: int, matrix: Matrix) -> None:
    if isinstance(matrix, np.ndarray):
        np.save(folder / f"{number}.npy", matrix)
    else:
        for part in CSR_PARTS:
            np.save(folder / f"{number}.{part}.npy", getattr(matrix, part))


class Shards:
    def __init__(self, folder: Path, heights: Sequence[int], width: int, sparse: bool) -> None:
        self.folder, self.width, self.sparse = folder, width, sparse
        self.starts = np.cumsum([0, *heights])
        self.is_small = sum(file.stat().st_size for file in folder.glob("[0-9]*")) <= SMALL_BYTES

    def take(self, rows: np.ndarray) -> Matrix:
        if not self.is_small:
            return self.read(rows)
        return self.whole[rows] if self.sparse else self.whole.take(rows, axis=0)

    @cached_property
    def whole(self) -> Matrix:
        return self.read(np.arange(self.starts[-1]))

    def read(self, rows: np.ndarray) -> Matrix:
        shards = np.searchsorted(self.starts, rows, side="right") - 1
        groups = {int(shard): np.flatnonzero(shards == shard) for shard in np.unique(shards)}
        groups = groups or {0: rows}
        pieces = (self.mapped(at)[rows[group] - self.starts[at]] for at, group in groups.items())
        if self.sparse:
            from scipy.sparse import vstack

            stacked: Matrix = vstack(list(pieces), format="csr")
            return stacked[np.argsort(np.concatenate(list(groups.values())))]
        matrix = np.empty((len(rows), self.width), np.float32)
        for group, piece in zip(groups.values(), pieces, strict=True):
            matrix[group] = piece
        return matrix

    def mapped(self, number: int) -> Matrix:
        if not self.sparse:
            return np.load(self.folder / f"{number}.npy", mmap_mode="r")
        from scipy.sparse import csr_matrix

        parts = [np.load(self.folder / f"{number}.{p}.npy", mmap_mode="r") for p in CSR_PARTS]
        return csr_matrix(tuple(parts), shape=(len(parts[-1]) - 1, self.width))
