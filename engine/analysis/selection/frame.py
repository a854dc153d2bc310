"""The rows that a question starts from, with a stand-in row for each cell that is missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ....spec.errors import BadInput
from ....spec.expressions.names import Context
from ....spec.results.analysis import FlowStep, Record
from ....spec.results.result import CellNote
from ....spec.spelling import loosely, nearest
from ...arrays import finite, is_text
from ...data.rows import RowSource, tidy
from ...lockstep import Diverged, common

ABSENT = -1  # in place of a row's number, where an arm has no row for a unit


class Gap(NamedTuple):
    """Why a row only stands in for measurements, and which of its columns are known even so."""

    reason: str
    known: frozenset[str]


@dataclass(eq=False)
class RowTable:
    label: str
    frame: pl.DataFrame
    gaps: Mapping[int, Gap] = field(default_factory=dict)  # by row
    is_file: bool = False  # its rows are a person's, and not the cells of a plan
    replicates: Sequence[np.ndarray | None] = ()  # with `from`: those of each row's `value`
    # With `from`: each row's stratum, and the first rows of the shared arms that it rests on.
    controls: Sequence[tuple[int, frozenset[int]]] = ()
    people: Sequence[int] = ()  # with `from`: how many each row's estimate rests on
    # Of a sample: each row's number in the experiment, until a step merges rows; what each step
    # left; and the flaws that the steps met.
    numbers: np.ndarray | None = None
    flow: Sequence[FlowStep] = ()
    flaws: Sequence[str] = ()
    # As in `Rows`. Such a column can be computed with; to choose or group rows by it takes one run.
    drawn: Mapping[str, np.ndarray] | None = None
    _series: dict[str, pl.Series] = field(default_factory=dict)
    _counts: dict[str, int] = field(default_factory=dict)
    _nulls: dict[str, np.ndarray] = field(default_factory=dict)
    _arrays: dict[Any, np.ndarray] = field(default_factory=dict)

    def find(self, name: str) -> str | None:
        """The column that a name means. Letter case, spaces and punctuation may differ."""
        found = self._by_spelling.get(loosely(name), [])
        if name in found:
            return name
        if len(found) > 1:
            raise BadInput(
                f"{self.label}: '{name}' could be any of the columns {found}. Rename one."
            )
        return found[0] if found else None

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.frame.columns:
            found.setdefault(loosely(column), []).append(column)
        return found

    def series(self, name: str) -> pl.Series:
        if name not in self._series:
            if (column := self.find(name)) in (self.drawn or ()):
                raise Diverged
            if column is None and self.is_file and not self.gaps and self.frame.width:
                hint = nearest(name, self.frame.columns) or f" It has {self.frame.columns[:30]}."
                raise BadInput(f"{self.label}: the table has no column '{name}'.{hint}")
            self._series[name] = (
                pl.repeat(None, self.frame.height, dtype=pl.Float64, eager=True)
                if column is None
                else _plain(self.frame[column])
            )
        return self._series[name]

    def dtype(self, name: str) -> Any:
        if self.drawn and (column := self.find(name) or name) in self.drawn:
            return self.frame.schema[column]
        return self.series(name).dtype

    def column(self, name: str) -> np.ndarray:
        """Floats with NaN, or text with None."""
        if not self.drawn or (values := self.drawn.get(self.find(name) or name)) is None:
            return self.values(name)[:-1]
        if is_text(values) or common(np.isnan(values).any(-1)):
            raise Diverged
        return values

    def take(self, name: str, rows: np.ndarray) -> np.ndarray:
        if self.has_runs and not (rows == ABSENT).any():
            return self.column(name).take(rows, -1)
        return self.values(name)[rows]

    @property
    def has_runs(self) -> bool:
        return self.drawn is not None

    def require_one_run(self) -> None:
        """Called by what cannot take several runs at once."""
        if self.has_runs:
            raise Diverged

    def values(self, name: str) -> np.ndarray:
        """The column of one run. One more blank ends it, for ABSENT to pick."""
        if name not in self._arrays:
            series = self.series(name)
            typed = series if series.dtype == pl.String else series.cast(pl.Float64)
            blank: Any = None if series.dtype == pl.String else np.nan
            self._arrays[name] = np.append(typed.to_numpy(), blank)
        return self._arrays[name]

    def codes(self, *names: str) -> np.ndarray:
        """For each row, the number of the first row that has the same values in these columns."""
        if names not in self._arrays:
            keys = pl.DataFrame({str(i): self.series(name) for i, name in enumerate(names)})
            first = keys.with_row_index("row").select(pl.col("row").min().over(keys.columns))
            self._arrays[names] = first.to_series().to_numpy().astype(np.intp)
        return self._arrays[names]

    def distinct(self, name: str) -> int:
        if name not in self._counts:
            self._counts[name] = self.series(name).n_unique()
        return self._counts[name]

    def nulls(self, name: str) -> np.ndarray:
        if name not in self._nulls:
            self._nulls[name] = self.series(name).is_null().to_numpy()
        return self._nulls[name]

    def unknown(self, names: Iterable[str]) -> np.ndarray:
        """The stand-in rows that cannot tell one of these columns."""
        wanted = {self.find(name) or name for name in names}
        mask = np.zeros(self.frame.height, bool)
        mask[[row for row, gap in self.gaps.items() if wanted - gap.known]] = True
        return mask

    def stand_ins(self, rows: np.ndarray) -> list[Gap]:
        return [self.gaps[row] for row in rows[self.is_stand_in[rows]]]

    @cached_property
    def is_stand_in(self) -> np.ndarray:
        mask = np.zeros(self.frame.height, bool)
        mask[list(self.gaps)] = True
        return mask

    def cells(self, name: str, rows: np.ndarray) -> list[Any]:
        item = self.series(name).item  # mostly a few rows, and `gather` would plan a query
        return [None if row == ABSENT else item(row) for row in rows.tolist()]

    def records(self, names: Sequence[str], rows: np.ndarray) -> list[Record]:
        return records({name: self.cells(name, rows) for name in names}, len(rows))


def records(columns: Mapping[str, Sequence[Any]], count: int) -> list[Record]:
    return [{name: values[i] for name, values in columns.items()} for i in range(count)]


def _plain(series: pl.Series) -> pl.Series:
    """Whole numbers, finite floats, truths or text. Dates become ISO text, which sorts by time."""
    if series.dtype.is_integer() or series.dtype == pl.Boolean:
        return series
    if series.dtype.is_numeric() or series.dtype == pl.Null:
        numbers = finite(series.cast(pl.Float64).to_numpy())
        return pl.Series(series.name, numbers, nan_to_null=True)
    if isinstance(series.dtype, pl.Datetime):
        times = series.dt.convert_time_zone("UTC") if series.dtype.time_zone else series
        are_days = (times == times.dt.truncate("1d")).all()
        return times.dt.to_string("%Y-%m-%d" if are_days else "%Y-%m-%dT%H:%M:%S%.f")
    return series.cast(pl.String)


def measured_table(context: Context, source: RowSource) -> RowTable:
    question, experiments = context.question, context.plan.experiments
    frames, gaps, drawn = [], {}, None
    for name in question.experiments:
        rows = source(name, question.start.rows or experiments[name].levels()[0])
        if (drawn := rows.drawn) is not None and len(question.experiments) > 1:
            raise Diverged
        factors = frozenset().union(*experiments[name].grid(), ["experiment"])
        start = sum(frame.height for frame in frames) + rows.frame.height
        for row, note in enumerate(rows.missing, start):
            gaps[row] = Gap(_why_missing(note), factors.union(note.factors))
        frames += [_labelled(context, f, name) for f in (rows.frame, _stand_ins(rows.missing))]
    frame = pl.concat([f for f in frames if f.width] or [pl.DataFrame()], how="diagonal_relaxed")
    is_file = all(experiments[name].rows_are_data for name in question.experiments)
    return RowTable(f"questions.{context.label}", frame, gaps, is_file, drawn=drawn)


def _stand_ins(missing: Sequence[CellNote]) -> pl.DataFrame:
    # The nameless column gives a row even to a cell without factors.
    return tidy((note.factors, [{"": None}]) for note in missing)


def _labelled(context: Context, frame: pl.DataFrame, experiment: str) -> pl.DataFrame:
    if isinstance(context.question.start.experiment, str) or not frame.width:
        return frame
    if "experiment" in frame.columns:
        raise BadInput(
            f"questions.{context.label}: {experiment} has a column 'experiment', and a list of "
            "experiments adds one of that name. Rename the column."
        )
    return frame.with_columns(experiment=pl.lit(experiment))


def _why_missing(note: CellNote) -> str:
    cell = " ".join([note.experiment, *(f"{key}={value}" for key, value in note.factors.items())])
    return f"The planned cell {cell} is missing ({note.state}: {note.reason.rstrip('.')})."
