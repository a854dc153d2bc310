"""Which reader a file gets, and the dialect that is stored with its pin.

The dialect holds every guess and every list of spellings, so a pinned file is read the same way
whatever a later release would guess.
"""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ....spec.errors import BadInput
from ....spec.plan.data import Data
from . import layout
from .cells import FALSE_WORDS, TRUE_WORDS
from .files import MAX_COLUMNS, MAX_ROWS, File
from .sheet import Found, Sheet

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonlines"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".sav", ".zsav"], "spss"),
    ".dta": "stata",
    ".sas7bdat": "sas",
    ".xpt": "xport",
    ".rds": "rds",
    ".npz": "arrays",
}
MODULES = dict.fromkeys(["spss", "stata", "sas", "xport"], "labelled")
FOREIGN = (
    ".xls",
    ".ods",
    ".rdata",
    ".rda",
    ".pkl",
    ".feather",
    ".npy",
    ".zst",
    ".7z",
    ".tar",
)
# A file that was pinned without one of these is read as it was then.
RULES = {"strict": True, "dates_are_days": True}
SPELLINGS = {
    "missing": [
        *["", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "NaN", "nan", "\\N"],
        *["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"],  # a sheet's errors, as text
    ],
    # These are also names (Namibia, the arm `none`), so text keeps them. In any letter case.
    "no_value": [
        *["na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing"],
        *[".", "-", "--", "\u2013", "\u2014", "?"],
    ],
    "true": ["t", "yes", "y", "ja", "oui", *TRUE_WORDS],
    "false": ["f", "no", "n", "nein", "non", *FALSE_WORDS],
}


def dialects(root: Path, data: Data, files: Sequence[str]) -> dict[str, dict]:
    """Of those files that are tables. What is wrong with one is said when it is read."""
    found = {}
    for file in (file_of(root, data, name) for name in files):
        with suppress(BadInput):
            if suffix_of(file) in FORMATS:
                found[file.name] = detect(file)
    return found


def file_of(root: Path, data: Data, name: str) -> File:
    if data.join and Path(name) == Path(data.join.path):
        return File(root, name, data.join.dialect, "join.dialect")
    return File(root, name, data.dialect, "dialect")


def detect(file: File) -> dict[str, Any]:
    if (suffix := suffix_of(file)) in FOREIGN:
        raise BadInput(
            f"{file.name} is of a type that is not read. Have `path` name an export as CSV, "
            "Parquet, JSON, Excel, SPSS, Stata, SAS or `.rds`."
        )
    name = FORMATS.get(suffix, "delimited")
    detector = layout if name == "delimited" else reader(name) if name == "workbook" else None
    found = detector.detect(file) if detector else {}
    return {"format": name, "given": given(file), **RULES, **found, **SPELLINGS}


def suffix_of(file: File) -> str:
    """A zip archive knows the name of its table."""
    if file.suffix in FORMATS or file.path.suffix.lower() != ".zip":
        return file.suffix
    with file.reading(), file.open() as member:
        return Path(member.name).suffix.lower()


def given(file: File) -> dict[str, Any]:
    """The registered keys that detection rests on; two entries may read two sheets of one file."""
    keys = {"encoding", "separator", "header", "sheet"}
    return file.dialect.model_dump(include=keys, exclude_defaults=True)


def reader(name: str) -> Any:
    return import_module(f".{MODULES.get(name, name)}", __package__)


def open_table(file: File, pinned: Found | None) -> Sheet:
    found = pinned if pinned and pinned["given"] == given(file) else detect(file)
    table: Sheet = reader(found["format"]).load(file, found)
    file.limit(table.height, MAX_ROWS, "rows")
    file.limit(len(table.names), MAX_COLUMNS, "columns")
    return table
