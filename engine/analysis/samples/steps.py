"""What each step does to the rows."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ....spec.expressions.syntax import BadExpression, parse
from ....spec.model.samples import (
    AddStep,
    FirstStep,
    KeepStep,
    RecodeStep,
    StackStep,
    SummariseStep,
)
from ....spec.spelling import nearest
from ...arrays import numbers, undefined
from ...lockstep import Diverged
from .stage import Stage, StepScope, as_series


def keep(step: KeepStep, stage: Stage) -> Stage:
    scope = StepScope(stage)
    truth = numbers(scope.evaluate(parse(step.keep)))
    if truth.ndim > 1:  # each simulated run keeps other rows
        raise Diverged
    undecided = undefined(truth)
    if why := scope.void_at(undecided):
        raise BadExpression(f"It cannot be told for {undecided.sum():,} rows: {why}")
    return replace(stage.with_rows(np.flatnonzero(abs(truth) > 0)), undecided=int(undecided.sum()))


def first(step: FirstStep, stage: Stage) -> Stage:
    """The rows that stay keep their order."""
    stage.require_whole(step.by, "place in the order")
    stage.require_whole(step.per, "group")
    keys = {str(i): stage.series(name) for i, name in enumerate(step.by)}
    rows = pl.DataFrame(keys | {"group": stage.groups(step.per)[1]}).with_row_index("row")
    ordered = rows.sort([*keys, "row"])
    chosen = ordered.filter(pl.col("row").cum_count().over("group") <= step.first)
    return stage.with_rows(chosen["row"].sort().to_numpy())


def recode(step: RecodeStep, stage: Stage) -> Stage:
    """Columns of one type go end to end, since a survey may have a thousand."""
    new, height = list(step.values.values()), stage.frame.height
    is_text = any(isinstance(value, str) for value in new)
    targets = pl.Series(new) if is_text else as_series(np.array(new, float))
    by_type, recoded = defaultdict(list), {}
    for name in step.recode:
        by_type[stage.series(name).dtype].append(name)
    for names in by_type.values():
        column = pl.concat([stage.series(name) for name in names], rechunk=True)
        values = targets.gather(_places(names, column, list(step.values)))
        recoded |= {
            stage.column(n): values.slice(at * height, height) for at, n in enumerate(names)
        }
    frame = stage.frame.with_columns(each.alias(name) for name, each in recoded.items())
    return stage.with_frame(frame, stage.table.numbers, stage.table.drawn)


def _places(names: list[str], column: pl.Series, listed: list[str]) -> pl.Series:
    """Where each row's label stands in the list."""
    labels = pl.Series(listed)
    is_worded = column.dtype == pl.Boolean and not {*listed} & {"0", "1"}
    if column.dtype != pl.String and not is_worded:
        column, labels = column.cast(pl.Float64), labels.cast(pl.Float64, strict=False)
    else:
        column = column.cast(pl.String)
    place = {label: index for index, label in enumerate(labels) if label is not None}
    if len(place) < labels.count():
        raise BadExpression(f"'{names[0]}' holds numbers, and `values` lists one of them twice.")
    places = column.replace_strict(place, default=None, return_dtype=pl.UInt32)
    if places.null_count() > column.null_count():
        at = (places.is_null() & column.is_not_null()).arg_true()[0]
        name, stray = names[at * len(names) // len(column)], column[at]
        label = stray if column.dtype == pl.String else f"{stray:.15g}"
        raise BadExpression(
            f"'{name}' holds {label[:60]!r}, which is not under `values`.{nearest(label, listed)} "
            "List every label; null makes one blank."
        )
    return places


def add(step: AddStep, stage: Stage) -> Stage:
    for name, text in step.add.items():
        stage = stage.with_column(name, *StepScope(stage).new_column(parse(text)))
    return stage


def summarise(step: SummariseStep, stage: Stage) -> Stage:
    stage.require_whole(step.by, "group")
    scope, (firsts, _) = StepScope(stage, step.by), stage.groups(step.by)
    keys = {stage.column(name): stage.series(name).gather(firsts) for name in step.by}
    groups = stage.with_frame(pl.DataFrame(keys or None, height=len(firsts)), None)
    for name, text in step.summarise.items():
        values, void, runs = scope.new_column(parse(text))
        runs = None if runs is None else runs.take(firsts, -1)
        groups = groups.with_column(name, values.gather(firsts), void, runs)
    return groups


def stack(step: StackStep, stage: Stage) -> Stage:
    """Each row becomes several that follow one another, blanks included."""
    stage.table.require_one_run()
    columns = [stage.series(name) for name in step.stack]
    kinds = {each.dtype == pl.String: each.name for each in columns if each.count()}
    if len(kinds) > 1:
        raise BadExpression(
            f"'{kinds[True]}' is text and '{kinds[False]}' is not. Recode it first."
        )
    values = pl.concat([each.cast(pl.String if True in kinds else pl.Float64) for each in columns])
    values = values if True in kinds else as_series(values.to_numpy())
    if all(each.dtype == pl.Boolean for each in columns):
        values = values.cast(pl.Boolean)
    height = stage.frame.height
    rows, which = np.divmod(np.arange(height * len(columns)), len(columns))
    others = stage.frame.drop(each.name for each in columns)
    rest = pl.DataFrame({each.name: each.gather(rows) for each in others} or None, height=len(rows))
    numbers = stage.table.numbers
    long = stage.with_frame(rest, None if numbers is None else numbers[rows])
    for name in filter(long.table.find, step.into):
        raise BadExpression(f"There is a column '{name}' already. Name another under `into`.")
    void = next((stage.voids[each.name] for each in columns if each.name in stage.voids), None)
    long = long.with_column(step.into[0], pl.Series(step.stack).gather(which))
    return long.with_column(step.into[1], values.gather(which * height + rows), void)


ACTIONS: dict[str, Callable[[Any, Stage], Stage]] = {
    action.__name__: action for action in (keep, first, recode, add, summarise, stack)
}
