"""An experiment's tidy table, as the analysis and the report see it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...spec.model.base import Scalar
from ...spec.results.result import CellNote


@dataclass(frozen=True)
class Rows:
    # Factor and measure columns. Cells come in the plan's order, and each cell's rows as it gave
    # them. A factor that a cell lacks is null.
    frame: pl.DataFrame
    missing: Sequence[CellNote] = ()
    # Of simulated runs together: the columns that differ, as runs x rows. `frame` is the first run.
    drawn: Mapping[str, np.ndarray] | None = None


# Called with an experiment's name and one of its levels.
RowSource = Callable[[str, str], Rows]


def tidy(cells: Iterable[tuple[Mapping[str, Scalar], list[dict]]]) -> pl.DataFrame:
    """One frame from each cell's factors and measured rows."""
    rows = [{**factors, **row} for factors, measured in cells for row in measured]
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)
