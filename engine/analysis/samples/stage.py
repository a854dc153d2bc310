"""The rows between two steps, and the steps' expressions on them."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from ....spec.checks.samples import no_column
from ....spec.expressions.evaluator import EXACT, Need, Rounded, plain
from ....spec.expressions.names import constants_of
from ....spec.expressions.steps import groups_of, values_in
from ....spec.expressions.syntax import (
    BadExpression,
    Name,
    function_of,
    is_condition,
    name_of,
    operands,
    spelled,
)
from ....spec.methods.statistics import STATISTICS
from ....spec.model.plan import Plan
from ...arrays import Arrays, finite, is_text, numbers, undefined
from ...data.schema import ColumnSchema, Schema
from ...methods.base import implementation
from ...methods.summaries import per_group
from ...rounding import settled
from ..selection.frame import RowTable

T = TypeVar("T")


class NewColumn(NamedTuple):
    values: pl.Series
    void: str | None = None  # why it has blanks, if that comes of a summary
    runs: np.ndarray | None = None  # its values, if simulated runs differ
    schema: ColumnSchema | None = None  # that of the column which it copies


@dataclass(frozen=True)
class Stage:
    plan: Plan
    table: RowTable
    # Columns in which a summary left blanks, with the cause. One blank answer voids a whole
    # group's mean, and that must not cost the group its rows.
    voids: Mapping[str, str] = field(default_factory=dict)
    undecided: int = 0  # the rows that the last step left out for a blank

    @property
    def frame(self) -> pl.DataFrame:
        return self.table.frame

    def column(self, name: str) -> str:
        if (found := self.table.find(name)) is None:
            raise BadExpression(no_column(name, self.frame.columns))
        return found

    def series(self, name: str, need: Need | None = None) -> pl.Series:
        return self.table.series(self.column(name), need)

    def with_frame(
        self,
        frame: pl.DataFrame,
        numbers: np.ndarray | None,
        schema: Schema,
        drawn: Mapping | None = None,
    ) -> "Stage":
        old = self.table
        drawn = (drawn or {}) if old.has_runs else None
        table = RowTable(
            old.label, frame, is_file=old.is_file, numbers=numbers, drawn=drawn, schema=schema
        )
        return replace(self, table=table)

    def schema_at(self, rows: np.ndarray, names: Collection[str]) -> Schema:
        """Pass the schema of these columns on to some of the rows."""
        return {name: each.at(rows) for name, each in self.table.schema.items() if name in names}

    def with_rows(self, rows: np.ndarray) -> "Stage":
        numbers = None if self.table.numbers is None else self.table.numbers[rows]
        frame = self.frame[rows] if self.frame.width else pl.DataFrame(height=len(rows))
        drawn = {name: values.take(rows, -1) for name, values in (self.table.drawn or {}).items()}
        return self.with_frame(frame, numbers, self.schema_at(rows, self.table.schema), drawn)

    def with_column(self, name: str, new: "NewColumn") -> "Stage":
        """Add a column under exactly this name, or replace the one that has it."""
        voids = _with_entry(self.voids, name, new.void)
        schema = _with_entry(self.table.schema, name, new.schema)
        drawn = _with_entry(self.table.drawn or {}, name, new.runs)
        frame = self.frame.with_columns(new.values.alias(name))
        return replace(self.with_frame(frame, self.table.numbers, schema, drawn), voids=voids)

    def require_whole(self, names: Sequence[str], purpose: str) -> None:
        for name in names:
            if blanks := self.series(name).null_count():
                raise BadExpression(
                    f"'{name}' is blank in {blanks:,} of {self.frame.height:,} rows, so they have "
                    f"no {purpose}. Leave them out first: `keep: not undefined({spelled(name)})`."
                )

    def groups(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each group's first row, and each row's group."""
        codes = np.zeros(self.frame.height, np.intp)
        codes = self.table.codes(*map(self.column, names)) if names else codes
        is_first = codes == np.arange(len(codes))
        return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[codes]


def _with_entry(entries: Mapping[str, T], name: str, entry: T | None) -> dict[str, T]:
    others = {key: value for key, value in entries.items() if key != name}
    return others if entry is None else others | {name: entry}


class StepScope(Arrays):
    """Every value is one per row: a summary is spread over the rows of its group."""

    def __init__(self, stage: Stage, by: Sequence[str] = ()) -> None:
        self.stage, self.by = stage, by
        self.constants = constants_of(stage.plan)
        self.voids: list[tuple[np.ndarray, str]] = []  # rows that a summary left blank, and why

    def lookup(self, name: Name) -> Any:
        if name in self.constants:
            return plain(self.constants[name])
        return self._column(self.stage.column(name[0]), None)

    def convert(self, name: Name, need: Need) -> Any:
        if name in self.constants:
            return None
        column = self.stage.column(name[0])
        return self._column(column, need) if self.stage.table.converts(column, need) else None

    def _column(self, column: str, need: Need | None) -> np.ndarray:
        if column in self.stage.voids:
            self.voids.append((self.stage.table.nulls(column), self.stage.voids[column]))
        return self.stage.table.column(column, need)

    def statistic(self, node: ast.expr) -> Rounded:
        entry, names = STATISTICS[str(function_of(node))], groups_of(node) or self.by
        need = "number" if entry.numeric else None
        parts = [self.operand(child, need) for child in operands(node)]
        is_settled = entry.numeric and not entry.monotone
        first, *rest = (settled(part) if is_settled else part.value for part in parts)
        value, noise = self._spread(node, names, first, *rest), 0.0
        if entry.monotone and np.any(parts[0].noise):
            noise = np.fmax(
                abs(self._spread(node, names, first + parts[0].noise, *rest) - value), 0
            )
        for name in names:  # two blanks are not one group
            value = np.where(self.stage.table.nulls(self.stage.column(name)), np.nan, value)
        if (blank := undefined(value)).any():
            self.voids.append((blank, self._why_blank(node, names)))
        result = self.with_noise(value, noise)
        return result._replace(value=self.cleaned(result))

    def _spread(self, node: ast.expr, names: Sequence[str], *arguments: Any) -> np.ndarray:
        entry = STATISTICS[str(function_of(node))]
        function, (firsts, labels) = implementation(entry), self.stage.groups(names)
        values = [numbers(each) if entry.numeric else each for each in arguments]
        shape = np.broadcast_shapes(labels.shape, *map(np.shape, values))
        flat = [np.broadcast_to(x, shape).ravel() if np.ndim(x) else x for x in values]

        def of_rows(rows: np.ndarray) -> np.ndarray:
            return function(*(each[rows] if np.ndim(each) else each for each in flat))

        with np.errstate(all="ignore"):
            found = per_group(of_rows, np.arange(prod(shape)).reshape(shape), labels, len(firsts))
        return finite(found).take(labels, -1)

    def _why_blank(self, node: ast.expr, names: Sequence[str]) -> str:
        read = [*values_in(self.stage.plan, node), *names]
        for name in (name for name in read if self.stage.series(name).null_count()):
            return (
                f"{ast.unparse(node)} is undefined, since '{name}' has blanks. "
                f"Leave those rows out first: `keep: not undefined({name})`."
            )
        return (
            f"{ast.unparse(node)} is undefined for a group that is too small or does not vary. "
            f"Say what becomes of it: `undefined({ast.unparse(node)}) or ...` keeps it."
        )

    def void_at(self, rows: np.ndarray) -> str | None:
        return next((why for blank, why in self.voids if (blank & rows).any()), None)

    def new_column(self, node: ast.expr) -> NewColumn:
        self.voids, height = [], self.stage.frame.height
        table, copied = self.stage.table, self._copied(node)
        if copied and copied in table.schema:
            schema = replace(table.schema[copied], role=None)
            return NewColumn(table.series(copied), self.stage.voids.get(copied), schema=schema)
        value, noise = self.rounded(node)
        if is_text(value):
            return NewColumn(pl.Series(np.broadcast_to(value, height).tolist(), dtype=pl.String))
        value = np.broadcast_to(value, (*np.shape(value)[:-1], height))
        value = settled(Rounded(_shortened(value, noise), noise))
        is_truth = is_condition(node) or (bool(copied) and table.dtype(copied) == pl.Boolean)
        series = as_series(np.atleast_2d(value)[0], is_truth=is_truth)
        return NewColumn(series, self.void_at(undefined(value)), value if value.ndim > 1 else None)

    def _copied(self, node: ast.expr) -> str:
        """Name the column that an expression merely copies, if it does."""
        names = values_in(self.stage.plan, node) if name_of(node) else []
        return self.stage.column(names[0]) if names else ""


def _shortened(value: np.ndarray, noise: Any) -> np.ndarray:
    """A column keeps no noise, so 1000.3 - 1000.2 must be stored as 0.1."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(-np.ceil(np.log10(noise)) - 3, 0, 22)
        short = np.round(value * scale) / scale
        return np.where(abs(short - value) <= noise, short, value)


def as_series(values: np.ndarray, *, is_truth: bool = False) -> pl.Series:
    """Whole numbers as such, since they may name strata and levels."""
    series = pl.Series(values + 0.0, nan_to_null=True)
    known = values[~np.isnan(values)]
    is_whole = len(known) and ((known == np.floor(known)) & (abs(known) < EXACT)).all()
    return series.cast(pl.Boolean if is_truth else pl.Int64 if is_whole else pl.Float64)
