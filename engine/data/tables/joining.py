"""Columns from several files: end to end, and side by side."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ....spec.errors import BadInput
from ....spec.spelling import closest, name_key
from ..formats.cells import blanked
from ..formats.sheet import Found, Sheet, as_native, codes_and_labels, with_labels
from .column import Column, column_of, respelled
from .headers import Headers

LAST_COUNTS = (
    "If a later row replaces an earlier one, give the join `duplicates: last`. "
    "An addendum that only does that costs no standing."
)


def picked(headers: Headers, names: Sequence[str], rows: np.ndarray) -> list[pl.Series]:
    """A column that this file lacks has no values."""
    positions = {name: headers.position(name) for name in names if name in headers}
    distinct = list(dict.fromkeys(positions.values()))
    span = int(rows[-1] - rows[0]) + 1
    columns = headers.table.read(distinct, int(rows[0]), span) if distinct else []
    if span != len(rows):
        within = pl.Series(rows - rows[0], dtype=pl.UInt32)
        columns = [column.gather(within) for column in columns]
    read, absent = dict(zip(distinct, columns, strict=True)), pl.repeat(None, len(rows), eager=True)
    return [read[positions[name]] if name in positions else absent for name in names]


def require_column(files: Sequence[Headers], name: str) -> None:
    """Some programs write a column only once it has a value. A misspelt one is not absent."""
    lacking = [headers for headers in files if name not in headers]
    if len(lacking) == len(files):
        raise files[0].lacks(name)
    usual = {fold for h in files if name in h for fold in h.by_fold} if lacking else set()
    for headers in lacking:
        odd = [other for other in headers.table.names if name_key(other) not in usual]
        if odd and (len(odd) == len(headers.table.names) or closest(name, odd)):
            raise headers.lacks(name)


def end_to_end(parts: Sequence[pl.Series]) -> pl.Series:
    codes, labels = zip(*map(codes_and_labels, parts), strict=True)
    if any(part is not None for part in labels):
        words = [c.cast(pl.String) if w is None else w for c, w in zip(codes, labels, strict=True)]
        return with_labels(end_to_end(codes), pl.concat(words))
    dtypes = {part.dtype for part in parts} - {pl.Null()}
    if len(dtypes) == 1:
        parts = [part.cast(*dtypes) for part in parts]
    else:
        parts = [as_text(part) for part in parts]
    return pl.concat(parts) if len(parts) > 1 else parts[0]


def as_text(part: pl.Series) -> pl.Series:
    if part.dtype.is_nested():
        raise BadInput(f"Column {part.name!r} holds {part.dtype} in one file and not in another.")
    text = part.cast(pl.String)
    return as_native(text, part.is_not_null()) if part.dtype.is_float() else text


def found_in(tables: Sequence[Sheet]) -> Found:
    """What holds for all of them."""
    first, marks = tables[0].found, {table.found.get("decimal") for table in tables}
    quotes_na = any(table.found.get("quotes_na") for table in tables)
    return {**first, "decimal": marks.pop() if len(marks) == 1 else None, "quotes_na": quotes_na}


def whole_column(headers: Headers, name: str) -> Column:
    table = headers.table
    [values] = table.read([headers.position(name)], 0, table.height)
    return column_of(
        name, values, table.file, table.found, lambda row: f"{table.file.name}, {table.place(row)}"
    )


def partners_by_key(
    ours: Column, theirs: Column, is_wanted: np.ndarray, duplicates: str | None
) -> pl.Series:
    """Find each row's match. Of several, those come first that are wanted.

    It sorts, since a hash join of a million long keys takes several times the memory.
    """
    left, right = (respelled(column.text).str.to_lowercase() for column in (ours, theirs))
    ranked = pl.DataFrame({"key": right, "is_wanted": is_wanted}).with_row_index("row")
    order = ranked.sort("key", "is_wanted", "row", descending=[False, True, duplicates == "last"])[
        "row"
    ]
    keys = right.gather(order)
    at = keys.search_sorted(left, "left").clip(upper_bound=len(keys) - 1)
    matched = keys.gather(at) == left
    if duplicates is None:
        wanted_keys = blanked(keys, ~pl.Series(is_wanted).gather(order))
        repeated = matched & (wanted_keys.shift(-1).gather(at) == left)
        theirs.refuse(
            right.is_in(left.filter(repeated).implode()),
            "occurs more than once, so the join has no one row to take. Check `join.key`, or say "
            f"with `only` which rows are data. {LAST_COUNTS}",
        )
    partners = blanked(order.gather(at), ~matched.fill_null(False))
    if partners.null_count() == len(partners):
        ours.refuse(partners.is_null(), f"has no match in {theirs.file.name}. Check `join.key`.")
    return partners
