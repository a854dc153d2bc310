"""An experiment's tidy table, as the analysis and the report see it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ...spec.base import Scalar
from ...spec.compiled.wanted import WantedColumns
from ...spec.results.result import CellNote
from .schema import Schema


@dataclass(frozen=True)
class Rows:
    # Factor and measure columns. Cells come in the plan's order, and each cell's rows as it gave
    # them. A factor that a cell lacks is null.
    frame: pl.DataFrame
    missing: Sequence[CellNote] = ()
    # Of simulated runs together: the columns that differ, as runs x rows. `frame` is the first run.
    drawn: Mapping[str, np.ndarray] | None = None
    schema: Schema = field(default_factory=dict)  # of the columns that a file holds
    may_be_private: bool = True  # then the people behind each figure are counted

    def means_the_same(self, other: "Rows") -> bool:
        """Whether every operation would get the same of both."""
        if not self.frame.equals(other.frame):
            return False
        return all(column.converts_as(other.schema[name]) for name, column in self.schema.items())


# Called with an experiment's name, one of its levels, and the columns that a question wants.
RowSource = Callable[[str, str, WantedColumns], Rows]


def tidy(cells: Iterable[tuple[Mapping[str, Scalar], list[dict]]]) -> pl.DataFrame:
    """One frame from each cell's factors and measured rows."""
    rows = [{**factors, **row} for factors, measured in cells for row in measured]
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)
