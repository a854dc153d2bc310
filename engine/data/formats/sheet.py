"""One file's cells, as yet untyped if the file is text, and how its header is found."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_high
from typing import Any

import polars as pl

from ....spec.errors import BadInput
from .files import File

Found = Mapping[str, Any]  # a file's dialect, as it is stored with the pin

SAMPLE_ROWS = 200
NUMERIC = re.compile(r"[-+]?[\d.,]+")
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    file: File
    found: Found
    names: Sequence[str]  # as the file spells them; they may repeat
    frame: pl.LazyFrame
    height: int
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    matrices: Mapping[str, int] = field(default_factory=dict)  # of an `.npz`: name -> columns

    def read(self, positions: Sequence[int], start: int, length: int) -> list[pl.Series]:
        with self.file.reading():
            return self.frame.select(pl.nth(positions)).slice(start, length).collect().get_columns()


def header_among(rows: Sequence[Sequence[str]]) -> int:
    """Of the rows down to the first that is as full as the data, the one with the most names."""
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


def under_header(
    file: File, found: Found, names: Sequence[str], cells: pl.DataFrame, place: Callable[[int], str]
) -> Sheet:
    """The table of the text cells below a header, without empty rows."""
    kept = filled_rows(cells)
    if cells.width == 1 and len(kept):  # there an empty row is how a missing value looks
        kept = pl.int_range(kept[0], kept[-1] + 1, eager=True)
    cells = cells if len(kept) == cells.height else cells[kept]
    table = Sheet(file, found, names, cells.lazy(), cells.height, lambda row: place(kept[row]))
    if cells.height > 1 and file.dialect.footer is None:
        refuse_summary(table, cells)
    return table


def filled_rows(cells: pl.DataFrame) -> pl.Series:
    empty = pl.int_range(cells.height, eager=True)
    for column in cells:
        if len(empty):
            empty = empty.filter(column.gather(empty).str.strip_chars().fill_null("") == "")
    return pl.repeat(True, cells.height, eager=True).scatter(empty, False).arg_true()


def refuse_summary(table: Sheet, cells: pl.DataFrame) -> None:
    """A row of totals would count as one more observation, with nothing to show for it."""
    first = next((column for column in cells if (column[-1] or "").strip()), None)
    if (
        first is not None
        and SUMMARY.fullmatch(first[-1].strip())
        and (first == first[-1]).sum() == 1
    ):
        raise BadInput(
            f"{table.file.name}, {table.place(table.height - 1)}: {first[-1]!r} looks like a "
            f"summary of the rows above. Register `{table.file.key}.footer: 1` to leave it out, "
            "or 0 to keep it."
        )
