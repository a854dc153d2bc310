"""A column's one type: the registered one, the stored one, or else the one that fits its values."""

import polars as pl

from ....spec.errors import BadInput
from ....spec.expressions.dates import period
from ....spec.expressions.evaluator import Need
from ....spec.spelling import name_key
from ..formats.cells import FALSE_WORDS, TRUE_WORDS
from ..labels import as_planned
from ..schema import ColumnSchema, ColumnType, clashing_codes, days_of, iso_text
from .column import Column
from .dates import GLANCE, date_advice, is_dates, is_half_converted, times, with_offsets
from .numbers import all_numbers, numbers, numbers_or_truths

IDENTIFIER = r"^(0\d+|\d{16,})$"  # as a number it would lose its zeros or its last digits
NO_ANSWER = r"(?i)^(refus(ed|al)|missing|no (answer|response)|do(n.t| not) know|not applicable)$"


def registered_type(column: Column) -> ColumnType | None:
    types: dict[str, ColumnType] = {
        name_key(name): kind for name, kind in column.file.dialect.types.items()
    }
    return types.get(name_key(column.name))


class TypedColumn:
    """A file's column as its type, with the conversions that operations may ask for."""

    def __init__(self, column: Column, stored: ColumnType | None = None) -> None:
        self.column, self.registered = column, registered_type(column)
        self.fault: str | None = None
        self._conversions: dict[Need, pl.Series | None] = {}
        self.type: ColumnType
        if self.registered:
            self.type, self.values = self.registered, _as_registered(column, self.registered)
            return
        try:
            self.type, self.values = _typed(column, stored)
        except BadInput as error:
            self.type, self.values, self.fault = "text", column.text, str(error)

    def schema(self) -> ColumnSchema:
        return ColumnSchema(
            self.type,
            self._value_labels(),
            convert=self.convert,
            locate=self._locate,
            registering=self._register,
            is_registered=self.registered is not None,
            fault=self.fault,
            open_value=None if self.registered else self._open_value(),
            open_term=None if self.registered else self._open_term(),
        )

    def convert(self, need: Need) -> pl.Series | None:
        """Give the column as an operation takes it. Raises BadInput with the file and line."""
        if need not in self._conversions:
            if isinstance(need, frozenset):
                self._conversions[need] = self._labels(need)
            else:
                convert = {"number": self._numbers, "truth": self._truths, "group": self._groups}
                self._conversions[need] = convert[need]()
        return self._conversions[need]

    def _numbers(self) -> pl.Series | None:
        if self.type == "date":
            return days_of(self.values)
        if self.registered:
            return None
        if self.column.labels is not None:
            worded, key = self.column.worded(), self.column.file.key
            pairs = pl.DataFrame({"code": self.column.text, "label": worded.text}).unique()
            if pairs.filter(pl.col("code") != pl.col("label"))["code"].is_duplicated().any():
                raise BadInput(clashing_codes(self.column.name))
            worded.refuse(
                worded.text.str.contains(NO_ANSWER),
                "labels a code that the file does not declare missing. List it under "
                f"`{key}.missing`, or register {self._register('number')} to compute with it.",
            )
        return as_numbers(self.column) if self.type == "text" else None

    def _truths(self) -> pl.Series | None:
        if self.registered:
            return None
        if self.column.labels is not None and is_truths(self.column.worded()):
            return self.column.worded().truths  # the codes may be 1 for yes and 2 for no
        return _as_truths(self.column) if self.type in ("text", "date") else None

    def _groups(self) -> pl.Series | None:
        """Name groups by their labels, if each code has its own."""
        if self.registered:
            return None
        if self.column.labels is not None:
            labels, codes = self.column.worded().text, self.column.text
            is_one_to_one = labels.n_unique() == codes.n_unique() and not (labels == codes).any()
            return labels if is_one_to_one else None
        if self.type == "number" and self.column.values.dtype == pl.String:
            self._refuse_merged()
        return None

    def _labels(self, words: frozenset[str]) -> pl.Series | None:
        """Give the text that the file shows, to compare with these words or with other text."""
        column = self.column.worded()
        if self.type == "date":
            return None
        if not self.registered and any(map(_is_day, words)):
            return _as_dates(column)
        is_plain_number = self.type == "number" and self.column.labels is None
        if is_plain_number and (not words or column.values.dtype.is_numeric()):
            return None
        text = column.text if self.registered else column.without_na(words).text
        return as_planned(text, words)

    def _refuse_merged(self) -> None:
        text, read = self.column.text, self.values
        if (read.cast(pl.String) == text).all():
            return
        self.column.refuse(
            text.is_first_distinct() & ~read.is_first_distinct() & read.is_not_null(),
            "is the same number as an earlier value that is spelled differently. Register "
            f"{self._register('text')} if they differ, or else `number`.",
        )

    def _locate(self, label: str) -> str | None:
        rows = (self.column.worded().text == label).arg_true()
        return self.column.place(rows[0]) if len(rows) else None

    def _value_labels(self) -> dict[str, str]:
        if self.column.labels is None or self.registered == "text":
            return {}
        pairs = {"value": self.values, "code": self.column.text, "label": self.column.labels}
        distinct = pl.DataFrame(pairs).drop_nulls().unique("code").sort("value")
        return {code: label for _, code, label in distinct.iter_rows() if code != label}

    def _open_value(self) -> str | None:
        if self.type != "date" or not is_half_converted(self.column, self.values):
            return None
        return (
            f"{self.column.file.name} writes the days of '{self.column.name}' up to the 12th in "
            "one way, and the later ones in another. A spreadsheet does that when it takes days "
            "for months. Compare the column with its source. If it is right, register "
            f"{self._register('date')}."
        )

    def _open_term(self) -> str | None:
        name = self.column.name
        if self.type == "number" and self.column.labels is not None:
            held, quantity = "codes with labels", "number"
        elif self.type == "text" and not self.fault and _is_padded(self.column):
            held, quantity = "numbers with leading zeros or many digits", "number"
        elif self.type == "date" and not self.column.found.get("dates_are_days"):
            held, quantity = "dates", "date"
        else:
            return None
        return (
            f"'{name}' holds {held}, which a model could take for categories or for one quantity. "
            f"Register {self._register('text')} for categories, or `{quantity}` for a quantity."
        )

    def _register(self, kind: str) -> str:
        return f"`{self.column.file.key}.types: {{{self.column.name}: {kind}}}`"


def _as_registered(column: Column, kind: ColumnType) -> pl.Series:
    if kind == "text":
        return as_planned(column.worded().text, frozenset())
    if kind == "boolean" and column.labels is not None and is_truths(column.worded()):
        return column.worded().truths
    return READERS[kind](column)


def _typed(column: Column, stored: ColumnType | None) -> tuple[ColumnType, pl.Series]:
    """Read a column as the type that is stored with its pin, or else as the one that fits."""
    kind = stored or _fitting_type(column)
    if kind != "text":
        return kind, READERS[kind](column)
    text = column.present if _is_padded(column) else column.without_na(()).text
    return kind, as_planned(text, frozenset())


def _fitting_type(column: Column) -> ColumnType:
    """Find the type that most values have. Reading it then refuses the others."""
    if column.values.dtype.is_float():
        return "number"
    if _are_all_numbers(column.text):
        return "text" if column.text.str.contains(IDENTIFIER).any() else "number"
    if is_dates(with_offsets(column)):
        return "date"
    if column.text.str.contains(IDENTIFIER).any():
        return "text"
    if is_truths(column):
        return "boolean"
    if not column.text.str.contains(r"\d").any():
        return "text"
    read = numbers(column)
    strays = column.unread(read)
    are_truths = read.drop_nulls().is_in([0.0, 1.0]).all() and read.count()
    if are_truths and strays.any() and not column.unread(numbers_or_truths(column)).any():
        return "boolean"  # 1 and 0 beside yes and no
    if read.count() == 0 or strays.sum() > read.count():
        return "text"
    column.refuse(
        strays,
        f"is not a number, as most others are. List it under `{column.file.key}.missing`, or "
        f"register `{column.file.key}.types: {{{column.name}: text}}`.",
    )
    return "number"


def _are_all_numbers(text: pl.Series) -> bool:
    """True too of a column without any value."""
    return text.cast(pl.Float64, strict=False).null_count() == text.null_count()


def _is_padded(column: Column) -> bool:
    """Whether it is text only because some of its numbers are written as identifiers are."""
    return column.text.str.contains(IDENTIFIER).any() and _are_all_numbers(column.present)


def _is_day(word: str) -> bool:
    """Whether a word is a day or an instant. `2019-11` may as well be a label."""
    return (period(word) or "").count("-") == 2


def is_truths(column: Column) -> bool:
    """Whether all values are words for true and false. `F` alone, or `F` and `N`, are labels."""
    for part in (column.head(GLANCE), column):
        if part.unread(part.truths).any():
            return False
    if column.truths.count() == 0:
        return False
    words = column.present.str.to_lowercase()
    if words.is_in(TRUE_WORDS + FALSE_WORDS).all():
        return True
    initials = words.filter(words.str.len_chars() == 1)
    return column.truths.drop_nulls().n_unique() == 2 and initials.n_unique() <= 2


def as_numbers(column: Column) -> pl.Series:
    return narrowed(all_numbers(column))


def narrowed(read: pl.Series) -> pl.Series:
    """Give integers if every number is whole."""
    are_whole = read.count() and ((read == read.floor()) & (read.abs() < 2**53)).all()
    return read.cast(pl.Int64) if are_whole else read


def _as_truths(column: Column) -> pl.Series:
    read = numbers_or_truths(column)
    column.refuse(
        column.unread(read) | ~read.is_in([0.0, 1.0]),
        "is neither true nor false. "
        f"List it under `{column.file.key}.missing`, or `rename` it to true or false.",
    )
    return read.cast(pl.Boolean)


def _as_dates(column: Column) -> pl.Series:
    """Read dates as ISO 8601 text, which names strata and sorts as time does."""
    read = times(with_offsets(column))
    column.refuse(column.unread(read), f"is not a date. {date_advice(column)}")
    return iso_text(read)


READERS = {"number": as_numbers, "boolean": _as_truths, "date": _as_dates}
