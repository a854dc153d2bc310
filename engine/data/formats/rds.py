"""A data frame that R's `saveRDS` wrote. It is parsed, and nothing in it is run."""

import bz2
import gzip
import io
import lzma
import struct
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ....spec.errors import BadInput
from .files import MAX_CELLS, MAX_ROWS, File
from .labelled import labelled, plain, require_extra
from .sheet import Found, Sheet

PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
SERIALISED = (b"X\n", b"A\n", b"A\r", b"B\n")
# The parser has no error of its own.
MALFORMED = (
    AssertionError,
    AttributeError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    struct.error,
)
NO_INTEGER64 = -(2**63)  # bit64's NA


def load(file: File, found: Found) -> Sheet:
    require_extra(file, "rdata")
    from rdata.conversion import SimpleConverter, convert_attrs

    with file.reading(*MALFORMED, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of classes that it does not know, and quoting the data
        parsed = _parsed(file)
        is_registered = file.dialect.encoding != "utf-8"
        encoding = file.dialect.encoding if is_registered else parsed.extra.encoding or "utf-8"
        convert = SimpleConverter({}, default_encoding=encoding).convert
        about = convert_attrs(parsed.object, convert)
        if "data.frame" not in about.get("class", ()):
            raise BadInput(f"{file.name} holds no data frame. Save one with `saveRDS`.")
        height = _height(about["row.names"])
        file.limit(height * len(parsed.object.value), MAX_CELLS, "cells")
        names, columns = [], []
        for name, vector in zip(about["names"], parsed.object.value, strict=True):
            values = _values(vector, convert)
            if values is not None and len(values) == height:  # not a list, nor a wider matrix
                names.append(str(name))
                columns.append(_as_its_class(values, convert_attrs(vector, convert)))
        frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    return Sheet(file, found, names, frame.lazy(), frame.height)


def _parsed(file: File) -> Any:
    """Unpack it here, since the parser would do so without a limit."""
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    def within_limit(expand: Callable, state: Any) -> Any:
        file.limit(int(state.value[0]), MAX_ROWS, "rows")
        return expand(state)

    with file.open() as stream:
        content = b"".join(file.pieces(stream))
    if content[:2] in PACKED:
        with PACKED[content[:2]](io.BytesIO(content)) as stream:
            content = b"".join(file.pieces(stream))
    if not content.startswith(SERIALISED):
        raise ValueError("`saveRDS` did not write it")
    compact = dict(DEFAULT_ALTREP_MAP)
    for name in (b"compact_intseq", b"compact_realseq"):  # such as 1:n, which take no room
        compact[name] = partial(within_limit, compact[name])
    return parse_data(content, altrep_constructor_dict=compact, extension=".rds")


def _height(row_names: np.ndarray) -> int:
    """R stores the row names 1 to n as NA and n, with either sign."""
    is_short = len(row_names) == 2 and np.ma.is_masked(row_names[0])
    return abs(int(row_names[1])) if is_short else len(row_names)


def _values(vector: Any, convert: Callable) -> pl.Series | None:
    if vector.info.type.name == "STR":
        texts = [convert(each) for each in vector.value]
        if any(isinstance(text, bytes) for text in texts):
            raise UnicodeError
        return pl.Series(texts, dtype=pl.String)
    if vector.info.type.name not in ("LGL", "INT", "REAL"):
        return None
    values = pl.Series(np.ascontiguousarray(np.ma.getdata(vector.value)))
    return values.set(pl.Series(np.ma.getmaskarray(vector.value)), None)


def _as_its_class(values: pl.Series, about: Mapping[str, Any]) -> pl.Series:
    classes = set(about.get("class", ()))
    if "factor" in classes:
        return pl.Series(about["levels"].tolist(), dtype=pl.String).gather(values - 1)
    if "integer64" in classes:  # its bits are stored as a double's
        return pl.Series(values.to_numpy().view(np.int64)).replace(NO_INTEGER64, None)
    if "Date" in classes:
        return values.cast(pl.Float64).floor().cast(pl.Int32, strict=False).cast(pl.Date)
    if "POSIXct" in classes:
        microseconds = (values.cast(pl.Float64) * 1e6).round().cast(pl.Int64, strict=False)
        return microseconds.cast(pl.Datetime("us", "UTC"))
    if "haven_labelled" not in classes:
        return plain(values, "double")
    is_missing = values.is_in(pl.Series(about.get("na_values", [])).cast(values.dtype).implode())
    if "na_range" in about:
        is_missing |= values.is_between(*about["na_range"].tolist())
    codes = plain(values.set(is_missing.fill_null(False), None), "double")
    if "labels" not in about or codes.dtype == pl.String:
        return codes
    labels = about["labels"]  # the codes, with their labels for names
    return labelled(
        codes, dict(zip(labels.values.tolist(), labels["dim_0"].values.tolist(), strict=True))
    )
