"""Values as bytes that base R reads and writes, so that no number passes through text.

A value is its kind and its length, as little-endian 32-bit integers, and then its content:

| Kind | Content |
|---|---|
| `NULL` | Nothing |
| `DOUBLE`, `DATE`, `TIME` | Doubles, with NaN for a blank. Days or seconds count from 1970 |
| `INTEGER`, `LOGICAL` | 32-bit integers, with the smallest for a blank |
| `STRINGS` | Such an integer for each, 1 if blank; the number of bytes; UTF-8, each ending in NUL |
| `LIST` | The names, as a value that may be `NULL`, and then each item |

`wire.R` is the other end.
"""

import struct
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

import numpy as np

NULL, DOUBLE, DATE, TIME, INTEGER, LOGICAL, STRINGS, LIST = range(8)
BLANK_INTEGER = -(2**31)
LARGEST_EXACT = 2**53


class RVector(NamedTuple):
    """An R vector. Its values are doubles with NaN for a blank, or texts with None."""

    kind: int
    values: list


def encoded(value: Any) -> bytes:
    if value is None:
        return _head(NULL, 0)
    if isinstance(value, RVector):
        return _head(value.kind, len(value.values)) + _content(value)
    if isinstance(value, Mapping):
        names = encoded(RVector(STRINGS, list(value)))
        return _head(LIST, len(value)) + names + b"".join(map(encoded, value.values()))
    if isinstance(value, list):
        return _head(LIST, len(value)) + encoded(None) + b"".join(map(encoded, value))
    return encoded(vector_of(np.asarray(value)))


def vector_of(array: np.ndarray) -> RVector:
    """Choose the kind that holds every value exactly. The rows of a matrix follow each other."""
    flat = array.ravel()
    if flat.dtype.kind == "b":
        return RVector(LOGICAL, flat.tolist())
    if flat.dtype.kind == "f":
        return RVector(DOUBLE, flat.tolist())
    if flat.dtype == "datetime64[D]":
        return RVector(DATE, ((flat - np.datetime64(0, "D")) / np.timedelta64(1, "D")).tolist())
    if flat.dtype.kind == "M":
        return RVector(TIME, ((flat - np.datetime64(0, "s")) / np.timedelta64(1, "s")).tolist())
    cells = flat.tolist()
    if flat.dtype.kind in "iu":
        largest = max(map(abs, cells), default=0)
        if largest <= LARGEST_EXACT:
            return RVector(INTEGER if largest < -BLANK_INTEGER else DOUBLE, cells)
    return RVector(STRINGS, [None if cell is None else str(cell) for cell in cells])


def _head(kind: int, length: int) -> bytes:
    return struct.pack("<ii", kind, length)


def _content(vector: RVector) -> bytes:
    if vector.kind == STRINGS:
        if any(text and "\0" in text for text in vector.values):
            raise ValueError("R cannot hold text with a NUL character")
        is_blank = np.array([text is None for text in vector.values], "<i4")
        block = "".join(f"{text or ''}\0" for text in vector.values).encode()
        return is_blank.tobytes() + struct.pack("<i", len(block)) + block
    numbers = np.array(vector.values, "<f8")
    if vector.kind in (INTEGER, LOGICAL):
        return np.nan_to_num(numbers, nan=BLANK_INTEGER).astype("<i4").tobytes()
    return numbers.tobytes()


def read_value(file: IO[bytes]) -> Any:
    """Give None, a RVector, a list, or for a list with names a dict."""
    kind, length = struct.unpack("<ii", file.read(8))
    if kind == NULL:
        return None
    if kind == LIST:
        names = read_value(file)
        items = [read_value(file) for _ in range(length)]
        return items if names is None else dict(zip(names.values, items, strict=True))
    if kind in (DOUBLE, DATE, TIME):
        return RVector(kind, np.frombuffer(file.read(8 * length), "<f8").tolist())
    integers = np.frombuffer(file.read(4 * length), "<i4")
    if kind != STRINGS:
        return RVector(kind, np.where(integers == BLANK_INTEGER, np.nan, integers).tolist())
    (size,) = struct.unpack("<i", file.read(4))
    texts = file.read(size).decode(errors="replace").split("\0")[:-1]
    pairs = zip(integers, texts, strict=True)
    return RVector(kind, [None if is_blank else text for is_blank, text in pairs])
