"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterator
from itertools import islice

import polars as pl

from ....spec.errors import BadInput
from .files import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, File
from .sheet import Found, Sheet


def load(file: File, found: Found) -> Sheet:
    text = file.text()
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
        return f"line {next(islice(objects(file, text), row, None))[0]}"

    return Sheet(file, found, cells.columns, cells.lazy(), cells.height, place)


def cells_of(file: File, text: str) -> pl.DataFrame:
    """As text, so that a stray value is found by the same rules as in any other file."""
    content = text.encode()
    names = pl.scan_ndjson(content, infer_schema_length=None).collect_schema().names()
    file.limit(len(names), MAX_COLUMNS, "columns")
    file.limit(len(names) * text.count("\n"), MAX_CELLS, "cells")
    return pl.read_ndjson(content, schema=dict.fromkeys(names, pl.String))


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
                f"{file.name}, line {number}: this is not one whole JSON object. Write one object "
                "on each line, or fetch the file again if it is cut off."
            )
        yield number, row
