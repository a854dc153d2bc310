"""Tables as CSV and LaTeX files."""

import csv
import io
import re
from collections.abc import Sequence

from ..spec.analysis import Record
from ..spec.base import Scalar
from .numbers import exact

# A spreadsheet runs a cell that starts with one of these, even after spaces, unless it is a number.
FORMULA = re.compile(r"[\t\r\n]|\s*(?![-+]\d+(\.\d+)?\Z)[-=+@\uff1d\uff0b\uff0d\uff20]")


def as_csv(records: Sequence[Record]) -> bytes:
    """Numbers keep every digit."""
    header = columns_of(records)
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(csv_cell, header))
    writer.writerows([csv_cell(record.get(name)) for name in header] for record in records)
    return out.getvalue().encode(errors="backslashreplace")


def csv_cell(value: Scalar | None) -> str:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else exact(value)


def columns_of(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))
