"""Numbers, with either decimal mark and with their thousands grouped."""

import polars as pl

from ..formats.cells import MARKS, blanked, with_mark
from ..formats.sheet import is_strict
from .column import Column

LIKE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"


def numbers(column: Column) -> pl.Series:
    """Floats, null where a value is missing or no number."""
    if not column.values.dtype.is_numeric():
        return from_text(column).fill_nan(None)
    read = column.values.cast(pl.Float64).fill_nan(None)
    return blanked(read, column.text.is_null()) if column.codes else read


def from_text(column: Column) -> pl.Series:
    text = column.text
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count() and not groups_with_points(column):
        refuse_like_thousands(column, plain)
        return plain
    if column.found["format"] == "delimited":
        read = best_reading(column, blanked(text, native := column.native))[1]
        return plain.zip_with(native, read)
    # The other formats have numbers of their own. They reach us with a point, which proves nothing.
    mark, read = best_reading(column, blanked(text, plain.is_not_null()))
    if column.file.dialect.decimal:
        return with_mark(blanked(text, column.native), mark).fill_null(plain)
    column.refuse(
        with_mark(text, mark) != plain,
        f"stands among decimal commas, so its point may group thousands. {decimal_advice(column)}",
    )
    refuse_like_thousands(column, plain)
    return read.fill_null(plain)


def refuse_like_thousands(column: Column, plain: pl.Series) -> None:
    """The text 1.200, where nothing shows a decimal point: in a sheet, or among hundreds."""
    if column.file.dialect.decimal or column.found.get("decimal") or not is_strict(column.found):
        return
    pointed = column.text.str.contains(".", literal=True) & plain.is_not_null() & ~column.native
    if not pointed.any() or not column.text.filter(pointed).str.contains(LIKE_THOUSANDS).all():
        return
    others, own = plain.filter(~pointed).drop_nulls().abs(), plain.filter(pointed).abs()
    out_of_scale = 2 * (others >= 100).sum() > len(others) and (own < 100).all()
    if out_of_scale or column.found["format"] == "workbook":
        column.refuse(pointed, f"is text whose point may group thousands. {decimal_advice(column)}")


def decimal_advice(column: Column) -> str:
    return f"Register `{column.file.key}.decimal: point` or `comma`."


def best_reading(column: Column, text: pl.Series) -> tuple[str, pl.Series]:
    """With the registered mark, or the one that fits more values, or the one of the file."""
    if registered := column.file.dialect.decimal:
        return registered, with_mark(text, registered)
    usual = column.found.get("decimal")
    readings = {mark: with_mark(text, mark) for mark in MARKS}
    point, comma = readings.values()
    if usual is None and point.null_count() == comma.null_count():
        column.refuse(
            (point != comma) & (text.str.contains(",") | groups_with_points(column)),
            f"depends on which mark is the decimal one. {decimal_advice(column)}",
        )
    return min(readings.items(), key=lambda item: (item[1].null_count(), item[0] != usual))


def groups_with_points(column: Column) -> bool:
    """Whether `1.234` may be above a thousand here, as where spreadsheets write semicolons."""
    decimal = column.file.dialect.decimal or column.found.get("decimal")
    return decimal == "comma" if decimal else column.found.get("separator") == ";"


def numbers_or_truths(column: Column) -> pl.Series:
    return numbers(column).fill_null(column.truths.cast(pl.Float64))


def all_numbers(column: Column) -> pl.Series:
    """True and false count as 1 and 0, but not as strays among other numbers."""
    read = numbers(column)
    if column.values.dtype.is_numeric() or not column.unread(read).any():
        return read
    if read.drop_nulls().is_in([0.0, 1.0]).all():
        read = numbers_or_truths(column)
    column.refuse(
        column.unread(read),
        f"is not a number. List it under `{column.file.key}.missing` if it means that there is "
        "none.",
    )
    return read
