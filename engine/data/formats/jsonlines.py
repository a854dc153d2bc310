"""JSON: one object on each line, or lists of objects."""

import json
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from ....spec.errors import BadInput
from .files import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, File
from .sheet import NATIVE, Found, Sheet

# A number such as 1.234 behind a key, and not inside a string.
LIKE_THOUSANDS = r'([^\\:,{ ]":) ?(-?[1-9][0-9]{0,2}\.[0-9]{2}[1-9])0*([ \n]*[,}])'
SPACE = re.compile(r"\s*")


def load(file: File, found: Found) -> Sheet:
    text = file.text()
    if is_list := bool(re.match(r"\s*\[", text)):
        text = "\n".join(map(json.dumps, listed_objects(file, text)))
    if not text or text.isspace():
        return Sheet(file, found, [], pl.LazyFrame(), 0)
    file.limit(text.count("\n"), MAX_ROWS, "rows")
    try:
        cells = cells_of(file, text)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        # Polars names no line, and refuses the NaN that Python writes.
        with file.reading():
            cells = cells_of(file, "\n".join(json.dumps(row) for _, row in objects(file, text)))

    def place(row: int) -> str:
        if is_list:
            return f"object {row + 1}"
        return f"line {next(islice(objects(file, text), row, None))[0]}"

    return Sheet(file, found, cells.columns, cells.lazy(), cells.height, place)


def cells_of(file: File, text: str) -> pl.DataFrame:
    """As text, so that a stray value is found by the same rules as in any other file."""
    marked = pl.Series([text]).str.replace_all(LIKE_THOUSANDS, '${1}"' + NATIVE + '${2}"${3}')
    content = marked.cast(pl.Binary)[0]
    names = pl.scan_ndjson(content, infer_schema_length=None).collect_schema().names()
    file.limit(len(names), MAX_COLUMNS, "columns")
    file.limit(len(names) * text.count("\n"), MAX_CELLS, "cells")
    return pl.read_ndjson(content, schema=dict.fromkeys(names, pl.String))


def listed_objects(file: File, text: str) -> Iterator[dict]:
    """One list, or one for each participant."""
    decoder, at, text = json.JSONDecoder(parse_constant=str), 0, text.rstrip()
    while at < len(text):
        start = next(SPACE.finditer(text, at)).end()
        try:
            rows, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            rows, start = None, getattr(error, "pos", start)
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            line = text.count("\n", 0, start) + 1
            raise BadInput(
                f"{file.name}, line {line}: this is no whole JSON list of objects. Fetch the file "
                "again if it is cut off."
            )
        yield from rows


def objects(file: File, text: str) -> Iterator[tuple[int, dict]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_constant=str)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise BadInput(
                f"{file.name}, line {number}: this is not one whole JSON object. A table is a list "
                "of objects, or one on each line. Fetch the file again if it is cut off."
            )
        yield number, row
