"""A feature matrix on disk, in shards of adjacent rows.

The touched pages of a memory map count as resident, so a shard is mapped only while rows are
copied out of it. A matrix of one shard is small, and stays in memory.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

Matrix = Any  # a float32 ndarray, or a SciPy CSR matrix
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

    def take(self, rows: np.ndarray) -> Matrix:
        if len(self.starts) == 2:
            return self.only[rows] if self.sparse else self.only.take(rows, axis=0)
        shards = np.searchsorted(self.starts, rows, side="right") - 1
        groups = {int(shard): np.flatnonzero(shards == shard) for shard in np.unique(shards)}
        groups = groups or {0: rows}
        pieces = (self.load(at, "r")[rows[group] - self.starts[at]] for at, group in groups.items())
        if self.sparse:
            from scipy.sparse import vstack

            stacked: Matrix = vstack(list(pieces), format="csr")
            return stacked[np.argsort(np.concatenate(list(groups.values())))]
        matrix = np.empty((len(rows), self.width), np.float32)
        for group, piece in zip(groups.values(), pieces, strict=True):
            matrix[group] = piece
        return matrix

    @cached_property
    def only(self) -> Matrix:
        return self.load(0, None)

    def load(self, number: int, mode: Literal["r"] | None) -> Matrix:
        if not self.sparse:
            return np.load(self.folder / f"{number}.npy", mmap_mode=mode)
        from scipy.sparse import csr_matrix

        parts = [np.load(self.folder / f"{number}.{p}.npy", mmap_mode=mode) for p in CSR_PARTS]
        return csr_matrix(tuple(parts), shape=(len(parts[-1]) - 1, self.width))
