"""Excel workbooks."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from ....spec.errors import BadInput
from .body import filled_rows, under_header
from .files import MAX_BYTES, MAX_CELLS, File
from .sheet import NATIVE, SAMPLE_ROWS, Found, Sheet, as_native, header_among

HEAD = 4096  # bytes of a sheet, among which it states its size
STATED = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>(?!</c>)')


def detect(file: File) -> Found:
    with file.reading(fastexcel.FastExcelError):
        book = opened(file)
        sheet = sheet_of(file, book)
        top = sheet_at(book, sheet, "string", SAMPLE_ROWS).to_polars().fill_null("")
    header = file.dialect.header or header_among(top.rows()) + 1
    return {"sheet": sheet, "header": header}


def load(file: File, found: Found) -> Sheet:
    with file.reading(fastexcel.FastExcelError):
        cells = text_cells(file, found["sheet"])[found["header"] - 1 :]
    if cells.is_empty():
        raise BadInput(f"{file.name} has no row of column names. Check `{file.key}.header`.")
    if file.dialect.footer:
        cells = cells[: max(filled_rows(cells)[-1] + 1 - file.dialect.footer, 1)]
    names = [(name or "").removeprefix(NATIVE) for name in cells.row(0)]
    return under_header(file, found, names, cells[1:], lambda at: f"row {found['header'] + at + 1}")


def opened(file: File) -> fastexcel.ExcelReader:
    source = file.source()
    with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
        file.limit(sum(m.file_size for m in archive.infolist()), MAX_BYTES, "bytes once unpacked")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                refuse_vast(file, archive, name)
    return fastexcel.read_excel(source)


def refuse_vast(file: File, archive: zipfile.ZipFile, name: str) -> None:
    """The library makes room for the rectangle of a sheet's values, and aborts if it cannot."""
    stated = STATED.search(archive.open(name).read(HEAD))
    if stated and cells_to(stated[1], int(stated[2])) <= MAX_CELLS:
        return
    column, row = b"A", 1  # the stated size takes in cells that are only formatted
    for cell in FILLED.finditer(archive.read(name)):
        column, row = max(column, cell[1], key=lambda c: (len(c), c)), max(row, int(cell[2]))
    corner = f"{column.decode()}{row}"
    file.limit(cells_to(column, row), MAX_CELLS, f"cells in a sheet that reaches to {corner}")


def cells_to(column: bytes, row: int) -> int:
    return row * sum(26**at * (letter - 64) for at, letter in enumerate(reversed(column)))


def sheet_of(file: File, book: fastexcel.ExcelReader) -> str:
    sheets = book.sheet_names
    if file.dialect.sheet is None and len(sheets) > 1:
        sheets = [name for name in sheets if sheet_at(book, name, "string", 1).width]
    chosen = [name for name in sheets if file.dialect.sheet in (None, name)]
    if len(chosen) != 1:
        raise BadInput(
            f"{file.name} has the sheets {sheets}. Register one of them as `{file.key}.sheet`."
        )
    return chosen[0]


def sheet_at(
    book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType, rows: int | None = None
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype)


def text_cells(file: File, name: str) -> pl.DataFrame:
    book = opened(file)
    texts, numbers = (sheet_at(book, name, dtype).to_polars() for dtype in ("string", "float"))
    # As truths, the library reads numbers but no text, whatever the text spells.
    truths = sheet_at(book, name, "boolean").to_polars()
    return pl.DataFrame(
        as_native(unrounded(text, number), truth.is_not_null() & (number != number.floor()))
        for text, number, truth in zip(texts, numbers, truths, strict=True)
    )


def unrounded(text: pl.Series, number: pl.Series) -> pl.Series:
    """The library rounds a number when it writes it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return text.zip_with(~rounded, number.cast(pl.String))
