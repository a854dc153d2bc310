"""What each step does to the rows."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ....spec.expressions.evaluator import Need
from ....spec.expressions.syntax import BadExpression
from ....spec.plan.samples import (
    AddStep,
    FirstStep,
    KeepStep,
    RecodeStep,
    SizeStep,
    SpreadStep,
    StackStep,
    SummariseStep,
)
from ....spec.spelling import name_key, nearest
from ...arrays import numbers, undefined
from ...data.schema import end_to_end
from ...lockstep import Diverged
from ..selection.frame import ABSENT
from ..selection.listing import described
from ..selection.voids import Void, joined, void_at
from .people import holders_of, merged, side_by_side, with_holders
from .stage import NewColumn, Stage, StepScope, as_series, require_ground

BLANK_LABELS = ("null", "~")  # YAML's words for nothing. A key is always read as text.

MAX_ROWS, MAX_CELLS = 50_000_000, 200_000_000  # of what a `stack` or `spread` makes
MAX_SPREAD = 10_000  # new columns


def keep(step: KeepStep, stage: Stage) -> Stage:
    scope, condition = StepScope(stage), step.condition
    truth = numbers(scope.operand(condition, "truth").value)
    if truth.ndim > 1:  # each simulated run keeps other rows
        raise Diverged
    is_kept = abs(truth) > 0
    require_ground(scope.void(condition), ~is_kept)
    return replace(stage.with_rows(np.flatnonzero(is_kept)), undecided=int(undefined(truth).sum()))


def first(step: FirstStep, stage: Stage) -> Stage:
    return stage.with_rows(first_rows(step, stage))


def first_rows(step: FirstStep, stage: Stage) -> np.ndarray:
    """Choose the rows that stay, in the order that they have."""
    stage.require_whole(step.by, "place in the order")
    stage.require_whole(step.per, "group")
    keys = {str(i): stage.series(name) for i, name in enumerate(step.by)}
    rows = pl.DataFrame(keys | {"group": stage.groups(step.per)[1]}).with_row_index("row")
    ordered = rows.sort([*keys, "row"])
    chosen = ordered.filter(pl.col("row").cum_count().over("group") <= step.first)
    kept = chosen["row"].sort().to_numpy()
    left_out = np.ones(stage.frame.height, bool)
    left_out[kept] = False
    require_ground(joined(map(stage.table.void, [*step.by, *step.per])), left_out)
    return kept


def size(step: SizeStep, stage: Stage) -> Stage:
    places = places_of(step, stage)
    rows = np.flatnonzero(places < step.size)
    if step.order:  # then the order of an export changes no draw of a bootstrap
        rows = rows[np.argsort(places[rows], kind="stable")]
    return stage.with_rows(rows)


def places_of(step: SizeStep, stage: Stage) -> np.ndarray:
    """Give each row the place of its person, from 0. That goes by the person's earliest row."""
    stage.require_whole(step.order, "place in the order")
    stage.require_whole(step.person, "person")
    height = stage.frame.height
    people = stage.groups(step.person)[1] if step.person else np.arange(height)
    # Ties go by the id, since two exports may list the same people in another order.
    names = [*step.order, *step.person] if step.order else []
    keys = {str(at): stage.series(name) for at, name in enumerate(names)}
    rows = pl.DataFrame(keys | {"person": people}).with_row_index("row")
    queue = rows.sort([*keys, "row"])["person"].unique(maintain_order=True).to_numpy()
    return np.argsort(queue)[people]


def recode(step: RecodeStep, stage: Stage) -> Stage:
    """Columns of one type go end to end, since a survey may have a thousand."""
    new, height = list(step.values.values()), stage.frame.height
    is_text = any(isinstance(value, str) for value in new)
    targets = pl.Series(new) if is_text else as_series(np.array(new, float))
    need = _recoded_as(step)
    given, by_type, recoded = {}, defaultdict(list), {}
    for name in step.recode:
        given[name] = stage.series(name, need)
        by_type[given[name].dtype].append(name)
    for names in by_type.values():
        column = pl.concat([given[name] for name in names], rechunk=True)
        values = targets.gather(_places(names, column, list(step.values)))
        recoded |= {
            stage.column(n): values.slice(at * height, height) for at, n in enumerate(names)
        }
    frame = stage.frame.with_columns(each.alias(name) for name, each in recoded.items())
    schema = {name: each for name, each in stage.table.schema.items() if name not in recoded}
    return stage.with_frame(
        frame, stage.table.numbers, schema, stage.table.drawn, stage.table.voids
    )


def _recoded_as(step: RecodeStep) -> Need | None:
    """Take a column as it is where `values` lists numbers, so that `1` also recodes `1.0`."""
    labels = [label for label in step.values if label not in BLANK_LABELS]
    try:
        for label in labels:
            float(label)
    except ValueError:
        return frozenset(labels)
    return None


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
    for place, label in enumerate(listed):
        if label in BLANK_LABELS:
            return places.fill_null(place)
    return places


def add(step: AddStep, stage: Stage) -> Stage:
    for name, tree in step.new_columns().items():
        old = stage.table.find(name)
        target = name if old is None or old in step.add else old
        scope = StepScope(stage)
        stage = stage.with_column(target, scope.new_column(tree))
        stage = with_holders(stage, target, holders_of(scope, tree))
    return stage


def summarise(step: SummariseStep, stage: Stage) -> Stage:
    stage.require_whole(step.by, "group")
    scope, (firsts, _) = StepScope(stage, step.by), stage.groups(step.by)
    keys = {stage.column(name): stage.series(name).gather(firsts) for name in step.by}
    frame = pl.DataFrame(keys or None, height=len(firsts))
    schema, voids = stage.schema_at(firsts, keys), stage.voids_at(firsts, keys)
    groups = stage.with_frame(frame, None, schema, None, voids, merged(stage, step.by))
    for name, tree in step.new_columns().items():
        values, void, runs, schema = scope.new_column(tree)
        runs = None if runs is None else runs.take(firsts, -1)
        if void is not None:
            void = Void(stage.in_any_of_group(void.rows, step.by), void.cause)
        new = NewColumn(values.gather(firsts), void, runs, schema and schema.at(firsts))
        groups = groups.with_column(name, new)
        if (holders := holders_of(scope, tree)) is not None:
            groups = with_holders(groups, name, holders[firsts])
    return groups


def stack(step: StackStep, stage: Stage) -> Stage:
    """Each row becomes several that follow one another, blanks included."""
    stage.table.require_one_run()
    columns = [stage.series(name) for name in step.stack]
    _require_room(stage.frame.height * len(columns), stage.frame.width - len(columns) + 2)
    values = _one_column(stage, columns)
    schema = end_to_end([(each, stage.table.described(each.name)) for each in columns], values)
    height = stage.frame.height
    rows, which = np.divmod(np.arange(height * len(columns)), len(columns))
    others = stage.frame.drop(each.name for each in columns)
    rest = pl.DataFrame({each.name: each.gather(rows) for each in others} or None, height=len(rows))
    numbers = stage.table.numbers
    numbers = None if numbers is None else numbers[rows]
    names = set(rest.columns)
    kept, voids = stage.schema_at(rows, names), stage.voids_at(rows, names)
    long = stage.with_frame(rest, numbers, kept, None, voids, stage.people_at(rows))
    for name in filter(long.table.find, step.into):
        raise BadExpression(f"There is a column '{name}' already. Name another under `into`.")
    void = _stacked_void(stage, columns, rows, which)
    long = long.with_column(step.into[0], NewColumn(pl.Series(step.stack).gather(which)))
    order = which * height + rows
    return long.with_column(
        step.into[1], NewColumn(values.gather(order), void, None, schema.at(order))
    )


def _require_room(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise BadExpression(
            f"It would make {rows:,} rows of {columns:,} columns. The limits are {MAX_ROWS:,} "
            f"rows and {MAX_CELLS:,} cells. Each `stack` multiplies the rows, so stack each set "
            "of columns in a sample of its own."
        )


def _stacked_void(
    stage: Stage, columns: list[pl.Series], rows: np.ndarray, which: np.ndarray
) -> Void | None:
    """Pass void values on. Each new row is one of the old `rows` in the column numbered `which`."""
    found = []
    for number, column in enumerate(columns):
        void = stage.table.void(column.name)
        if void is not None:
            found.append(void_at(void.rows[rows] & (which == number), void.cause))
    return joined(found)


def _one_column(stage: Stage, columns: list[pl.Series]) -> pl.Series:
    """Put columns end to end. Beside text, a file's other columns give the text that it shows."""
    filled = [each for each in columns if each.count()]
    if not any(each.dtype == pl.String for each in filled):
        values = as_series(pl.concat([each.cast(pl.Float64) for each in columns]).to_numpy())
        are_truths = bool(filled) and all(each.dtype == pl.Boolean for each in filled)
        return values.cast(pl.Boolean) if are_truths else values
    text = next(each.name for each in filled if each.dtype == pl.String)
    for each in filled:
        if each.dtype != pl.String and each.name not in stage.table.schema:
            raise BadExpression(f"'{text}' is text and '{each.name}' is not. Recode it first.")
    return pl.concat([stage.series(each.name, frozenset()).cast(pl.String) for each in columns])


def spread(step: SpreadStep, stage: Stage) -> Stage:
    """Make a row of each group and a column of each label. Where no row has both, it is blank."""
    stage.table.require_one_run()
    stage.require_whole(step.by, "group")
    stage.require_whole([step.across], "column")
    (firsts, groups), (samples, labels) = stage.groups(step.by), stage.groups([step.across])
    _require_width(step, len(firsts), len(samples) * len(step.columns))
    _require_single_values(step, stage)
    places = np.full((len(samples), len(firsts)), ABSENT)
    places[labels, groups] = np.arange(stage.frame.height)

    keys = {stage.column(name): stage.series(name).gather(firsts) for name in step.by}
    schema, voids = stage.schema_at(firsts, keys), stage.voids_at(firsts, keys)
    words = stage.series(step.across, "group").gather(samples).cast(pl.String)
    if stage.table.dtype(step.across, "group").is_float():
        words = words.str.strip_suffix(".0")
    sources = [stage.column(name) for name in step.columns]
    taken, parts, pooled = set(map(name_key, keys)), [], set()
    for written, source in zip(step.columns, sources, strict=True):
        for word, rows in zip(words, places, strict=True):
            name = step.name_for(written, word)
            if name_key(name) in taken:
                raise BadExpression(
                    f"The label {word[:60]!r} of '{step.across}' would give a second column "
                    f"'{name[:60]}', letter case and punctuation aside. `recode` it first."
                )
            taken.add(name_key(name))
            new = stage.column_at(source, rows)
            parts.append(new.values.alias(name))
            schema |= {name: new.schema} if new.schema else {}
            voids |= {name: new.void} if new.void else {}
            if stage.table.is_pooled(source):
                pooled.add(name_key(name))
    frame = pl.DataFrame([*(each.alias(name) for name, each in keys.items()), *parts])
    people = side_by_side(stage, sources, groups, len(firsts))
    wide = stage.with_frame(frame, None, schema, None, voids, people)
    return replace(wide, table=replace(wide.table, pooled=frozenset(pooled)))


def _require_width(step: SpreadStep, rows: int, columns: int) -> None:
    if columns > MAX_SPREAD or rows * columns > MAX_CELLS:
        raise BadExpression(
            f"It would make {columns:,} columns of {rows:,} rows. The limits are {MAX_SPREAD:,} "
            f"columns and {MAX_CELLS:,} cells. Check that `across: {step.across}` names the "
            "conditions, and `keep` only those that you need."
        )


def _require_single_values(step: SpreadStep, stage: Stage) -> None:
    names = [*step.by, step.across]
    codes = stage.table.codes(*map(stage.column, names))
    repeated = np.flatnonzero(codes != np.arange(len(codes)))
    if len(repeated):
        [key] = stage.table.group_names(names, repeated[:1])
        columns, value = ", ".join(names), step.columns[0]
        raise BadExpression(
            f"Several rows have {described(key)}, and there is room for one value. Before this "
            f"step put `{{summarise: {{{value}: mean({value})}}, by: [{columns}]}}`, or "
            f"`{{first: 1, per: [{columns}]}}`."
        )


ACTIONS: dict[str, Callable[[Any, Stage], Stage]] = {
    action.__name__: action for action in (keep, first, size, recode, add, summarise, stack, spread)
}
