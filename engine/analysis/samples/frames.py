"""Rows as a pandas data frame, for the study's own functions, and back."""

from typing import Any

import numpy as np
import polars as pl


def to_pandas(frame: pl.DataFrame) -> Any:
    import pandas as pd

    # NumPy's truths have no blank.
    plain = (c.cast(pl.Float64) if c.dtype == pl.Boolean and c.has_nulls() else c for c in frame)
    return pd.DataFrame({column.name: column.to_numpy() for column in plain}, copy=True)


def from_pandas(frame: Any) -> pl.DataFrame:
    """A named index, such as `groupby` leaves, becomes columns."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"it must return a pandas data frame, and gave a {type(frame).__name__}")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(level=named) if named else frame
    return pl.DataFrame([_column(str(name), values) for name, values in frame.items()])


def rows_kept(frame: Any, height: int) -> np.ndarray | None:
    """Tell from a frame's index which of the given rows it holds, if the index still can."""
    index = frame.index.to_numpy()
    if index.dtype.kind != "i" or frame.index.name is not None:
        return None
    return index if ((index >= 0) & (index < height)).all() else None


def _column(name: str, values: Any) -> pl.Series:
    if values.to_numpy().dtype.kind in "biufM":
        return pl.Series(name, values.to_numpy(), nan_to_null=True)
    cells = values.astype(object).where(values.notna(), None).tolist()
    return pl.Series(name, cells, strict=not all(type(c) in (int, float) for c in cells if c))
