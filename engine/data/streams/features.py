"""The feature matrix of a source, a shard at a time, so that it is never whole in memory."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from ....spec.errors import BadInput
from ....spec.plan.data import Data, Time
from ....spec.spelling import name_key
from ..formats import arrays
from ..tables.column import Column
from ..tables.numbers import all_numbers
from ..tables.source import DataSet
from .shards import Matrix

SHARD_CELLS = 1 << 23  # of a dense shard: 32 MiB
SPARSE_ROWS = 1 << 16  # of a sparse shard that is read by columns
READ_CELLS = 1 << 25  # read from a file at once
UNUSABLE = "is not a finite 32-bit number, as every feature must be."


class Features:
    def __init__(self, source: DataSet) -> None:
        self.source, self.sparse = source, source.data.sparse
        matrices, wanted = source.tables[0].matrices, source.data.features
        self.matrix = next((name for name in wanted if name in matrices), None)
        if self.matrix is None:
            self.names = column_names(source)
            return
        width = matrices[self.matrix]
        if len(wanted) > 1 or any(t.matrices.get(self.matrix) != width for t in source.tables):
            raise BadInput(
                f"The matrix {self.matrix!r} must be all of `data.{source.name}.features`, and "
                f"have {width:,} columns in every file."
            )
        self.names = [f"{self.matrix}_{column}" for column in range(width)]

    def shards(self, rows: np.ndarray) -> Iterator[Matrix]:
        """The rows at some ascending positions."""
        height = max(SHARD_CELLS // len(self.names), 1)
        if self.matrix:
            return self.from_matrix(self.matrix, rows, height)
        height = SPARSE_ROWS if self.sparse else height
        edges = np.union1d(self.source.starts, np.arange(0, self.source.starts[-1], height))
        shares = np.split(rows, np.searchsorted(rows, edges))
        assemble = self.sparse_shard if self.sparse else self.dense_shard
        return (assemble(share) for share in shares if len(share))

    def columns(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        width = max(READ_CELLS // int(rows[-1] - rows[0] + 1), 1)
        for start in range(0, len(self.names), width):
            yield from map(values_of, self.source.columns(self.names[start : start + width], rows))

    def dense_shard(self, rows: np.ndarray) -> Matrix:
        return np.stack(list(self.columns(rows)), axis=1, dtype=np.float32, casting="unsafe")

    def sparse_shard(self, rows: np.ndarray) -> Matrix:
        from scipy.sparse import csc_matrix

        indices, data = [], []
        for values in self.columns(rows):
            indices.append(np.flatnonzero(values != 0).astype(np.int32))
            data.append(values[indices[-1]].astype(np.float32))
        parts = np.concatenate(data), np.concatenate(indices), np.cumsum([0, *map(len, data)])
        return csc_matrix(parts, shape=(len(rows), len(self.names))).tocsr()

    def from_matrix(self, name: str, rows: np.ndarray, height: int) -> Iterator[Matrix]:
        start = 0
        for block in (b for t in self.source.tables for b in arrays.blocks(t.file, name, height)):
            share = rows[slice(*np.searchsorted(rows, [start, start + len(block)]))]
            if len(share):
                yield self.checked(block[share - start], share)
            start += len(block)

    def checked(self, block: np.ndarray, rows: np.ndarray) -> Matrix:
        shard = as_float32(block)
        if not np.isfinite(shard).all():
            row, column = np.argwhere(~np.isfinite(shard))[0]
            raise BadInput(
                f"{self.source.place(int(rows[row]))}, column {self.names[column]!r}: "
                f"{block[row, column]} {UNUSABLE}"
            )
        if not self.sparse:
            return shard
        from scipy.sparse import csr_matrix

        return csr_matrix(shard)


def column_names(source: DataSet) -> list[str]:
    names = [name for entry in source.data.features for name in expanded(source, entry)]
    label = source.data.label
    for name, count in Counter(names).items():
        if count > 1 or (label and name_key(name) == name_key(label.column)):
            what = "twice" if count > 1 else "although it is the label"
            raise BadInput(f"`data.{source.name}.features` names {name!r} {what}. Take it out.")
    return names


def expanded(source: DataSet, entry: str) -> list[str]:
    """A pattern never takes in the label, the time or the id."""
    if "*" not in entry:
        return [entry]
    roles = roles_of(source.data)
    names, *others = (
        [name for name in headers.matching(entry) if name and name_key(name) not in roles]
        for headers in source.headers
    )
    for table, other in zip(source.tables[1:], others, strict=True):
        if other != names and set(map(name_key, other)) != set(map(name_key, names)):
            raise BadInput(
                f"{entry!r} matches other columns in {table.file.name} than in "
                f"{source.tables[0].file.name}. Give every file the same features."
            )
    names = names or (source.joined.matching(entry) if source.joined else [])
    if not names:
        raise source.headers[0].lacks(entry)
    return [name for name in names if name_key(name) not in roles]


def roles_of(data: Data) -> set[str]:
    time = data.time.model_dump().values() if isinstance(data.time, Time) else [data.time]
    names = [*time, data.label and data.label.column, data.id and data.id.column]
    return {name_key(name) for name in [*names, data.join and data.join.key] if name}


def values_of(column: Column) -> np.ndarray:
    values = column.values
    if values.dtype.is_integer() and not values.has_nulls() and not column.codes:
        return values.to_numpy()
    read = as_float32(all_numbers(column).to_numpy())
    if not np.isfinite(read).all():
        column.refuse(
            pl.Series(~np.isfinite(read)), f"{UNUSABLE} Drop the feature, or the row with `only`."
        )
    return read


def as_float32(values: np.ndarray) -> np.ndarray:
    """Adding zero turns -0.0 into 0.0, so that equal vectors have equal bytes."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32, order="C") + np.float32(0)
