"""Tables as CSV files."""

import re
from collections.abc import Sequence

import polars as pl

from ...spec.base import Scalar
from ...spec.results.analysis import Record
from ..numbers import exact
from ..tables import columns_of

# A spreadsheet runs a cell that starts with one of these, even after spaces, unless it is a number.
FORMULA = re.compile(r"[\t\r\n]|\s*(?![-+]\d+(\.\d+)?\Z)[-=+@\uff1d\uff0b\uff0d\uff20]")


def as_csv(records: Sequence[Record]) -> bytes:
    """Numbers keep every digit."""
    columns = {
        csv_cell(name): [csv_cell(record.get(name)) or None for record in records]
        for name in columns_of(records)
    }
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).write_csv().encode()


def frame_as_csv(frame: pl.DataFrame) -> str:
    return pl.DataFrame({csv_cell(column.name): as_text(column) for column in frame}).write_csv()


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return column
    text = column.cast(pl.String)
    return text.replace({each: csv_cell(each) for each in text.drop_nulls().unique()})


def csv_cell(value: Scalar | None) -> str:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else exact(value)
