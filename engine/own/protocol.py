"""What crosses to the process for own functions. Any language that reads JSON can serve it.

A request is a line of JSON, followed by the bytes of its arrays. A reply is a line of JSON, in
which NaN and Infinity may stand.

An array is `{type, shape}`, with a type such as `<f8` and its bytes in row order. One of text has
the type `text`, and its `values` in the line, with null for a blank.

A request names a `function`, its `arrays`, and their `columns`, with null for a constant.

| `do` | Also has | Reply |
|---|---|---|
| `statistic` | `frame`, `options`, and the `figures` that it may return | `figures` |
| `replicates` | The same, and the `wanted` rows of the arrays with two axes | `values` |
| `step` | | `columns` of `{name, type, values}`, and `index` |
| `outline`, for R | | `defined` names, its `parameters`, `sourced` files, `lacking` packages |

For R, `logical` lists the arrays whose 1 and 0 are truths, and a reply names its `libraries`.

Each also has a `place`: the `root` of the study, the `folder` to run in, the `file`, `variables`
to set, and a `session`. Files are loaded anew in each session.

A reply may instead be `{error, message, line}`, or `{unpinned}` with a file of the study.
"""

import json
import math
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

Message = dict[str, Any]
TEXT = "text"


def is_in_r(file: str) -> bool:
    return file.endswith((".R", ".r"))


def failure_of(error: Exception) -> Message:
    return {"error": type(error).__name__, "message": str(error), "line": None}


def packed(arrays: Sequence[Any]) -> tuple[list[Message], list[bytes]]:
    """Describe arrays for a request, and give the bytes that follow it."""
    described, blocks = [], []
    for array in map(np.asarray, arrays):
        if array.dtype == object:
            described.append({"type": TEXT, "shape": array.shape, "values": array.ravel().tolist()})
        else:
            described.append({"type": array.dtype.str, "shape": array.shape})
            blocks.append(array.tobytes())
    return described, blocks


def line_of(message: Message) -> bytes:
    return json.dumps(message, default=_plain).encode() + b"\n"


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def read_request(pipe: IO[bytes]) -> Message:
    """Raises ValueError once the pipe has closed."""
    request = json.loads(pipe.readline())
    request["arrays"] = [_read_array(pipe, described) for described in request["arrays"]]
    return request


def _read_array(pipe: IO[bytes], described: Message) -> np.ndarray:
    shape = described["shape"]
    if described["type"] == TEXT:
        return np.fromiter(described["values"], object).reshape(shape)
    dtype = np.dtype(described["type"])
    return np.frombuffer(pipe.read(dtype.itemsize * math.prod(shape)), dtype).reshape(shape)
