"""A column's type: the registered one, or else the one that fits every value and its use."""

from dataclasses import dataclass, field

import polars as pl

from ....spec.expressions.dates import period
from ..formats.sheet import folded
from .column import FALSE_WORDS, TRUE_WORDS, Column
from .dates import date_advice, times
from .numbers import all_numbers, numbers, numbers_or_truths
from .words import as_planned, refuse_near_misses

GLANCE = 1_000  # values
IDENTIFIER = r"^(0\d+|\d{16,})$"  # as a number it would lose its zeros or its last digits
DATE = r"(?i)^(\w+,? )?(\d{1,4}[-/. ](\d\d?|[a-z]{3,9})\.?|[a-z]{3,9}\.? \d\d?\w*)[-/., ]+\d{2,4}\b"
NO_ANSWER = r"(?i)^(refus(ed|al)|missing|no (answer|response)|do(n.t| not) know|not applicable)$"
ISO_DATE = r"\d{4}-\d\d-\d\d(T[\d:.]+)?"


@dataclass
class Usage:
    """What the plan does with a column."""

    computed: bool = False  # it must be numbers
    truth: bool = False  # it stands as a condition, or is compared with true or false
    key: bool = False  # it tells units, strata or clusters apart
    words: set[str] = field(default_factory=set)  # the text that it is compared with
    verbatim: bool = False  # labels that nearly collide are meant

    @property
    def dated(self) -> bool:
        """It is compared with a day or an instant. `2019-11` may as well be a label."""
        return any((period(word) or "").count("-") == 2 for word in self.words)


def registered_type(column: Column) -> str | None:
    types = {folded(name): kind for name, kind in column.file.dialect.types.items()}
    return types.get(folded(column.name))


def typed(column: Column, usage: Usage) -> pl.Series:
    kind = registered_type(column)
    if usage.dated and kind in (None, "date"):
        return as_times(column.worded())
    if kind == "text":
        return as_planned(column.worded().text, usage.words)
    if kind:
        return READERS[kind](column)
    column = as_used(column, usage).without_na(usage.words)
    values = inferred(column, usage)
    if values.dtype == pl.String and usage.truth and not usage.words:
        return as_truths(column)
    if values.dtype == pl.String:
        values = as_planned(values, usage.words)
        refuse_near_misses(column, values, set() if usage.verbatim else usage.words)
    elif usage.key and values.dtype.is_numeric() and column.values.dtype == pl.String:
        refuse_merged(column, values)
    return values


def as_used(column: Column, usage: Usage) -> Column:
    """Of a column with codes and labels, the side that the plan means."""
    if column.labels is None:
        return column
    worded = column.worded()
    if usage.words or (usage.truth and is_truths(worded)):
        return worded
    if usage.computed and not usage.key:
        worded.refuse(
            worded.text.str.contains(NO_ANSWER),
            "labels a code that the file does not declare missing. List it under "
            f"`{column.file.key}.missing`, or register `{column.file.key}.types: "
            f"{{{column.name}: number}}` to compute with it.",
        )
    all_labelled = not (worded.text == column.text).any()
    distinct = worded.text.n_unique() == column.text.n_unique()
    return worded if usage.key and not usage.computed and all_labelled and distinct else column


def inferred(column: Column, usage: Usage) -> pl.Series:
    if column.values.dtype.is_integer() and not usage.computed and is_identifiers(column):
        return column.text
    if column.values.dtype.is_numeric() or (usage.computed and not usage.words):
        return as_numbers(column)
    if is_dates(column):
        return as_dates(column)
    if usage.words or is_identifiers(column):
        return column.text
    if is_truths(column):
        return column.truths
    return numbers_or_text(column) if column.text.str.contains(r"\d").any() else column.text


def numbers_or_text(column: Column) -> pl.Series:
    """Whichever most values are."""
    read = numbers(column)
    strays = column.unread(read)
    if read.count() == 0 or strays.sum() > read.count():
        return column.text
    column.refuse(
        strays,
        f"is text among numbers. List it under `{column.file.key}.missing`, or register "
        f"`{column.file.key}.types: {{{column.name}: text}}`.",
    )
    return narrowed(read)


def is_identifiers(column: Column) -> bool:
    return column.text.str.contains(IDENTIFIER).any()


def is_dates(column: Column) -> bool:
    if not column.text.drop_nulls().head(GLANCE).str.contains(f"{DATE}|^{ISO_DATE}").any():
        return False
    present = column.head(GLANCE).present.drop_nulls()
    shaped = present.str.contains(DATE) & present.str.contains(r"\d{4}|/|-[A-Za-z]")
    if 2 * (shaped | present.str.contains(f"^{ISO_DATE}")).sum() <= len(present):
        return False
    return 2 * times(column).count() > column.present.count()


def is_truths(column: Column) -> bool:
    """Not a column of `F` alone, or of `F` and `N`."""
    for part in (column.head(GLANCE), column):
        if part.unread(part.truths).any():
            return False
    if column.truths.count() == 0:
        return False
    spelled_out = column.present.str.to_lowercase().is_in(TRUE_WORDS + FALSE_WORDS).all()
    initials = column.present.str.to_lowercase().filter(column.present.str.len_chars() == 1)
    return spelled_out or (column.truths.drop_nulls().n_unique() == 2 and initials.n_unique() <= 2)


def as_numbers(column: Column) -> pl.Series:
    return narrowed(all_numbers(column))


def narrowed(read: pl.Series) -> pl.Series:
    whole = read.count() and ((read == read.floor()) & (read.abs() < 2**53)).all()
    return read.cast(pl.Int64) if whole else read


def as_truths(column: Column) -> pl.Series:
    read = numbers_or_truths(column)
    column.refuse(
        column.unread(read) | ~read.is_in([0.0, 1.0]),
        "is neither true nor false. "
        f"List it under `{column.file.key}.missing`, or `rename` it to true or false.",
    )
    return read.cast(pl.Boolean)


def as_times(column: Column) -> pl.Series:
    read = times(column)
    column.refuse(column.unread(read), f"is not a date. {date_advice(column)}")
    return read.dt.date() if (read == read.dt.truncate("1d")).all() else read


def as_dates(column: Column) -> pl.Series:
    """As ISO 8601 text, which names strata and sorts as time does."""
    read = as_times(column)
    return read.dt.to_string("%Y-%m-%d" if read.dtype == pl.Date else "%Y-%m-%dT%H:%M:%S%.f")


def refuse_merged(column: Column, read: pl.Series) -> None:
    if (read.cast(pl.String) == column.text).all():
        return
    column.refuse(
        column.text.is_first_distinct() & ~read.is_first_distinct() & read.is_not_null(),
        "is the same number as an earlier value that is spelled differently. Register "
        f"`{column.file.key}.types: {{{column.name}: text}}` if they differ, or else `number`.",
    )


READERS = {
    "number": as_numbers,
    "boolean": as_truths,
    "date": as_dates,
}
