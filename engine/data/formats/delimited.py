"""CSV, TSV and their like."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import polars as pl

from ....spec.errors import BadInput
from ..tables.numbers import decimal_mark
from .files import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, PIECE, File
from .sheet import SAMPLE_ROWS, Found, Sheet, header_among, under_header

SEPARATORS = [",", ";", "\t", "|"]
SAMPLE_LENGTH = 20_000  # characters; the detector's time grows with them

csv.field_size_limit(MAX_BYTES)


def detect(file: File) -> Found:
    lines = file.text(PIECE).split("\n")
    start = (file.dialect.header or 1) - 1
    sample = lines[start : start + SAMPLE_ROWS]
    separator = file.dialect.separator or separator_of(sample)
    rows = [next(csv.reader([line], delimiter=separator), []) for line in sample]
    header = 0 if file.dialect.header else header_among(rows)
    cells = [cell for row in rows[header + 1 :] for cell in row]
    decimal = decimal_mark(pl.Series(cells, dtype=pl.String), separator)
    return {"separator": separator, "header": start + header + 1, "decimal": decimal}


def separator_of(lines: list[str]) -> str:
    sample = "\n".join(line for line in lines if line.strip())[:SAMPLE_LENGTH]
    candidates = [separator for separator in SEPARATORS if separator in sample]
    if len(candidates) < 2:
        return (*candidates, ",")[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def load(file: File, found: Found) -> Sheet:
    *above, text = file.text().split("\n", found["header"] - 1)
    if text.endswith("\n\n"):
        text = text.rstrip("\n")
    if file.dialect.footer:
        text = text.rstrip(f"\n {found['separator']}").rsplit("\n", file.dialect.footer)[0]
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
    return under_header(file, found, names, body.cells(len(names))[1:], body.place)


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

    def split(self, text: str, width: int) -> pl.DataFrame:
        schema = {str(position): pl.String for position in range(width)}
        return pl.read_csv(text.encode(), has_header=False, separator=self.separator, schema=schema)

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
            f"{self.above + 1} has {width}. Mend the line, or fetch the file again if it is cut "
            f"off. If {self.separator!r} does not separate the fields, or that line is no data, "
            f"register `{key}.separator`, `{key}.header` or `{key}.footer`."
        )

    def place(self, row: int) -> str:
        return f"line {next(islice(self.records(), row + 1, None))[0]}"
