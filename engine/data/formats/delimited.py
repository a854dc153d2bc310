"""CSV, TSV and their like."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from ....spec.errors import BadInput
from .body import under_header
from .cells import blanked
from .files import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, File
from .sheet import Found, Sheet


def load(file: File, found: Found) -> Sheet:
    *above, text = file.text().split("\n", found["header"] - 1)
    if text.endswith("\n\n"):
        text = text.rstrip("\n")
    if file.dialect.footer:
        text = text.rstrip(f"\n {found['separator']}").rsplit("\n", file.dialect.footer)[0]
    if found.get("row_names"):
        text = f'""{found["separator"]}{text}'
    if found.get("row_names") or (found["separator"] == " " and not file.dialect.separator):
        text = text.replace('\\"', '""')  # as `write.table` escapes a quote
    body = Body(file, text, found["separator"], len(above))
    names = next(body.records(), (0, []))[1]
    if not names or "\0" in "".join(names):
        raise BadInput(
            f"{file.name} has no line of column names. If it is not empty, register "
            f"`{file.key}.header` or `{file.key}.encoding`."
        )
    lines = text.count("\n")
    file.limit(len(names), MAX_COLUMNS, "columns")
    file.limit(lines - 1, MAX_ROWS, "rows")
    file.limit(lines * len(names), MAX_CELLS, "cells")
    cells = body.without_bare_na(body.cells(len(names)))
    found = {**found, "quotes_na": '"NA"' in text}
    return under_header(file, found, names, cells[1:], body.place)


@dataclass(frozen=True)
class Body:
    """The text from the header down."""

    file: File
    text: str
    separator: str
    above: int  # lines

    def cells(self, width: int) -> pl.DataFrame:
        """Polars pads a short row and names no line, so `records` judges whatever looks odd."""
        if f'{self.separator} "' not in self.text:
            with suppress(pl.exceptions.ComputeError, pl.exceptions.SchemaError):
                cells = self.split(self.text, width)
                if cells.to_series(width - 1).has_nulls() and not self.is_full(cells):
                    all(self.records())
                return cells
        return self.split(self.requoted(width), width)

    def is_full(self, cells: pl.DataFrame) -> bool:
        """Whether the text has a separator between every two cells."""
        quoted = sum(int(c.str.count_matches(self.separator, literal=True).sum()) for c in cells)
        return self.text.count(self.separator) - quoted == cells.height * (cells.width - 1)

    def without_bare_na(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Where a column's text is quoted, or an "NA" in it is, one without quotes is R's."""
        if '"' not in self.text or not any((column == "NA").any() for column in cells):
            return cells
        field = rf'(?m)(^|\x{ord(self.separator):02x})"(?:[^"]|"")*"'
        masked = pl.Series([self.text]).str.replace_all(field, '${1}"')[0]
        shapes = self.split(masked, cells.width, quote_char=None, truncate_ragged_lines=True)
        return (
            pl.DataFrame(map(without_na, cells, shapes)) if shapes.height == cells.height else cells
        )

    def split(self, text: str, width: int, **options: Any) -> pl.DataFrame:
        """Behind a line of its own, or polars would unpack a text that starts with `x^`."""
        schema = {str(position): pl.String for position in range(width)}
        return pl.read_csv(
            f"\n{text}".encode(),
            skip_lines=1,
            has_header=False,
            separator=self.separator,
            schema=schema,
            **options,
        )

    def requoted(self, width: int) -> str:
        """Typed files hold quotes that polars refuses: `5" nail`, or a space before one."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter=self.separator, lineterminator="\n")
        writer.writerows(fields[:width] for _, fields in self.records())
        return out.getvalue()

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record with its first line."""
        lines = (match[0] for match in re.finditer(".*\n|.+", self.text))
        spaced = self.separator != " "
        reader = csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=spaced)
        line, width = self.above + 1, 0
        try:
            for fields in reader:
                width = width or len(fields)
                if len(fields) != width and "".join(fields).strip():
                    raise self.ragged(line, len(fields), width)
                yield line, fields
                line = self.above + reader.line_num + 1
        except csv.Error:
            raise BadInput(
                f"{self.file.name}, line {line}: a quoted value does not end with its field. "
                'The file may be cut off; a quote inside quotes is written "".'
            ) from None

    def ragged(self, line: int, count: int, width: int) -> BadInput:
        key = self.file.key
        return BadInput(
            f"{self.file.name}, line {line}: {count} fields, where the header on line "
            f"{self.above + 1} has {width}. Fetch the file again if it is cut off. "
            f"If {self.separator!r} does not separate the fields, or that line is no data, "
            f"register `{key}.separator`, `{key}.header` or `{key}.footer`."
        )

    def place(self, row: int) -> str:
        return f"line {next(islice(self.records(), row + 1, None))[0]}"


def without_na(cells: pl.Series, shapes: pl.Series) -> pl.Series:
    """`shapes` are the cells from the header down, with a quote in place of each quoted one."""
    tells_apart = shapes.is_in(['"', "NA"]).all() or ((cells == "NA") & (shapes == '"')).any()
    return blanked(cells, shapes == "NA") if tells_apart else cells
