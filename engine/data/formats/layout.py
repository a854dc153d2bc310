"""The separator, header line and decimal mark of a text file, from its first lines."""

import csv
import re

import polars as pl

from .cells import MARKS, with_mark
from .files import PIECE, File
from .sheet import NUMERIC, SAMPLE_ROWS, Found, header_among

SEPARATORS = [",", ";", "\t", "|"]
SAMPLE_LENGTH = 20_000  # characters; the detector's time grows with them
ALL_QUOTED = re.compile(r'"[^"]*"(?:([,;\t| ])"[^"]*")*')


def detect(file: File) -> Found:
    lines = file.text(PIECE).split("\n")
    start = (file.dialect.header or 1) - 1
    sample = lines[start : start + SAMPLE_ROWS]
    whole = [line for line in (sample[:-1] if len(sample) > 1 else sample) if line.strip()]
    separator = file.dialect.separator or separator_of(file, sample)
    rows = split(sample, separator)
    row_names = has_row_names(whole if len(whole) > 1 else sample, separator)
    if row_names:
        header = next(at for at, line in enumerate(sample) if line.strip())
    else:
        header = 0 if file.dialect.header else header_among(rows)
    cells = [cell for row in rows[header + 1 :] for cell in row]
    decimal = decimal_mark(pl.Series(cells, dtype=pl.String), separator)
    found = {"separator": separator, "header": start + header + 1, "decimal": decimal}
    return found | ({"row_names": True} if row_names else {})


def split(lines: list[str], separator: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=separator), []) for line in lines]


def records(lines: list[str], separator: str) -> list[list[str]]:
    """A value may span lines, and R escapes its quotes with a backslash."""
    return list(csv.reader((line.replace('\\"', "") for line in lines), delimiter=separator))


def separator_of(file: File, lines: list[str]) -> str:
    first, *rest = [line for line in lines if line.strip()] or [""]
    if (quoted := ALL_QUOTED.fullmatch(first)) and quoted[1]:
        return quoted[1]
    sample = "\n".join([first, *rest])[:SAMPLE_LENGTH]
    candidates = [separator for separator in SEPARATORS if separator in sample]
    if not any(separator in first for separator in candidates):
        if "," in candidates and all(re.fullmatch(r"-?\d+(,\d+)?|NA", line) for line in rest):
            return ";"  # one column, with decimal commas
        if is_spaced(file, first, rest):
            return " "
    if len(candidates) < 2:
        return (*candidates, ",")[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def is_spaced(file: File, first: str, rest: list[str]) -> bool:
    """As by `write.table`, and not one column whose values have spaces."""
    if first.startswith('"'):
        return bool(rest) and all(re.match(r'"[^"]*" \S', line) for line in rest)
    names, *rows = split([first, *rest], " ")
    widths = {len(row) - len(names) for row in rows}
    numbers = any(all(map(is_number, column)) for column in zip(*rows, strict=False))
    plain = not any(re.search("[;\t|]", line) for line in rest)
    return file.suffix != ".csv" and len(names) > 1 and widths in ({0}, {1}) and numbers and plain


def has_row_names(lines: list[str], separator: str) -> bool:
    """R leaves their column out of the header. A stray separator in every row must not pass."""
    lines = [line for line in lines if line.strip()]
    names, *rows = records(lines, separator) or [[]]
    rows = rows[:-1] if len(rows) > 2 else rows  # the sample may end inside one
    if not rows or any(len(row) != len(names) + 1 for row in rows):
        return False
    if len({row[0] for row in rows}) < len(rows) or not any(row[-1].strip() for row in rows):
        return False
    if ALL_QUOTED.fullmatch(lines[0]) and lines[1].startswith('"'):
        numbered = rows[0][0].isdigit()
        return numbered or separator == " " or (separator != "," and len(names) > 1)
    return separator != "," and len(names) > 1 and any(map(is_number, rows[0]))


def is_number(cell: str) -> bool:
    return cell == "NA" or bool(NUMERIC.fullmatch(cell))


def decimal_mark(cells: pl.Series, separator: str) -> str | None:
    """The mark that a file's values show, if they show just one."""
    point, comma = (with_mark(cells.str.strip_chars(), mark).is_not_null() for mark in MARKS)
    points, commas = (point & ~comma).any(), (comma & ~point).any()
    if points and not commas:
        return "point"
    return "comma" if commas and not points and separator != "," else None
