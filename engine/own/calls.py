"""In the process for own functions: what a function is given, and what it may return."""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .protocol import TEXT, Message


def statistic(function: Callable, request: Message) -> Message:
    return {"figures": _figures(function, request, request["arrays"])}


def replicates(function: Callable, request: Message) -> Message:
    values = []
    for number in request["wanted"]:
        drawn = [array[number] if array.ndim == 2 else array for array in request["arrays"]]
        try:
            values.append(_figures(function, request, drawn)["value"])
        except Exception:  # a singular fit, say: the replicate counts as lost
            values.append(math.nan)
    return {"values": values}


def _figures(function: Callable, request: Message, arrays: Sequence[Any]) -> dict[str, float]:
    result = function(*_arguments(request, arrays), **request["options"])
    if not isinstance(result, Mapping):
        return {"value": _number(result, "it must return one number")}
    if "value" not in result:
        raise KeyError("the mapping that it returns needs a 'value'")
    keys = [key for key in request["figures"] if key == "value" or result.get(key) is not None]
    return {key: _number(result[key], f"its '{key}' must be one number") for key in keys}


def _arguments(request: Message, arrays: Sequence[Any]) -> list[Any]:
    """Make copies, so that a function that sorts in place disturbs no other replicate."""
    pairs = list(zip(request["columns"], arrays, strict=True))
    if not request["frame"]:
        return [np.array(x) if column else x.item() for column, x in pairs]
    import pandas as pd

    frame = pd.DataFrame({column: x for column, x in pairs if column}, copy=True)
    return [frame, *(x.item() for column, x in pairs if not column)]


def _number(result: Any, demand: str) -> float:
    if result is None or isinstance(result, str) or np.size(result) != 1:
        raise TypeError(f"{demand}, and gave a {type(result).__name__}")
    return float(np.asarray(result).item())


def step(function: Callable, request: Message) -> Message:
    """Call a sample's step. A named index, such as `groupby` leaves, becomes columns."""
    import pandas as pd

    given = dict(zip(request["columns"], request["arrays"], strict=True))
    frame = function(pd.DataFrame(given, copy=True))
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"it must return a pandas data frame, and gave a {type(frame).__name__}")
    index = frame.index.to_numpy()
    is_numbered = index.dtype.kind == "i" and frame.index.name is None
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(level=named) if named else frame
    columns = [{"name": str(name)} | _column(values) for name, values in frame.items()]
    return {"columns": columns, "index": index.tolist() if is_numbered else None}


def _column(values: Any) -> Message:
    array = values.to_numpy()
    if array.dtype.kind not in "biufMm":
        cells = values.astype(object).where(values.notna(), None).tolist()
        if {type(cell) for cell in cells if cell is not None} != {datetime.date}:
            return {"type": TEXT, "values": cells}
        array = np.array(cells, "datetime64[D]")
    plain = array.astype(np.int64) if array.dtype.kind in "Mm" else array
    return {"type": array.dtype.str, "values": plain.tolist()}
