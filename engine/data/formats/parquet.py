"""Parquet, of which only the columns and rows that are asked for are ever in memory."""

import polars as pl

from .files import File
from .sheet import Found, Sheet


def load(file: File, found: Found) -> Sheet:
    with file.reading():
        frame = pl.scan_parquet(file.source(), glob=False, hive_partitioning=False)
        names = frame.collect_schema().names()
        return Sheet(file, found, names, frame, frame.select(pl.len()).collect().item())
