"""A table that a program writes, read as any other table is."""

from pathlib import Path

import polars as pl

from ....spec.errors import BadInput
from ....spec.kinds.command import CommandExperiment
from ...data.formats.files import File
from ...data.formats.readers import open_table
from ...data.tables.column import Column
from ...data.tables.headers import Headers, listed
from ...data.tables.joining import whole_column
from ...data.tables.typed import as_numbers, is_truths, narrowed
from .output import not_as_registered


def table_rows(folder: Path, file: str, experiment: CommandExperiment) -> list[dict]:
    names = experiment.labels + experiment.measures
    try:
        table = open_table(File(folder, file, experiment.dialect, "dialect"), None)
        headers = Headers(table)
        for name in (name for name in names if name not in headers):
            raise not_as_registered(f"it lacks '{name}'. It has {listed(table.names)}.")
        columns = [whole_column(headers, name).worded().text for name in experiment.labels]
        columns += [measured(whole_column(headers, name)) for name in experiment.measures]
    except BadInput as error:
        raise not_as_registered(error) from None
    rows = zip(*(column.to_list() for column in columns), strict=True)
    return [dict(zip(names, values, strict=True)) for values in rows]


def measured(column: Column) -> pl.Series:
    plain = column.text.cast(pl.Float64, strict=False)
    # Unless the plan says so, a program groups no thousands by points.
    if column.file.dialect.decimal != "comma" and plain.null_count() == column.text.null_count():
        return narrowed(plain.fill_nan(None))
    return column.truths if is_truths(column) else as_numbers(column)
