"""Every way of saving one table gives its values, or a message that says what to do."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from data_studies import read_table
from hypothesis import given
from hypothesis import strategies as st
from prereg.engine.data.formats import files
from prereg.engine.data.formats.readers import dialects
from prereg.spec.errors import BadInput
from prereg.spec.plan.data import Data
from support import Repo

QUESTION = {"units": ["id", "country"], "estimates": {"m": "mean(test_score)"}}
CLEAN = "id,country,test_score\n007,NA,0.5\n012,DE,\n113,NO,1234.25\n"
VALUES = {
    "id": ["007", "012", "113"],
    "country": ["NA", "DE", "NO"],
    "test_score": [0.5, None, 1234.25],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("t.csv", content)
    return buffer.getvalue()


def parquet():
    pl.DataFrame(VALUES).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return buffer.getvalue()


ROWS = [list(VALUES), *zip(*VALUES.values(), strict=True)]
JSON_LINES = pl.DataFrame(VALUES).write_ndjson()
SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "unended.csv": CLEAN.strip(),
    "semicolons.csv": SEMICOLONS,
    "grouped.csv": SEMICOLONS.replace("1234", "1.234"),
    "grouped-quoted.csv": CLEAN.replace("1234.25", '"1,234.25"'),
    "excel-hint.csv": "sep=;\n" + SEMICOLONS,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "headers.csv": CLEAN.replace("id,country,test_score", " ID ,Country,Test Score"),
    "spaced.csv": CLEAN.replace(",", ", ").replace("DE", '"DE"'),
    "empty-rows.csv": "\n" + CLEAN.replace("\n0", "\n\n,,\n  \n0") + "\n\n",
    "title.csv": "Scores, wave 1\n\n" + CLEAN,
    "padded-title.csv": "Scores;;\n;;\n" + SEMICOLONS,
    "missing.csv": CLEAN.replace("DE,", "DE,NA"),
    "index.csv": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "bad-unused.csv": 'id,country,test_score,x,x\n007,NA,0.5,5" nail,\n012,DE,,03/04/2020,\n'
    '113,NO,1234.25,"1,234",\n',
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.CSV.XZ": lzma.compress(CLEAN.encode()),
    "packed.zip": zipped(CLEAN),
    "t.parquet": parquet(),
    "t.parquet.gz": gzip.compress(parquet()),
    "t.jsonl": JSON_LINES,
    "python.jsonl": "\ufeff" + JSON_LINES.replace("null", "NaN").replace("\n", "\r\n\r\n"),
    "t.xlsx": workbook(Scores=ROWS, Unused=[]),
    "title.xlsx": workbook(Scores=[[], ["Scores"], [], *ROWS[:2], [], *ROWS[2:]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_gives_the_clean_values(tmp_path, name):
    assert read_table(tmp_path, SAVED[name], QUESTION, name=name) == VALUES


@pytest.mark.parametrize(
    ("name", "content", "message", "dialect"),
    [
        ("t.csv", f"é\n{CLEAN}".encode("cp1252"), "dialect.encoding", {"encoding": "cp1252"}),
        ("t.csv", CLEAN + "Total,,1234.75\n", "line 5: 'Total'.*dialect.footer", {"footer": 1}),
        ("t.csv", CLEAN + "\nSource: us\n\n", "line 6: 1 fields.*dialect.footer", {"footer": 1}),
        ("t.csv", "a,b,c\n" + CLEAN, "line 2.*dialect.header", {"header": 2}),
        ("t.csv", CLEAN.replace(",", ":"), "dialect.separator", {"separator": ":"}),
        ("t.xlsx", workbook(A=[["x"]], B=ROWS), "dialect.sheet", {"sheet": "B"}),
        ("t.xlsx", workbook(A=[[], *ROWS, ["Mean", "", 1]]), "row 6.*footer", {"footer": 1}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_the_key_that_the_message_names_settles_it(tmp_path, name, content, message, dialect):
    with pytest.raises(BadInput, match=message):
        read_table(tmp_path, content, QUESTION, name=name)
    assert read_table(tmp_path, content, QUESTION, name=name, dialect=dialect) == VALUES


DAMAGED = {
    "short.csv": (CLEAN.replace("012,DE,", "012,DE"), "line 3: 2 fields"),
    "long.csv": ("Title\n\n" + CLEAN.replace("0.5", "0,5"), "line 4: 4 fields"),
    "cut.csv": (CLEAN[:-10], "line 4: 2 fields"),
    "quote.csv": (CLEAN.replace("DE", '"DE'), "line 3: a quoted value"),
    "stray.csv": (CLEAN.replace("NA,", '"N\nA",').replace("DE,", "DE,x\n"), "line 4.*'x'"),
    "twice.csv": ("id,country,test_score,test_score\n1,a,2,3\n", "several columns"),
    "typo.csv": (CLEAN.replace("score", "scores"), "Did you mean 'test_scores'"),
    "empty.csv": ("", "no line of column names"),
    "header.csv": ("id,country,test_score\n", "no rows"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
    "cut.parquet": (parquet()[:-20], "cannot be read"),
    "cut.xlsx": (workbook(A=ROWS)[:-200], "cannot be read"),
    "empty.xlsx": (workbook(A=[]), "no row of column names"),
    "cut.jsonl": (JSON_LINES[:-8], "line 3: this is not one whole JSON object"),
    "array.json": (json.dumps([{"id": 1}], indent=1)[:-6], "line 3: this is no whole JSON list"),
    "deep.jsonl": ('{"id":' + "[" * 50_000 + "]" * 50_000 + "}", "line 1"),
    "empty.jsonl": ("", "no rows"),
    "stray.jsonl": ("\n" + JSON_LINES.replace("null", "true"), "line 3.*'true' is not a number"),
    "stray.xlsx": (workbook(A=[[], *ROWS, [], ["1", "FR", "x"]]), "row 7.*'x' is not a number"),
    "text.npz": (CLEAN, "cannot be read"),
    "t.sav": (CLEAN, "cannot be read"),
    "t.dta": (CLEAN, "cannot be read"),
    "t.rdata": (CLEAN, "a type that is not read"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_says_what_is_wrong_and_where(tmp_path, name):
    content, message = DAMAGED[name]
    with pytest.raises(BadInput, match=message) as raised:
        read_table(tmp_path, content, QUESTION, name=name)
    assert name in str(raised.value) and str(tmp_path) not in str(raised.value)


def test_a_sheet_keeps_every_digit_and_its_dates(tmp_path):
    values = [0.123456789012345, 1.5e-12, 123456789.123456]
    content = workbook(A=[["x", "day", "ok"], *([x, date(2020, 4, 3), x < 1] for x in values)])
    question = {"by": ["day", "ok"], "estimates": {"m": "mean(x)"}}
    read = read_table(tmp_path, content, question, name="t.xlsx")
    assert read == {"x": values, "day": ["2020-04-03"] * 3, "ok": [True, True, False]}


def test_an_empty_line_in_a_single_column_is_a_missing_value(tmp_path):
    read = read_table(tmp_path, "x\n1\n\n3\n\n", {"estimates": {"m": "mean(x)"}})
    assert read == {"x": [1, None, 3]}


def test_the_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    with pytest.raises(BadInput, match="more than 10,000 bytes once unpacked"):
        read_table(tmp_path, gzip.compress(CLEAN.encode() * 1000), QUESTION, name="t.csv.gz")


def test_too_many_columns_are_refused(tmp_path):
    with pytest.raises(BadInput, match="more than 100,000 columns"):
        read_table(tmp_path, "x," * 100_001, QUESTION)


def test_a_pinned_dialect_is_obeyed_and_covers_either_line_ending(tmp_path):
    content = 'Title\nid;x\n"a\nb";1,5\nc;void\n'
    (tmp_path / "t.csv").write_text(content)
    pinned = json.loads(json.dumps(dialects(tmp_path, Data(path="t.csv"), ["t.csv"])))
    assert [pinned["t.csv"][key] for key in ("separator", "header", "decimal")] == [";", 2, "comma"]
    pinned["t.csv"]["no_value"].append("void")  # as another release might have read it
    question = {"units": ["id"], "estimates": {"m": "mean(x)"}}
    for ending in ("\n", "\r\n"):
        read = read_table(tmp_path, content.replace("\n", ending), question, dialects=pinned)
        assert read == {"id": ["a\nb", "c"], "x": [1.5, None]}


def test_two_entries_can_read_two_sheets_of_one_pinned_file(tmp_path):
    (tmp_path / "t.xlsx").write_bytes(workbook(A=[["x"], [1]], B=ROWS))
    first = Data.model_validate({"path": "t.xlsx", "dialect": {"sheet": "A"}})
    pinned = dialects(tmp_path, first, ["t.xlsx"])
    second = {"name": "t.xlsx", "dialect": {"sheet": "B"}, "dialects": pinned}
    assert read_table(tmp_path, None, QUESTION, **second) == VALUES


def test_files_that_are_no_tables_can_be_pinned(tmp_path):
    for name in ("a.png", "b.csv"):
        (tmp_path / name).write_bytes(b"\x89\xff\x00")
    assert dialects(tmp_path, Data(path="*"), ["a.png", "b.csv"]) == {}


@given(
    st.lists(st.tuples(st.text('ab,;"\t\n |', max_size=6), st.floats(-1e9, 1e9)), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator, quoting):
    rows = [(f"<{note}>", x) for note, x in rows]
    csv.writer(out := io.StringIO(), delimiter=separator, quoting=quoting).writerows(
        [("note", "x"), *rows]
    )
    question = {"by": ["note"], "estimates": {"m": "mean(x)"}}
    root = tmp_path_factory.mktemp("csv")
    read = read_table(root, out.getvalue(), question, dialect={"decimal": "point"})
    assert list(zip(read["note"], read["x"], strict=True)) == rows


def test_a_typed_decimal_comma_does_not_rescale_a_sheets_own_numbers(tmp_path):
    question = {"estimates": {"m": "mean(x)"}}
    read = read_table(
        tmp_path, workbook(A=[["x"], [1.25], ["0,5"], ["2,5"]]), question, name="t.xlsx"
    )
    assert read == {"x": [1.25, 0.5, 2.5]}
    for doubtful in (1.234, "20.000"):
        with pytest.raises(BadInput, match=r"row 2.*may group thousands"):
            read_table(tmp_path, workbook(A=[["x"], [doubtful], ["0,5"]]), question, name="t.xlsx")
    with pytest.raises(BadInput, match=r"row 3.*dialect\.decimal"):
        read_table(tmp_path, workbook(A=[["x"], [1.5], ["1,234"]]), question, name="t.xlsx")


def test_long_whole_numbers_stay_apart_as_units(tmp_path):
    pl.DataFrame({"id": [2**53, 2**53 + 1]}).write_parquet(tmp_path / "t.parquet")
    read = read_table(tmp_path, None, {"units": ["id"]}, name="t.parquet")
    assert read == {"id": ["9007199254740992", "9007199254740993"]}


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")
    with pytest.raises(BadInput, match="reaches to XFD1048576"):
        read_table(tmp_path, None, QUESTION, name="t.xlsx")


def test_a_very_long_value_locks_in_a_fresh_process(tmp_path):
    """The limit of `csv` holds for a whole process, so another test's import would hide this."""
    repo = Repo.create(tmp_path / "study")
    repo.prereg("init")
    repo.edit("prereg/v1.yaml", "\ndata:\n", "\ndata:\n  a: {path: a.csv}\n")
    repo.write("a.csv", "x" * 200_000)
    repo.spawn("lock", "--yes")
