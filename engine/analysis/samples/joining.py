"""The step `join`: each row gets the columns of its one match among other rows."""

from dataclasses import replace

import numpy as np
import polars as pl

from ....spec.compiled.joins import JoinedContext
from ....spec.compiled.people import stated_person
from ....spec.compiled.wanted import wanted_after
from ....spec.expressions.evaluator import Need
from ....spec.expressions.syntax import BadExpression, spelled
from ....spec.plan.samples import JoinStep
from ....spec.spelling import name_key
from ...data.tables.joining import LAST_COUNTS
from ..selection.frame import ABSENT, RowTable
from ..selection.listing import described
from ..selection.people import People
from ..selection.spellings import check_types
from ..selection.voids import joined
from .people import across_join
from .stage import Stage, require_ground


def join(context: JoinedContext, stage: Stage, table: RowTable) -> Stage:
    step, other = context.step, Stage(stage.plan, table)
    stage.table.require_one_run()
    table.require_one_run()
    ours, theirs = _keys(step, stage, other)
    partners = _partners(context, stage, ours, theirs)
    is_blank = ours.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
    is_alone = partners == ABSENT
    if is_alone.any():
        _require_same_spelling(step, ours.filter(is_alone), theirs)
        if step.unmatched not in ("drop", "keep"):
            raise _unmatched(step, stage, is_alone, is_blank)

    columns = {name: other.column_at(name, partners) for name in _added(context, stage, other)}
    both = stage.with_frame(
        stage.frame.with_columns(new.values.alias(name) for name, new in columns.items()),
        stage.table.numbers,
        {**stage.table.schema, **{name: new.schema for name, new in columns.items() if new.schema}},
        voids={
            **stage.table.voids,
            **{name: new.void for name, new in columns.items() if new.void},
        },
        people=_people(context, stage.table.people, table.people, partners),
    )
    if step.unmatched == "drop":
        require_ground(joined(map(stage.table.void, step.pairs)), is_alone)
        both = replace(both.with_rows(np.flatnonzero(~is_alone)), undecided=int(is_blank.sum()))
    pooled = table.pooled.intersection(map(name_key, columns))
    return replace(both, table=replace(both.table, pooled=pooled))


def _keys(step: JoinStep, stage: Stage, other: Stage) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the keys of both sides, in one type and under our names."""
    ours, theirs = {}, {}
    for name, its_name in step.pairs.items():
        if other.table.find(its_name) is None:
            raise BadExpression(f"{step.join} has no column '{its_name}'. Correct `by`.")
        check_types(other.table, [its_name])
        need = _matched_as(stage.table, name, other.table, its_name)
        left, right = stage.series(name, need), other.series(its_name, need)
        if not left.count() or not right.count():  # blanks have no type of their own
            left, right = left.cast(pl.String), right.cast(pl.String)
        elif (left.dtype == pl.String) != (right.dtype == pl.String):
            raise _unlike_types(step, stage.table, name, other.table)
        elif left.dtype != right.dtype:
            common = pl.Float64 if left.dtype.is_float() or right.dtype.is_float() else pl.Int128
            left, right = left.cast(common), right.cast(common)
        ours[name], theirs[name] = left, right
    return pl.DataFrame(ours), pl.DataFrame(theirs)


def _matched_as(ours: RowTable, name: str, theirs: RowTable, its_name: str) -> Need | None:
    """Match dates as instants, and labelled codes by their labels if both sides have any."""
    schemas = [ours.described(name), theirs.described(its_name)]
    if all(each.type == "date" for each in schemas):
        return "number"
    are_numbers = all(each.type == "number" for each in schemas)
    return None if are_numbers and sum(bool(each.labels) for each in schemas) == 1 else "group"


def _unlike_types(step: JoinStep, ours: RowTable, name: str, theirs: RowTable) -> BadExpression:
    its_name = step.pairs[name]
    here, there = ours.described(name), theirs.described(its_name)
    register = (there if here.type == "text" else here).registering
    remedy = f"register {register('text')} for the one that is not" if register else "`recode` one"
    return BadExpression(
        f"'{name}' is of the type {here.type}, and '{its_name}' of {step.join} of the type "
        f"{there.type}, so they cannot match. To match them as text, {remedy}. If they differ "
        "only in leading zeros, register both as `number`."
    )


def _partners(
    context: JoinedContext, stage: Stage, ours: pl.DataFrame, theirs: pl.DataFrame
) -> np.ndarray:
    """Give each row the number of its match, or ABSENT. A blank key matches nothing."""
    keys = [str(at) for at in range(ours.width)]
    left, right = (
        each.rename(dict(zip(ours.columns, keys, strict=True))) for each in (ours, theirs)
    )
    row = pl.col("row").max() if context.step.duplicates == "last" else pl.col("row").min()
    matches = right.with_row_index("row").group_by(keys).agg(row, count=pl.len())
    found = left.join(matches, keys, "left", maintain_order="left")
    repeated = (found["count"] > 1).arg_true().to_numpy()
    if len(repeated) and context.step.duplicates is None:
        raise _duplicate(context, stage, repeated, found["count"][int(repeated[0])])
    return found["row"].cast(pl.Int64).fill_null(ABSENT).to_numpy()


def _duplicate(context: JoinedContext, stage: Stage, rows: np.ndarray, count: int) -> BadExpression:
    step = context.step
    [key] = stage.table.group_names(list(step.pairs), rows[:1])
    its_key = {step.pairs[name]: value for name, value in key.items()}
    is_sample = context.question.sample is not None
    place = f"end {step.join}" if is_sample else f"join a sample of {step.join} that ends"
    return BadExpression(
        f"{step.join} has {count:,} rows with {described(its_key)}, and a join takes one. "
        f"{LAST_COUNTS} To choose otherwise, {place} with a step such as "
        f"`{{first: 1, per: [{', '.join(step.pairs.values())}]}}`, or a `summarise`."
    )


def _require_same_spelling(step: JoinStep, alone: pl.DataFrame, theirs: pl.DataFrame) -> None:
    """Refuse a key that would match but for letter case, spacing or leading zeros.

    Whatever `unmatched` says, that row must not be taken for one without a match.
    """
    text = pl.col(pl.String).str.to_lowercase().str.replace_all(r"\s", "")
    reduced = text.str.replace_all(r"(^|\D)0+(\d)", "${1}${2}")
    left, right = (each.with_columns(reduced).to_struct() for each in (alone, theirs))
    is_whole = alone.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    near = (left.is_in(right.implode()) & is_whole).arg_true()
    if not len(near):
        return
    here = alone.row(near[0], named=True)
    there = theirs.row((right == left[near[0] : near[0] + 1]).arg_true()[0], named=True)
    name = next(name for name in here if here[name] != there[name])
    raise BadExpression(
        f"'{name}' holds {here[name]!r}, and {step.join} spells it {there[name]!r}. If they are "
        f"one, give its data `rename: {{{step.pairs[name]}: {{{there[name]}: {here[name]}}}}}`. "
        f"If they are two, leave one out with `keep` before the join."
    )


def _unmatched(
    step: JoinStep, stage: Stage, is_alone: np.ndarray, is_blank: np.ndarray
) -> BadExpression:
    ways = "Give this step `unmatched: drop` to leave such rows out, or `keep` to give them blanks."
    total = stage.frame.height
    if is_blank.any():
        name = next(name for name in step.pairs if stage.series(name).has_nulls())
        return BadExpression(
            f"'{name}' is blank in {stage.series(name).null_count():,} of {total:,} rows, which "
            f"match nothing. {ways} Or leave them out first: "
            f"`keep: not undefined({spelled(name)})`."
        )
    [key] = stage.table.group_names(list(step.pairs), np.flatnonzero(is_alone)[:1])
    return BadExpression(
        f"{step.join} has no match for {is_alone.sum():,} of {total:,} rows "
        f"(first: {described(key)}). {ways}"
    )


def _added(context: JoinedContext, stage: Stage, other: Stage) -> list[str]:
    """Name the columns that the join adds. Both sides may have one, if nothing reads it later."""
    step, later = context.step, wanted_after(context)
    read = set(map(name_key, [*later.required, *later.optional]))
    keys = {other.column(name) for name in step.pairs.values()}
    ours = set(map(name_key, stage.frame.columns))
    offered = [name for name in other.frame.columns if name not in keys]
    for name in offered:
        if name_key(name) in ours and (later.every or name_key(name) in read):
            raise BadExpression(
                f"Both these rows and {step.join} have a column '{name}', so it could mean "
                "either. If they should agree, add it to `by`. Otherwise give one of them "
                "another name, with `rename` in its data."
            )
    return [name for name in offered if name_key(name) not in ours]


def _people(
    context: JoinedContext, ours: People | None, theirs: People | None, partners: np.ndarray
) -> People | None:
    stated = [stated_person(context.plan, name) for name in context.question.experiments]
    is_about_no_one = all(columns == [] for columns in stated)
    if theirs is None or (ours is not None and is_about_no_one):
        return ours
    return across_join(ours, theirs, partners)
