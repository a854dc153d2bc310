"""From the text cells under a header to a table."""

from collections.abc import Callable, Sequence

import polars as pl

from . import exports
from .files import File
from .sheet import Found, Sheet, is_strict


def under_header(
    file: File, found: Found, names: Sequence[str], cells: pl.DataFrame, place: Callable[[int], str]
) -> Sheet:
    """Without empty rows, and without those that only describe the columns."""
    kept, aliases = filled_rows(cells), []
    top = [[(cell or "").strip() for cell in row] for row in cells[kept.head(3)].rows()]
    above = file.dialect.subheaders
    kept = kept[exports.subheaders(names, top) if above is None else above :]
    kept = kept.filter(
        ~kept.is_in(exports.repeated_headers(names, cells).cast(kept.dtype).implode())
    )
    if top and above != 0 and exports.is_surveymonkey(names, top[0]):
        names, aliases = exports.items_named(names, top[0])
    if cells.width == 1 and len(kept):  # there an empty row is how a missing value looks
        kept = pl.int_range(kept[0], kept[-1] + 1, eager=True)
    cells = cells if len(kept) == cells.height else cells[kept]
    table = Sheet(
        file,
        found,
        names,
        cells.lazy(),
        cells.height,
        lambda row: place(kept[row]),
        aliases=aliases,
    )
    if cells.height > 1 and above is None and is_strict(found):
        exports.refuse_subheader(table, cells)
    if file.dialect.footer is None:
        exports.refuse_summary(table, cells)
    return table


def filled_rows(cells: pl.DataFrame) -> pl.Series:
    empty = pl.int_range(cells.height, eager=True)
    for column in cells:
        if len(empty):
            empty = empty.filter(column.gather(empty).str.strip_chars().fill_null("") == "")
    return pl.repeat(True, cells.height, eager=True).scatter(empty, False).arg_true()
