"""Rows as they cross to a step of the study's own, and back, and as the API gives them."""

from typing import Any

import numpy as np
import polars as pl

from ...own.protocol import TEXT, Message


def arrays_of(frame: pl.DataFrame) -> list[np.ndarray]:
    # NumPy's truths have no blank.
    plain = (c.cast(pl.Float64) if c.dtype == pl.Boolean and c.has_nulls() else c for c in frame)
    return [column.to_numpy() for column in plain]


def to_pandas(frame: pl.DataFrame) -> Any:
    import pandas as pd

    return pd.DataFrame(dict(zip(frame.columns, arrays_of(frame), strict=True)), copy=True)


def frame_of(reply: Message) -> pl.DataFrame:
    return pl.DataFrame([_column(column) for column in reply["columns"]])


def rows_kept(reply: Message, height: int) -> np.ndarray | None:
    """Tell from a frame's index which of the given rows it holds, if the index still can."""
    if reply["index"] is None:
        return None
    index = np.array(reply["index"], np.intp)
    return index if ((index >= 0) & (index < height)).all() else None


def _column(column: Message) -> pl.Series:
    name, cells = column["name"], column["values"]
    if column["type"] != TEXT:
        return pl.Series(name, np.array(cells, column["type"]), nan_to_null=True)
    return pl.Series(name, cells, strict=not all(type(c) in (int, float) for c in cells if c))
