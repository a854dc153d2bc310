"""Digests of the first people of a sample with a `size`, however their files are saved.

They go on record, so what is hashed here, and how, must never change.
"""

import numpy as np
import polars as pl

from ...spec.compiled.names import Context
from ...spec.plan.samples import SizeStep
from ...spec.spelling import name_key
from ..data.rows import RowSource
from ..data.tables.contents import mixed, of_cells, unordered
from .samples.stage import Stage
from .samples.steps import places_of
from .samples.table import at_cut


class Queue:
    """The rows that reach a sample's cut, in the columns that a question reads."""

    def __init__(self, context: Context, sample: str, rows: RowSource) -> None:
        self.places = self.ids = self.values = self.rows = np.zeros(0, np.uint64)
        at_cut(context, sample, rows, None, self._take)

    def _take(self, step: SizeStep, stage: Stage) -> None:
        self.places = places_of(step, stage).astype(np.uint64)
        names = sorted(filter(None, stage.frame.columns), key=name_key)
        columns = [stage.frame[name] for name in names]
        self.values = _hashed(columns, self.places)
        self.rows = _hashed(columns, np.zeros_like(self.places))
        ids = [stage.series(name) for name in step.person]
        self.ids = _hashed(ids, self.places) if ids else self.values

    @property
    def people(self) -> int:
        return len(np.unique(self.places))

    def values_of_first(self, count: int) -> str:
        return unordered(self.values[self.places < count])

    def order_of_first(self, count: int) -> str:
        """Leave out their values, since a person may still get more rows."""
        return unordered(np.unique(self.ids[self.places < count]))

    def rows_of_first(self, count: int) -> np.ndarray:
        """Digest each row, whatever its place. A row could be guessed, so these stay off record."""
        return self.rows[self.places < count]


def _hashed(columns: list[pl.Series], places: np.ndarray) -> np.ndarray:
    hashes = mixed(places)
    for column in columns:
        hashes = mixed(hashes ^ _by_value(column))
    return hashes


def _by_value(column: pl.Series) -> np.ndarray:
    """Hash each cell. A later row can change its column's type, which must change no hash."""
    if column.dtype.is_temporal():
        column = column.cast(pl.Datetime("us")).dt.epoch("us")
    numbers = column.cast(pl.Float64, strict=False)
    words = (numbers.is_null() & column.is_not_null()).arg_true()
    return of_cells(numbers, words, column.gather(words).cast(pl.String))
