"""A column's values, with all that it takes to read them and to say where a bad one stands."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from ....spec.errors import BadInput
from ..formats.cells import blanked
from ..formats.files import File
from ..formats.sheet import NATIVE, Found, codes_and_labels, is_strict
from ..labels import composed


@dataclass(frozen=True)
class Column:
    name: str  # as the plan spells it
    values: pl.Series
    file: File
    found: Found
    place: Callable[[int], str]  # the file and line of a value
    labels: pl.Series | None = None  # of SPSS and Stata, whose `values` are codes

    def worded(self) -> "Column":
        """With its labels for values, if it has any."""
        if self.labels is None:
            return self
        return replace(self, values=blanked(self.labels, self.text.is_null()), labels=None)

    @property
    def native(self) -> pl.Series:
        """Where a cell of text is a number in its file."""
        return self.values.cast(pl.String).str.starts_with(NATIVE).fill_null(False)

    def without_na(self, words: Collection[object]) -> "Column":
        """Among words, R's unquoted NA is missing. Among codes such as DE it is Namibia."""
        plain = self.found["format"] in ("delimited", "workbook") and not self.found.get(
            "quotes_na"
        )
        if not (plain and is_strict(self.found)) or "NA" in words or not (self.text == "NA").any():
            return self
        others = self.text.filter(self.text != "NA").unique()
        if 2 * others.str.contains(r"^[A-Z]{2,4}$").sum() > len(others):
            return self
        return replace(self, values=blanked(self.values, self.text == "NA"))

    @cached_property
    def text(self) -> pl.Series:
        """Stripped; null where missing."""
        if self.values.dtype.is_nested() or self.values.dtype in (pl.Binary, pl.Duration):
            raise BadInput(
                f"{self.file.name}: column {self.name!r} holds {self.values.dtype}. "
                "Only numbers, text and dates can be used."
            )
        text = self.values.cast(pl.String)
        if text.str.contains(r"\s").any():  # each step makes a copy
            text = text.str.strip_chars().str.replace_all("\u00a0", " ", literal=True)
        missing = text.is_in([*self.found["missing"], *self.codes])
        if self.codes:  # a column of decimals writes the code -999 as -999.0
            missing |= text.str.replace(r"[.,]0+$", "").is_in(self.codes)
        return blanked(text, missing)

    @property
    def codes(self) -> list[str]:
        return [str(code) for code in self.file.dialect.missing]

    @cached_property
    def present(self) -> pl.Series:
        """The text, also without the words that mean missing among numbers or dates."""
        return blanked(self.text, self.text.str.to_lowercase().is_in(self.found["no_value"]))

    @cached_property
    def truths(self) -> pl.Series:
        """Null where a value is no word for true or false."""
        words = dict.fromkeys(self.found["true"], True) | dict.fromkeys(self.found["false"], False)
        lowered = self.text.str.to_lowercase()
        return lowered.replace_strict(words, default=None, return_dtype=pl.Boolean)

    def unread(self, read: pl.Series) -> pl.Series:
        """Where there is a value, but a reading found none."""
        failed = read.is_null() & self.text.is_not_null()
        return failed & self.present.is_not_null() if failed.any() else failed

    def head(self, count: int) -> "Column":
        """The first values that are there, to rule a type out cheaply."""
        return replace(self, values=self.text.drop_nulls().head(count), labels=None)

    def refuse(self, bad: pl.Series, complaint: str) -> None:
        """Raise for the first bad value, if there is one."""
        rows = bad.arg_true()
        if len(rows):
            value = self.values[rows[0]]
            shown = (
                "an empty value" if value in (None, "") else repr(str(value).lstrip(NATIVE)[:60])
            )
            others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
            raise BadInput(
                f"{self.place(rows[0])}, column {self.name!r}: {shown}{others} {complaint}"
            )


def column_of(
    name: str, values: pl.Series, file: File, found: Found, place: Callable[[int], str]
) -> Column:
    codes, labels = codes_and_labels(values)
    if labels is not None:
        codes = blanked(codes, labels.is_in([str(code) for code in file.dialect.missing]))
    return Column(name, codes, file, found, place, labels)


def respelled(text: pl.Series) -> pl.Series:
    """For matching: a column of decimals writes the label or id 1 as 1.0."""
    if text.str.ends_with(".0").any():
        text = text.str.replace(r"^(-?\d+)\.0$", "${1}")
    return composed(text)
