"""Parquet, of which only the columns and rows that are asked for are ever in memory."""

import polars as pl

from .files import File
from .table import Found, Table


def load(file: File, found: Found) -> Table:
    with file.reading():
        frame = pl.scan_parquet(file.source(), glob=False, hive_partitioning=False)
        names = frame.collect_schema().names()
        return Table(file, found, names, frame, frame.select(pl.len()).collect().item())
