"""One file's cells, as yet untyped if the file is text, and how its header is found."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_high
from typing import Any

import polars as pl

from ....spec.spelling import name_key
from .files import File

Found = Mapping[str, Any]  # a file's dialect, as it is stored with the pin

SAMPLE_ROWS = 200
NUMERIC = re.compile(r"[-+]?[\d.,]+")
NATIVE = "\u2000"  # a space that nobody types, and that is stripped like any other
LABELLED = ["value code", "value label"]


@dataclass(frozen=True)
class Sheet:
    file: File
    found: Found
    names: Sequence[str]  # as the file spells them; they may repeat
    frame: pl.LazyFrame
    height: int
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    matrices: Mapping[str, int] = field(default_factory=dict)  # of an `.npz`: name -> columns
    aliases: Sequence[tuple[str, int]] = ()  # further names, each with its position

    def read(self, positions: Sequence[int], start: int, length: int) -> list[pl.Series]:
        with self.file.reading():
            return self.frame.select(pl.nth(positions)).slice(start, length).collect().get_columns()


def header_among(rows: Sequence[Sequence[str]]) -> int:
    """Of the rows down to the first that is as full as the data, the one with the most names."""
    for at, row in enumerate(rows[:5]):  # SurveyMonkey's second row may have more names
        if [name_key(cell) for cell in row[:2]] == ["respondentid", "collectorid"]:
            return at
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    counts = [count for count in filled if count]
    if not counts:
        return 0
    usual = median_high(counts[len(counts) // 2 :])
    first_full = next(at for at, count in enumerate(filled) if count >= usual)
    return max(range(first_full + 1), key=lambda at: names_in(rows[at]))


def names_in(row: Sequence[str]) -> int:
    cells = [cell.strip() for cell in row]
    unnamed_index = len(cells) > 1 and not cells[0] and bool(cells[1])
    return unnamed_index + sum(bool(cell) and not NUMERIC.fullmatch(cell) for cell in cells)


def is_strict(found: Found) -> bool:
    """A file that was pinned without this is not stopped by a doubt that was raised later."""
    return found.get("strict", False)


def as_native(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Mark the cells that are numbers in their file, so that no decimal mark is applied to them."""
    return (NATIVE + text).zip_with(numbers.fill_null(False), text) if numbers.any() else text


def with_labels(codes: pl.Series, labels: pl.Series) -> pl.Series:
    """Both as one series, which is cut, joined and filtered like any other."""
    return pl.DataFrame(dict(zip(LABELLED, (codes, labels), strict=True))).to_struct(codes.name)


def codes_and_labels(values: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    if values.dtype == pl.Struct and values.struct.fields == LABELLED:
        return values.struct[0], values.struct[1]
    return values, None
