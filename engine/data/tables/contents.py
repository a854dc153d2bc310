"""Digests of what a table holds, however it is saved, named or ordered.

They go on record, so what is hashed here, and how, must never change.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import blake2b, sha256

import numpy as np
import polars as pl

from ....spec.errors import BadInput
from ....spec.spelling import name_key
from ...execution.work import Setup
from ..formats import arrays
from ..formats.cells import blanked, with_mark
from ..formats.sheet import Sheet, codes_and_labels
from .column import Column
from .dates import is_dates, times
from .numbers import numbers
from .source import DataSet

AT_ONCE = 1 << 20  # cells that are read together
KEPT = 1 << 23  # cells whose digests are kept, besides those of the wanted columns
FEW = 100  # distinct values, such as the answers that the items of a survey share


@dataclass(frozen=True)
class Contents:
    rows: int
    digest: str  # of the rows; the names of the columns are no part of it
    columns: dict[str, str]  # by `name_key`, after `rename`
    starts: dict[int, str]  # the `digest` of as many first rows
    cells: dict[str, np.ndarray] = field(compare=False)  # by column, a digest for each row


def contents_of(
    setup: Setup,
    name: str,
    first: int | None = None,
    *,
    starts: Collection[int] = (),
    wanted: Collection[str] = (),
    arrange: Callable[[DataSet], np.ndarray] | None = None,
) -> Contents:
    """Of an entry's rows after `join` and `only`, or the first of them, whatever its `rows` says.

    Values are as the file has them, so `dialect.missing` and renamed labels change nothing.
    Columns without a name or without a value do not count. `arrange` gives another order of all
    the rows, for the `starts`.
    """
    source = DataSet(replace(setup, any_size=[name]), name)
    rows = source.rows[:first]
    sizes = [*sorted(size for size in starts if 0 < size < len(rows)), len(rows)]
    sums = {size: np.zeros(size, np.uint64) for size in sizes}
    columns, kept = {}, {}
    order = arrange(source) if arrange else slice(None)
    for column, as_saved in hashed_columns(source, rows):
        cells = as_saved[order]
        for size in (size for size in sizes if cells[:size].any()):
            columns[column] = unordered(cells[:size])  # that of the whole comes last
            sums[size] += mixed(cells[:size] ^ np.uint64(int(columns[column][:16], 16)))
        if column in wanted or len(kept) * len(rows) < KEPT:
            kept[column] = cells
    digests = {size: unordered(each) for size, each in sums.items()}
    return Contents(len(rows), digests.pop(len(rows)), columns, digests, kept)


def last_first(source: DataSet) -> np.ndarray:
    return np.arange(len(source.rows))[::-1]


def sorted_by(names: Sequence[str], source: DataSet) -> np.ndarray:
    """Order the rows by those of these columns that the files have."""
    keys = []
    for column in (source.column(name) for name in names if name in source):
        keys += [by_value(column), column.text]
    keys.append(pl.Series(np.arange(len(source.rows))))
    frame = pl.DataFrame({str(at): key for at, key in enumerate(keys)})
    return frame.sort(frame.columns)[:, -1].to_numpy()


def row_digests(source: DataSet) -> tuple[np.ndarray, np.ndarray]:
    """Digest each row of the files, before `only`: whole, and without its blind columns."""
    rows = np.arange(source.starts[-1])
    whole, in_sight = np.zeros((2, len(rows)), np.uint64)
    for name, cells in hashed_columns(source, rows):
        named = np.where(cells, mixed(cells ^ of_bytes([name.encode()])), cells)
        whole += named
        if not {name, name.rpartition("#")[0]} & source.blind:
            in_sight += named
    return whole, in_sight


class Piece:
    """A file, rows of it, and their places in the data set."""

    def __init__(self, table: Sheet, rows: np.ndarray, places: np.ndarray, total: int) -> None:
        self.table, self.rows, self.places = table, rows, places
        self.file = replace(
            table.file, dialect=table.file.dialect.model_copy(update={"missing": []})
        )
        self.width = max(AT_ONCE // max(total, table.height), 1)
        self.read: dict[int, pl.Series] = {}  # by position
        self.known: dict[frozenset, tuple[pl.Series, pl.Series]] = {}

    def hashes(self, at: int | str) -> np.ndarray:
        if isinstance(at, str):
            return of_matrix(self.table, at)[self.rows]
        text = self.text(at)
        if 2 * text.head(10_000).n_unique() > len(text.head(10_000)):  # little would be saved below
            return self.of_text(text)
        distinct = text.unique(maintain_order=True)
        memo, key = (self.known, frozenset(distinct)) if len(distinct) <= FEW else ({}, frozenset())
        if key not in memo:
            memo[key] = distinct, pl.Series(self.of_text(distinct))
        return text.replace_strict(*memo[key], return_dtype=pl.UInt64).to_numpy()

    def text(self, position: int) -> pl.Series:
        if position not in self.read:
            ahead = range(len(self.table.names))[position:][: self.width]
            self.read = dict(zip(ahead, self.table.read(ahead, 0, self.table.height), strict=True))
        values = codes_and_labels(self.read.pop(position))[0].gather(self.rows)
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration):
            return pl.Series(
                [v if v is None else repr(v) for v in values.to_list()], dtype=pl.String
            )
        return values.cast(pl.String)

    def of_text(self, text: pl.Series) -> np.ndarray:
        return of_values(Column("", text, self.file, self.table.found, lambda _: ""))


def hashed_columns(source: DataSet, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """One at a time, as 64 bits a cell; 0 where there is no value."""
    homes: dict[str, list[tuple[Piece, int | str]]] = defaultdict(list)
    for piece in pieces_of(source, rows):
        for name, at in named_columns(piece.table):
            if name not in homes or homes[name][0][0].file.key == piece.file.key:
                homes[name].append((piece, at))
    for name, parts in homes.items():
        cells = np.zeros(len(rows), np.uint64)
        for piece, at in parts:
            cells[piece.places] = piece.hashes(at)
        yield name, cells


def pieces_of(source: DataSet, rows: np.ndarray) -> Iterator[Piece]:
    for table, start in zip(source.tables, source.starts, strict=False):
        places = np.arange(*np.searchsorted(rows, [start, start + table.height]))
        if len(places):
            yield Piece(table, rows[places] - start, places, len(rows))
    if source.joined:
        partners = source.partners.gather(rows)
        matched = partners.is_not_null().arg_true().to_numpy()
        yield Piece(source.joined.table, partners.drop_nulls().to_numpy(), matched, len(rows))


def named_columns(table: Sheet) -> Iterator[tuple[str, int | str]]:
    seen: Counter[str] = Counter()
    for at, name in enumerate(map(name_key, table.names)):
        seen[name] += 1
        if name:
            yield name if seen[name] == 1 else f"{name}#{seen[name]}", at
    yield from ((name_key(name), name) for name in table.matrices)


def of_values(column: Column) -> np.ndarray:
    """Numbers, truths and dates by value, and the rest as text."""
    read = by_value(column)
    words = column.unread(read).arg_true()
    return of_cells(read, words, column.text.gather(words).str.normalize("NFC"))


def of_cells(values: pl.Series, words: pl.Series, texts: pl.Series) -> np.ndarray:
    """Hash numbers, and at the places in `words` these texts instead. A blank gives 0."""
    hashes = mixed((values.fill_null(0).to_numpy() + 0.0).view(np.uint64))
    hashes[values.is_null().to_numpy()] = 0
    hashes[words.to_numpy()] = of_bytes(texts.cast(pl.Binary).to_list())
    return hashes


def by_value(column: Column) -> pl.Series:
    with suppress(BadInput):  # what is unclear in a column that nobody reads must stop nothing
        if is_dates(column):
            return times(column).dt.epoch("us").cast(pl.Float64)
    if not column.text.str.contains(r"(?i)^([^a-z]|inf)").any():
        return column.truths.cast(pl.Float64)
    try:
        read = numbers(column)
    except BadInput:
        read = with_mark(column.text, "point").fill_nan(None)
    read = blanked(read, column.text.str.contains(r"^\d{16,}$"))
    return read.fill_null(column.truths.cast(pl.Float64)) if read.has_nulls() else read


def of_matrix(table: Sheet, name: str) -> np.ndarray:
    blocks = arrays.blocks(table.file, name, 1024)
    return of_bytes(row.tobytes() for block in blocks for row in block.astype("<f8") + 0.0)


def of_bytes(values: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(blake2b(v, digest_size=8).digest() for v in values), "<u8")


def mixed(bits: np.ndarray) -> np.ndarray:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def unordered(hashes: np.ndarray) -> str:
    return sha256(np.sort(hashes).astype("<u8").tobytes()).hexdigest()
