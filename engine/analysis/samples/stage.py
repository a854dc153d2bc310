"""The rows between two steps, and the steps' expressions on them."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from ....spec.checks.samples import no_column
from ....spec.compiled.names import constants_of, is_worded
from ....spec.compiled.steps import groups_of, values_in
from ....spec.expressions.evaluator import EXACT, Need, Rounded, plain
from ....spec.expressions.syntax import (
    BadExpression,
    Name,
    function_of,
    is_condition,
    name_of,
    operands,
    spelled,
    where_of,
)
from ....spec.methods.statistics import STATISTICS
from ....spec.plan.plan import Plan
from ...arrays import Arrays, finite, is_text, numbers, undefined
from ...data.schema import ColumnSchema, Schema, dates_of, schema_of
from ...lockstep import Diverged
from ...methods.base import implementation
from ...methods.summaries import per_group, per_group_where
from ...rounding import settled
from ..arguments import of_some
from ..selection.frame import ABSENT, RowTable
from ..selection.people import People
from ..selection.voids import Void, VoidGround, cause_of, joined, objection, only, traced, void_at

T = TypeVar("T")


class NewColumn(NamedTuple):
    values: pl.Series
    void: Void | None = None
    runs: np.ndarray | None = None  # its values, if simulated runs differ
    schema: ColumnSchema | None = None  # that of the column which it copies


@dataclass(frozen=True)
class Stage:
    plan: Plan
    table: RowTable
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
        voids: Mapping[str, Void] | None = None,
        people: People | None = None,
    ) -> "Stage":
        old = self.table
        drawn = (drawn or {}) if old.has_runs else None
        table = RowTable(
            old.label,
            frame,
            is_file=old.is_file,
            numbers=numbers,
            drawn=drawn,
            schema=schema,
            voids=voids or {},
            people=people or old.people,
        )
        return replace(self, table=table)

    def schema_at(self, rows: np.ndarray, names: Collection[str]) -> dict[str, ColumnSchema]:
        """Pass the schema of these columns on to some of the rows."""
        return {name: each.at(rows) for name, each in self.table.schema.items() if name in names}

    def voids_at(self, rows: np.ndarray, names: Collection[str]) -> dict[str, Void]:
        return {name: each.at(rows) for name, each in self.table.voids.items() if name in names}

    def with_rows(self, rows: np.ndarray) -> "Stage":
        numbers = None if self.table.numbers is None else self.table.numbers[rows]
        frame = self.frame[rows] if self.frame.width else pl.DataFrame(height=len(rows))
        drawn = {name: values.take(rows, -1) for name, values in (self.table.drawn or {}).items()}
        schema = self.schema_at(rows, self.table.schema)
        voids = self.voids_at(rows, self.table.voids)
        return self.with_frame(frame, numbers, schema, drawn, voids, self.people_at(rows))

    def column_at(self, column: str, rows: np.ndarray) -> NewColumn:
        """Take a column's values at some rows, with all that is known of them. ABSENT is blank."""
        is_there = rows != ABSENT
        places = pl.Series(rows).set(pl.Series(~is_there), None)
        schema, void = self.table.schema.get(column), self.table.void(column)
        return NewColumn(
            self.frame[column].gather(places),
            void and void_at(np.append(void.rows, False)[rows], void.cause),
            schema=schema and replace(schema.at(places), role=None),
        )

    def people_at(self, rows: np.ndarray) -> People | None:
        return self.table.people and self.table.people.at(rows)

    def with_column(self, name: str, new: "NewColumn") -> "Stage":
        """Add a column under exactly this name, or replace the one that has it."""
        voids = _with_entry(self.table.voids, name, new.void)
        schema = _with_entry(self.table.schema, name, new.schema)
        drawn = _with_entry(self.table.drawn or {}, name, new.runs)
        frame = self.frame.with_columns(new.values.alias(name))
        return self.with_frame(frame, self.table.numbers, schema, drawn, voids)

    def require_whole(self, names: Sequence[str], purpose: str) -> None:
        for name in names:
            column = self.column(name)
            void = self.table.void(column)
            if void is not None:
                require_ground(void, self.table.nulls(column))
            if blanks := self.series(name).null_count():
                raise BadExpression(
                    f"'{name}' is blank in {blanks:,} of {self.frame.height:,} rows, so they have "
                    f"no {purpose}. Leave them out first: `keep: not undefined({spelled(name)})`."
                )

    def in_any_of_group(self, marked: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Tell for each group whether one of its rows is marked."""
        firsts, labels = self.groups(names)
        return np.bincount(labels[marked], minlength=len(firsts)) > 0

    def groups(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each group's first row, and each row's group."""
        codes = np.zeros(self.frame.height, np.intp)
        codes = self.table.codes(*map(self.column, names)) if names else codes
        is_first = codes == np.arange(len(codes))
        return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[codes]


def require_ground(void: Void | None, left_out: np.ndarray) -> None:
    why = objection(void, left_out)
    if why:
        raise VoidGround((), why)  # the step is named by whoever applies it


def _with_entry(entries: Mapping[str, T], name: str, entry: T | None) -> dict[str, T]:
    others = {key: value for key, value in entries.items() if key != name}
    return others if entry is None else others | {name: entry}


class StepScope(Arrays):
    """Every value is one per row: a summary is spread over the rows of its group."""

    def __init__(self, stage: Stage, by: Sequence[str] = ()) -> None:
        self.stage, self.by = stage, by
        self.constants = constants_of(stage.plan)
        self.summaries: dict[ast.expr, Rounded] = {}

    def lookup(self, name: Name) -> Any:
        if name in self.constants:
            return plain(self.constants[name])
        return self.stage.table.column(self.stage.column(name[0]))

    def convert(self, name: Name, need: Need) -> Any:
        if name in self.constants:
            return None
        column = self.stage.column(name[0])
        table = self.stage.table
        return table.column(column, need) if table.converts(column, need) else None

    def rounded(self, node: ast.expr) -> Rounded:
        if isinstance(node, ast.IfExp) and self._gives_text(node):
            return Rounded(self._text(node), 0.0)
        return super().rounded(node)

    def _gives_text(self, node: ast.expr) -> bool:
        """Tell whether a branch is a text of the plan, or all are columns of words."""
        if is_worded(self.stage.plan, node):
            return True
        if isinstance(node, ast.IfExp):
            return self._gives_text(node.body) and self._gives_text(node.orelse)
        copied = self._copied(node)
        schema = self.stage.table.described(copied)
        if not copied or schema.type != "text" or schema.open_term:
            return False
        return schema.registering is not None or schema.convert("number") is None

    def _text(self, node: ast.expr) -> np.ndarray:
        if not isinstance(node, ast.IfExp):
            value = self.operand(node, frozenset()).value
            if undefined(value).all():
                return np.full(np.shape(value), None)
            if not is_text(value):
                raise BadExpression(
                    f"One branch is text, and `{ast.unparse(node)}` is not. `recode` it first."
                )
            return np.asarray(value, object)
        truth = abs(numbers(self.operand(node.test, "truth").value))
        if truth.ndim > 1:  # each simulated run has other labels
            raise Diverged
        otherwise = np.where(truth == 0, self._text(node.orelse), np.array(None))
        return np.where(truth > 0, self._text(node.body), otherwise)

    def statistic(self, node: ast.expr) -> Rounded:
        if node not in self.summaries:
            self.summaries[node] = self._summary(node)
        return self.summaries[node]

    def _summary(self, node: ast.expr) -> Rounded:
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
        skipped = self._skipped_as_void(node)
        if skipped is not None:
            is_spoilt = self.stage.in_any_of_group(skipped.rows, names)
            value = np.where(is_spoilt[self.stage.groups(names)[1]], np.nan, value)
        result = self.with_noise(value, noise)
        return result._replace(value=self.cleaned(result))

    def _spread(self, node: ast.expr, names: Sequence[str], *arguments: Any) -> np.ndarray:
        entry = STATISTICS[str(function_of(node))]
        function, (firsts, labels) = implementation(entry), self.stage.groups(names)
        values = [numbers(each) if entry.numeric else each for each in arguments]
        chosen = self._chosen(node)
        shape = np.broadcast_shapes(labels.shape, *map(np.shape, values))
        if chosen is not None:
            shape = np.broadcast_shapes(shape, chosen.shape)
        flat = [np.broadcast_to(x, shape).ravel() if np.ndim(x) else x for x in values]

        def of_rows(rows: np.ndarray) -> np.ndarray:
            found = function(*(each[rows] if np.ndim(each) else each for each in flat))
            return of_some(entry, rows, found)

        places = np.arange(prod(shape)).reshape(shape)
        with np.errstate(all="ignore"):
            if chosen is None:
                found = per_group(of_rows, places, labels, len(firsts))
            else:
                found = per_group_where(of_rows, places, labels, len(firsts), chosen)
        return finite(found).take(labels, -1)

    def _chosen(self, summary: ast.expr) -> np.ndarray | None:
        """Mark the rows that meet a summary's `where=`, if it has one."""
        condition = where_of(summary)
        if condition is None:
            return None
        return abs(numbers(self.operand(condition, "truth").value)) > 0

    def _skipped_as_void(self, summary: ast.expr) -> Void | None:
        """Find the rows that `where=` would skip for a void value. Their group gets no summary."""
        condition, chosen = where_of(summary), self._chosen(summary)
        if condition is None or chosen is None:
            return None
        return only(self.void(condition), ~chosen)

    def void(self, node: ast.expr) -> Void | None:
        return traced(self, node, self._void_source)

    def _void_source(self, node: ast.expr) -> Void | None:
        if name_of(node):
            copied = self._copied(node)
            return self.stage.table.void(copied) if copied else None
        inherited = joined(self.void(operand) for operand in operands(node))
        blank = undefined(self.statistic(node).value)
        if not blank.any():
            return inherited
        earlier = self._skipped_as_void(node) or only(inherited, blank)
        cause = earlier.cause if earlier else cause_of(node, self._blank_column(node, blank))
        return joined([void_at(blank, cause), inherited])

    def _blank_column(self, summary: ast.expr, blank: np.ndarray) -> str | None:
        """Name a column that has a blank among the rows of an undefined summary."""
        chosen = self._chosen(summary)
        read = blank if chosen is None else blank & chosen
        names = [name for each in operands(summary) for name in values_in(self.stage.plan, each)]
        for name in [*names, *groups_of(summary)]:
            if (undefined(self.stage.table.column(self.stage.column(name))) & read).any():
                return name
        return None

    def new_column(self, node: ast.expr) -> NewColumn:
        height = self.stage.frame.height
        table, copied = self.stage.table, self._copied(node)
        if copied and copied in table.schema:
            schema = replace(table.schema[copied], role=None)
            return NewColumn(table.series(copied), table.void(copied), schema=schema)
        value, noise = self.rounded(node)
        if is_text(value):
            text = pl.Series(np.broadcast_to(value, height).tolist(), dtype=pl.String)
            return NewColumn(text, self.void(node))
        value = np.broadcast_to(value, (*np.shape(value)[:-1], height))
        if self._is_date(node) and value.ndim == 1:
            dates = dates_of(value)
            return NewColumn(dates, self.void(node), schema=replace(schema_of(dates), type="date"))
        value = settled(Rounded(_shortened(value, noise), noise))
        is_truth = is_condition(node) or (bool(copied) and table.dtype(copied) == pl.Boolean)
        series = as_series(np.atleast_2d(value)[0], is_truth=is_truth)
        return NewColumn(series, self.void(node), value if value.ndim > 1 else None)

    def _is_date(self, node: ast.expr) -> bool:
        """Whether an expression picks one of some dates, or moves one by a number of days."""
        if name_of(node):
            copied = self._copied(node)
            return bool(copied) and self.stage.table.described(copied).type == "date"
        are_dates = [self._is_date(child) for child in operands(node)]
        match node:
            case ast.BinOp(op=ast.Add()):
                return are_dates.count(True) == 1
            case ast.BinOp(op=ast.Sub()):
                return are_dates == [True, False]
            case ast.IfExp():
                return all(are_dates[1:])
        return function_of(node) in ("min", "max", "mean", "median", "mode") and all(are_dates)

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
