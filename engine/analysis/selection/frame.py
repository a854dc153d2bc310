"""The rows that a question starts from, with a stand-in row for each cell that is missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ....spec.compiled.names import Context
from ....spec.compiled.people import stated_person
from ....spec.compiled.wanted import wanted_columns
from ....spec.errors import BadEntry
from ....spec.expressions.evaluator import Need
from ....spec.expressions.syntax import BadExpression, spelled
from ....spec.reasons import Reason, stated
from ....spec.results.analysis import FlowStep, Record
from ....spec.results.result import CellNote
from ....spec.spelling import name_key, nearest
from ...arrays import finite, is_text
from ...data.rows import Rows, RowSource, tidy
from ...data.schema import ColumnSchema, Schema, end_to_end, iso_text, schema_of
from ...lockstep import Diverged, common
from .people import People, named_by, one_for_each
from .voids import Void

ABSENT = -1  # in place of a row's number, where an arm has no row for a unit


class Gap(NamedTuple):
    """Why a row only stands in for measurements, and which of its columns are known even so."""

    reason: Reason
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
    people: People | None = None  # None: the rows are public or made up, and nobody is counted
    # Of a sample: each row's number in the experiment, until a step merges rows; what each step
    # left; and the warnings that the steps met.
    numbers: np.ndarray | None = None
    flow: Sequence[FlowStep] = ()
    warnings: Sequence[str] = ()
    # As in `Rows`. Such a column can be computed with; to choose or group rows by it takes one run.
    drawn: Mapping[str, np.ndarray] | None = None
    schema: Schema = field(default_factory=dict)  # any other column is what its values are
    voids: Mapping[str, Void] = field(default_factory=dict)  # of the columns that steps made
    pooled: frozenset[str] = frozenset()  # see `samples/pooled.py`
    _series: dict[str, pl.Series] = field(default_factory=dict)
    _converted: dict[tuple[str, Need], pl.Series | None] = field(default_factory=dict)
    _counts: dict[str, int] = field(default_factory=dict)
    _nulls: dict[str, np.ndarray] = field(default_factory=dict)
    _arrays: dict[Any, np.ndarray] = field(default_factory=dict)

    def find(self, name: str) -> str | None:
        """The column that a name means. Letter case, spaces and punctuation may differ."""
        found = self._by_spelling.get(name_key(name), [])
        if name in found:
            return name
        if len(found) > 1:
            raise BadEntry(self.label, f"'{name}' could be any of the columns {found}. Rename one.")
        return found[0] if found else None

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.frame.columns:
            found.setdefault(name_key(column), []).append(column)
        return found

    def described(self, name: str) -> ColumnSchema:
        column = self.find(name)
        if column is None:
            return ColumnSchema("number")
        return self.schema.get(column) or schema_of(self.frame[column])

    def converted(self, name: str, need: Need | None) -> pl.Series | None:
        """Give a column as an operation takes it, or None where it serves as it is."""
        if need is None or self.has_runs:  # made-up values are of the type that is drawn
            return None
        if (name, need) not in self._converted:
            series = self.described(name).convert(need)
            if need == "truth" and series is None:
                self._refuse_ones_and_twos(name)
            self._converted[name, need] = None if series is None else _plain(series)
        return self._converted[name, need]

    def _refuse_ones_and_twos(self, name: str) -> None:
        """Codes for yes and no that have lost their labels would be true in every row."""
        values = self.series(name).drop_nulls()
        if values.dtype.is_numeric() and values.min() == 1 and set(values.unique()) == {1, 2}:
            raise BadExpression(
                f"'{name}' holds 1 and 2, and needs to be 0 or 1 here. Say which of them counts, "
                f"as in `{spelled(name)} == 1`."
            )

    def converts(self, name: str, need: Need | None) -> bool:
        return self.converted(name, need) is not None

    def series(self, name: str, need: Need | None = None) -> pl.Series:
        converted = self.converted(name, need)
        if converted is not None:
            return converted
        if name not in self._series:
            if (column := self.find(name)) in (self.drawn or ()):
                raise Diverged
            if column is None and self.is_file and not self.gaps and self.frame.width:
                hint = nearest(name, self.frame.columns) or f" It has {self.frame.columns[:30]}."
                raise BadEntry(self.label, f"the table has no column '{name}'.{hint}")
            self._series[name] = (
                pl.repeat(None, self.frame.height, dtype=pl.Float64, eager=True)
                if column is None
                else _plain(self.frame[column])
            )
        return self._series[name]

    def dtype(self, name: str, need: Need | None = None) -> Any:
        if self.drawn and (column := self.find(name) or name) in self.drawn:
            return self.frame.schema[column]
        return self.series(name, need).dtype

    def column(self, name: str, need: Need | None = None) -> np.ndarray:
        """Floats with NaN, or text with None."""
        if not self.drawn or (values := self.drawn.get(self.find(name) or name)) is None:
            return self.values(name, need)[:-1]
        if is_text(values) or common(np.isnan(values).any(-1)):
            raise Diverged
        return values

    def take(self, name: str, rows: np.ndarray, need: Need | None = None) -> np.ndarray:
        if self.has_runs and not (rows == ABSENT).any():
            return self.column(name).take(rows, -1)
        return self.values(name, need)[rows]

    @property
    def has_runs(self) -> bool:
        return self.drawn is not None

    def require_one_run(self) -> None:
        """Called by what cannot take several runs at once."""
        if self.has_runs:
            raise Diverged

    def values(self, name: str, need: Need | None = None) -> np.ndarray:
        """Give the column of one run. One more blank ends it, for ABSENT to pick."""
        key = ("values", name, need if self.converts(name, need) else None)
        if key not in self._arrays:
            series = self.series(name, need)
            typed = series if series.dtype == pl.String else series.cast(pl.Float64)
            blank: Any = None if series.dtype == pl.String else np.nan
            self._arrays[key] = np.append(typed.to_numpy(), blank)
        return self._arrays[key]

    def codes(self, *names: str, need: Need | None = "group") -> np.ndarray:
        """Give each row the number of the first row that has the same values in these columns."""
        key = ("codes", names, need)
        if key not in self._arrays:
            keys = pl.DataFrame({str(i): self.series(name, need) for i, name in enumerate(names)})
            first = keys.with_row_index("row").select(pl.col("row").min().over(keys.columns))
            self._arrays[key] = first.to_series().to_numpy().astype(np.intp)
        return self._arrays[key]

    def keys(self, names: Sequence[str]) -> pl.Series:
        """Give each row one text for these columns, in which 7 and 7.0 are alike."""
        texts = {str(i): self.series(name).cast(pl.String) for i, name in enumerate(names)}
        parts = pl.all().str.strip_suffix(".0")
        return pl.DataFrame(texts).select(pl.concat_str(parts, separator="\0")).to_series()

    def distinct(self, name: str) -> int:
        if name not in self._counts:
            self._counts[name] = self.series(name).n_unique()
        return self._counts[name]

    def nulls(self, name: str) -> np.ndarray:
        if name not in self._nulls:
            self._nulls[name] = self.series(name).is_null().to_numpy()
        return self._nulls[name]

    def is_pooled(self, name: str) -> bool:
        """Tell whether a step made the column from several rows."""
        return name_key(name) in self.pooled

    def void(self, name: str) -> Void | None:
        return self.voids.get(self.find(name) or name) if self.voids else None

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

    def cells(self, name: str, rows: np.ndarray, need: Need | None = None) -> list[Any]:
        item = self.series(name, need).item  # mostly a few rows, and `gather` would plan a query
        return [None if row == ABSENT else item(row) for row in rows.tolist()]

    def records(self, names: Sequence[str], rows: np.ndarray) -> list[Record]:
        return records({name: self.cells(name, rows) for name in names}, len(rows))

    def group_names(self, names: Sequence[str], rows: np.ndarray) -> list[Record]:
        """Give the records that name strata or units: by their labels, where codes have any."""
        return records({name: self.cells(name, rows, "group") for name in names}, len(rows))


def records(columns: Mapping[str, Sequence[Any]], count: int) -> list[Record]:
    return [{name: values[i] for name, values in columns.items()} for i in range(count)]


def _plain(series: pl.Series) -> pl.Series:
    """Whole numbers, finite floats, truths or text. Dates become ISO text, which sorts by time."""
    if series.dtype.is_integer() or series.dtype == pl.Boolean:
        return series
    if series.dtype.is_numeric() or series.dtype == pl.Null:
        numbers = finite(series.cast(pl.Float64).to_numpy())
        return pl.Series(series.name, numbers, nan_to_null=True)
    return iso_text(series)


def measured_table(context: Context, source: RowSource) -> RowTable:
    question, experiments = context.question, context.plan.experiments
    frames, gaps, drawn = [], {}, None
    sources: list[Rows] = []
    wanted = wanted_columns(context)
    if not isinstance(question.start.experiment, str):  # each may lack another's columns
        wanted = wanted._replace(required={}, optional=[*wanted.required, *wanted.optional])
    for name in question.start.experiments:
        rows = source(name, question.start.rows or experiments[name].levels()[0], wanted)
        sources.append(rows)
        if (drawn := rows.drawn) is not None and len(question.start.experiments) > 1:
            raise Diverged
        factors = frozenset().union(*experiments[name].grid(), ["experiment"])
        start = sum(frame.height for frame in frames) + rows.frame.height
        for row, note in enumerate(rows.missing, start):
            gaps[row] = Gap(_why_missing(note), factors.union(note.factors))
        frames += [_labelled(context, f, name) for f in (rows.frame, _stand_ins(rows.missing))]
    frame = pl.concat([f for f in frames if f.width] or [pl.DataFrame()], how="diagonal_relaxed")
    is_file = all(experiments[name].rows_are_data for name in question.start.experiments)
    schema = _joint_schema(sources, frame)
    label = f"questions.{context.label}"
    table = RowTable(label, frame, gaps, is_file, drawn=drawn, schema=schema)
    if drawn is None and any(rows.may_be_private for rows in sources):
        table.people = _stated_people(context, table, sources)
    return table


def _stated_people(context: Context, table: RowTable, sources: Sequence[Rows]) -> People:
    """Tell people apart by `person`. The same id in two experiments is taken for one person."""
    keys, start, height = [], 0, table.frame.height
    for name, rows in zip(context.question.start.experiments, sources, strict=True):
        columns, count = stated_person(context.plan, name), rows.frame.height + len(rows.missing)
        if columns is None or not all(map(table.find, columns)):
            return one_for_each(height, are_shown=False)
        if columns:
            keys.append(table.keys(columns).slice(start, count))
        else:  # rows about no one
            keys.append("row " + pl.int_range(start, start + count, eager=True).cast(pl.String))
        start += count
    return named_by(pl.concat(keys))


def _joint_schema(sources: Sequence[Rows], frame: pl.DataFrame) -> Schema:
    """Describe the files' columns in the rows of several experiments, end to end."""
    if len(sources) == 1:
        return sources[0].schema

    def part(rows: Rows, name: str) -> tuple[pl.Series, ColumnSchema]:
        blank = pl.repeat(None, rows.frame.height + len(rows.missing), eager=True)
        if name not in rows.frame.columns:
            return blank, schema_of(blank)
        values = rows.frame[name].clone().extend_constant(None, len(rows.missing))
        return values, rows.schema.get(name) or schema_of(values)

    names = dict.fromkeys(name for rows in sources for name in rows.schema)
    return {
        name: end_to_end([part(rows, name) for rows in sources], frame[name], across_files=True)
        for name in names
    }


def _stand_ins(missing: Sequence[CellNote]) -> pl.DataFrame:
    # The nameless column gives a row even to a cell without factors.
    return tidy((note.factors, [{"": None}]) for note in missing)


def _labelled(context: Context, frame: pl.DataFrame, experiment: str) -> pl.DataFrame:
    if isinstance(context.question.start.experiment, str) or not frame.width:
        return frame
    if "experiment" in frame.columns:
        raise BadEntry(
            f"questions.{context.label}",
            f"{experiment} has a column 'experiment', and a list of "
            "experiments adds one of that name. Rename the column.",
        )
    return frame.with_columns(experiment=pl.lit(experiment))


def _why_missing(note: CellNote) -> Reason:
    cell = " ".join([note.experiment, *(f"{key}={value}" for key, value in note.factors.items())])
    text = f"The planned cell {cell} is missing ({note.state}: {note.reason.rstrip('.')})."
    return stated("missing_cell", text)
