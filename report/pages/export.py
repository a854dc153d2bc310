"""Tables as CSV and LaTeX files."""

import re
from collections.abc import Sequence

import polars as pl

from ...spec.model.base import Scalar
from ...spec.results.analysis import Record
from ..numbers import exact, one_line
from ..tables import Table, columns_of, is_numeric

# A spreadsheet runs a cell that starts with one of these, even after spaces, unless it is a number.
FORMULA = re.compile(r"[\t\r\n]|\s*(?![-+]\d+(\.\d+)?\Z)[-=+@\uff1d\uff0b\uff0d\uff20]")
TEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "*": "{*}",
}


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


def as_latex(table: Table, comment: str) -> bytes:
    columns = "".join("r" if is_numeric(cells[1:]) else "l" for cells in table.columns())
    header, *rows = (" & ".join(map(tex, row)) + r" \\" for row in [table.header, *table.rows])
    lines = [
        f"% {tex(comment)} Needs \\usepackage{{booktabs}}.",
        f"\\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def tex(text: str) -> str:
    escaped = "".join(TEX.get(char, char) for char in one_line(text))
    escaped = re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
    return re.sub(r"-(?=-)|[!?](?=`)", r"\g<0>{}", escaped)  # no ligatures
