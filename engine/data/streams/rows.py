"""Each row's time, label and id, and which rows the plan drops."""

import polars as pl

from ....spec.base import Scalar
from ....spec.errors import BadInput
from ....spec.plan.data import Time
from ..formats.cells import blanked
from ..tables.column import Column, composed
from ..tables.dates import date_advice, from_parts, month_numbers, times
from ..tables.headers import listed
from ..tables.numbers import numbers, numbers_or_truths
from ..tables.source import DataSet


def kept_rows(source: DataSet) -> tuple[pl.DataFrame, dict[str, int]]:
    """The rows in the files' order, and how many were dropped for each reason."""
    time, stand_in = time_of(source)
    rows = pl.DataFrame(
        {"position": source.rows, "time": time, "label": label_of(source), "id": id_of(source)}
    ).with_columns(stand_in=stand_in)
    reasons = {f"invalid_{key}": rows[key].is_null() for key in source.data.drop_invalid}
    if least := source.data.drop_midnights_shared_by:
        reasons["placeholder"] = placeholders(rows, least)
    kept, dropped = pl.repeat(True, rows.height, eager=True), {}
    for reason, applies in sorted(reasons.items()):
        if count := int((kept & applies).sum()):
            dropped[reason] = count
        kept &= ~applies
    return rows.filter(kept), source.undecided | dropped


def placeholders(rows: pl.DataFrame, least: int) -> pl.Series:
    time = pl.col("time")
    shared = (time == time.dt.truncate("1d")) & (pl.len().over(time) >= least)
    return rows.select(shared.fill_null(False)).to_series()


def require(source: DataSet, key: str, column: Column, read: pl.Series, complaint: str) -> None:
    if key not in source.data.drop_invalid:
        way_out = f"To drop and count such rows, register `drop_invalid: [{key}]`."
        column.refuse(read.is_null(), f"{complaint} {way_out}")


def time_of(source: DataSet) -> tuple[pl.Series, pl.Series | bool]:
    """The times, and where the start of the month stands in for one."""
    time = source.data.time
    time = time if isinstance(time, Time) else Time(column=time)
    if time.column is None:
        return time_from_parts(source, time), False
    if time.within_month is None:
        return dates_in(source, source.column(time.column)), False
    month = dates_in(source, source.column(time.within_month)).dt.truncate("1mo")
    column = source.column(time.column)
    read = times(column)
    if "time" not in source.data.drop_invalid or not read.count():
        column.refuse(column.unread(read), f"is not a date. {date_advice(column)}")
    inside = (read.dt.truncate("1mo") == month).fill_null(False)
    return read.zip_with(inside, month), ~inside


def dates_in(source: DataSet, column: Column) -> pl.Series:
    read = times(column)
    require(source, "time", column, read, f"is not a date. {date_advice(column)}")
    return read


def time_from_parts(source: DataSet, time: Time) -> pl.Series:
    """Each part is tried in turn, so that the message names the one at fault."""
    parts = [pl.repeat(value, len(source.rows), eager=True) for value in (2000.0, 1.0, 1.0)]
    complaints = ["is not a year of four digits.", "is not a month.", "is no day of its month."]
    for at, name in enumerate(filter(None, [time.year, time.month, time.day])):
        column = source.column(name)
        parts[at] = numbers(column).fill_null(month_numbers(column)) if at == 1 else numbers(column)
        require(source, "time", column, from_parts(*parts), complaints[at])
    return from_parts(*parts)


def label_of(source: DataSet) -> pl.Series:
    label = source.data.label
    assert label is not None
    column = source.column(label.column).without_na([label.positive, label.negative])
    column = column.worded() if isinstance(label.positive, str) else column
    classes = classes_of(column)
    positive = class_of(column, label.positive)
    seen = classes.drop_nulls().unique(maintain_order=True)
    others = seen.gather((-classes.drop_nulls().unique_counts().cast(pl.Int64)).arg_sort())
    others = others.filter(others != positive)
    if positive not in seen or others.is_empty():
        raise BadInput(
            f"{column.file.name}: column {column.name!r} must hold {label.positive!r} and one "
            f"other value, but has {listed(column.text.drop_nulls().unique().sort().to_list())}. "
            "Check `label`."
        )
    negative = others[0] if label.negative is None else class_of(column, label.negative)
    read = classes.replace_strict({positive: 1, negative: 0}, default=None, return_dtype=pl.Int8)
    two = " nor ".join(repr(name.removesuffix(".0")) for name in (positive, negative))
    require(source, "label", column, read, f"is neither {two}, and a label has two values.")
    return read


def classes_of(column: Column) -> pl.Series:
    """One spelling for `1`, `1.0` and `TRUE`, and for `Spam` and `spam`."""
    number = numbers_or_truths(column).replace(-0.0, 0.0)
    return number.cast(pl.String).fill_null(composed(column.text).str.to_lowercase())


def class_of(like: Column, value: Scalar) -> str:
    values = pl.Series([value if isinstance(value, str) else float(value)])
    return classes_of(Column(like.name, values, like.file, like.found, like.place))[0] or str(value)


def id_of(source: DataSet) -> pl.Series:
    """As ranks, which take a twentieth of the memory of a hash."""
    if source.data.id is None:
        return pl.repeat(0, len(source.rows), eager=True)
    column, pattern = source.column(source.data.id.column), source.data.id.pattern
    ids = column.text.str.to_lowercase()
    if pattern:
        try:
            ids = blanked(ids, ~ids.str.contains(f"^(?:{pattern})$"))
        except pl.exceptions.ComputeError:
            raise BadInput(
                f"`data.{source.name}.id.pattern` is no regular expression that can be used. "
                "Write it without look-around or back-references."
            ) from None
    require(source, "id", column, ids, f"is not an id{f' like {pattern}' if pattern else ''}.")
    return ids.rank("dense")
