"""SPSS, Stata and SAS files. A value that the file declares missing is missing."""

import io
from collections.abc import Mapping
from importlib.util import find_spec

import polars as pl

from ....spec.errors import BadInput
from .files import MAX_CELLS, File
from .sheet import Found, Sheet, with_labels

RECORD = 80  # bytes, in a SAS transport file


def require_extra(file: File, package: str) -> None:
    if not find_spec(package):
        raise BadInput(
            f"{file.name}: files of SPSS, Stata, SAS and R need the `readstat` extra. "
            f"Run `pip install {package}`."
        )


def load(file: File, found: Found) -> Sheet:
    require_extra(file, "pyreadstat")
    from pyreadstat import (
        PyreadstatError,
        ReadstatError,
        read_dta,
        read_sas7bdat,
        read_sav,
        read_xport,
    )

    readers = {"spss": read_sav, "stata": read_dta, "sas": read_sas7bdat, "xport": read_xport}
    read = readers[found["format"]]
    encoding = None if file.dialect.encoding == "utf-8" else file.dialect.encoding
    with file.reading(PyreadstatError, ReadstatError, OverflowError), file.open() as stream:
        content = b"".join(file.pieces(stream))
        if found["format"] == "xport" and len(content) % RECORD:  # it does not state its rows
            raise EOFError("it ends within a record")
        about = read(
            io.BytesIO(content), metadataonly=True, encoding=encoding, output_format="dict"
        )[1]
        file.limit((about.number_rows or 0) * len(about.column_names), MAX_CELLS, "cells")
        values, about = read(io.BytesIO(content), encoding=encoding, output_format="dict")
        frame = pl.DataFrame(
            labelled(
                plain(pl.Series(name, values[name], strict=False), kind),
                about.variable_value_labels.get(name, {}),
            )
            for name, kind in about.readstat_variable_types.items()
        )
    return Sheet(file, found, frame.columns, frame.lazy(), frame.height)


def plain(values: pl.Series, kind: str) -> pl.Series:
    """As they are shown: Stata's float holds 0.1 as 0.100000001, and SPSS has no integers."""
    if not values.dtype.is_float():
        return values
    if kind == "float":
        values = values.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
    values = values.fill_nan(None)
    whole = ((values == values.floor()) & (values.abs() < 2**63)).all()
    return values.cast(pl.Int64) if whole else values


def labelled(codes: pl.Series, labels: Mapping[float | str, str]) -> pl.Series:
    """A code without a label stands for itself."""
    if not labels:
        return codes
    seen = codes.drop_nulls().unique()
    words = [labels.get(code) or str(code) for code in seen]
    return with_labels(
        codes, codes.replace_strict(seen, words, default=None, return_dtype=pl.String)
    )
