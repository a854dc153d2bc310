"""Rows under the header that are no data: those of survey tools, repeated headers and totals."""

import re
from collections.abc import Sequence
from itertools import accumulate

import polars as pl

from ....spec.errors import NotRows
from ....spec.spelling import name_key
from .sheet import SAMPLE_ROWS, Sheet, is_strict

Row = Sequence[str]

IMPORT_ID = re.compile(r"""\{["']ImportId["']\s*:""")
QUALTRICS = {"startdate", "enddate", "recordeddate", "responseid", "durationinseconds"}
ANSWERS = {"Response", "Open-Ended Response"}  # what SurveyMonkey puts under a plain question
VALUE = r"^[-+]?\d[\d.,:/ T-]*$"  # a number or a date
TOTALS = r"(grand )?(totals?|sum|mean|average|summe|gesamt)"
SPREADS = r"avg|median|sd|std|stdev|std\. ?dev\.?|standard deviation|mittelwert|moyenne"


def subheaders(names: Row, top: Sequence[Row]) -> int:
    """How many of the first rows a survey tool wrote to describe its columns."""
    for count, row in enumerate(top[:2], 1):
        filled = list(filter(None, row))
        if 2 * sum(bool(IMPORT_ID.match(cell)) for cell in filled) > len(filled):
            return count
    return int(bool(top) and (is_question_text(names, top) or is_surveymonkey(names, top[0])))


def is_question_text(names: Row, top: Sequence[Row]) -> bool:
    """Qualtrics leaves its third row out of a workbook, and writes the second in any language."""
    for name, first, *rest in zip(map(name_key, names), *top, strict=True):
        if name_key(first) in QUALTRICS and name in (name_key(first), "v1"):
            return True
        if name == "responseid" and first and rest and not first.startswith("R_"):
            return all(re.fullmatch(r"R_\w{15}", cell) for cell in rest) and not re.search(
                r"\d", first
            )
    return False


def is_surveymonkey(names: Row, first: Row) -> bool:
    under = dict(zip(map(name_key, names), first, strict=True))
    ids = [under.get("respondentid"), under.get("collectorid")]
    return ids == ["", ""] or (ids[0] == "" and not ANSWERS.isdisjoint(first))


def items_named(names: Row, items: Row) -> tuple[list[str], list[tuple[str, int]]]:
    """SurveyMonkey names a question once, over its first item. Either part finds a column too."""
    questions = list(accumulate(names, lambda last, name: name if name.strip() else last))
    whole, parts = list(names), []
    for at, item in enumerate(items):
        if item and item not in ANSWERS:
            whole[at] = f"{questions[at]} - {item}"
            parts += [(part, at) for part in (names[at], item) if part.strip()]
    return whole, parts


def repeated_headers(names: Row, cells: pl.DataFrame) -> pl.Series:
    """Where files were put end to end with their first lines."""
    rows = pl.int_range(
        cells.height if any(map(str.isalpha, "".join(names[1:]))) else 0, eager=True
    )
    for name, column in zip(names, cells, strict=True):
        if len(rows):
            rows = rows.filter(column.gather(rows).fill_null("").str.strip_prefix("\ufeff") == name)
    return rows


def refuse_subheader(table: Sheet, cells: pl.DataFrame) -> None:
    """A row of units or question texts: words over numbers, and no value that comes again."""
    blanks = [*table.found["no_value"], *(str(c).lower() for c in table.file.dialect.missing), ""]
    first = [(cell or "").strip() for cell in cells.row(0)]
    words = {at: cell for at, cell in enumerate(first) if cell.lower() not in blanks}
    if not words and "" in first:  # a dash is how "no unit" is written
        words = {at: cell for at, cell in enumerate(first) if cell == "-" and at}
    if any(re.match(r"[-+]?[.,]?\d", word) for word in words.values()):
        return
    below = {at: cells.to_series(at)[1:SAMPLE_ROWS].str.strip_chars() for at in words}
    below = {at: rest.filter(~rest.str.to_lowercase().is_in(blanks)) for at, rest in below.items()}
    numbers = [at for at, rest in below.items() if len(rest) > 1 and rest.str.contains(VALUE).all()]
    telling = {*numbers, *(at for at, rest in below.items() if rest.n_unique() < len(rest))}
    is_odd = len(telling) > 1 or len(numbers) == len(words) < len(first)
    if numbers and is_odd and not any(words[at] in below[at] for at in words):
        key = table.file.key
        raise NotRows(
            f"{table.file.name}, {table.place(0)}: this row, with {words[numbers[0]][:60]!r} above "
            f"numbers, looks like a second header. Register `{key}.subheaders: 1` to leave it out, "
            f"0 to keep it, or `{key}.header` if it names the columns."
        )


def refuse_summary(table: Sheet, cells: pl.DataFrame) -> None:
    """A row of totals would count as one more observation, with nothing to show for it."""
    strict, found = is_strict(table.found), None
    for row in reversed(range(1, cells.height)[-5 if strict else -1 :]):
        filled = [(at, cell) for at, cell in enumerate(cells.row(row)) if cell and cell.strip()]
        if filled and is_summary(filled[0][1], cells.to_series(filled[0][0]), strict):
            found = row, filled[0][1]
        elif len(filled) > 1 or cells.width == 1:  # else it may be a note under the totals
            break
    if found:
        raise NotRows(
            f"{table.file.name}, {table.place(found[0])}: {found[1]!r} looks like a summary of the "
            f"rows above. Register the lines from there down as `{table.file.key}.footer: "
            f"{cells.height - found[0]}` to leave them out, or 0 to keep them.",
            cells.height - found[0],
        )


def is_summary(cell: str, column: pl.Series, strict: bool) -> bool:
    words = f"{TOTALS}|{SPREADS}" if strict else TOTALS
    if not re.fullmatch(f"(?i)({words}):?", cell.strip()) or (column == cell).sum() > 1:
        return False
    return cell != "SD" or column.str.contains("^[A-Z]{2}$").sum() == 1  # or else South Dakota
