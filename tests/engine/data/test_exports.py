"""Synthetic files in the layouts of survey tools, R and lab software."""

import csv
import io
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from data_studies import read_stream, read_table, saved
from prereg.engine.data.formats.readers import SPELLINGS
from prereg.spec.errors import BadInput

QUESTION = {"by": ["answer"], "estimates": {"m": "mean(x)"}}
MEAN = {"estimates": {"m": "mean(x)"}}
VALUES = {"answer": ["agree", None, "not, really"], "x": [1.5, 2, None]}
IDS = ["R_1aaaaaaaaaaaaaa", "R_2aaaaaaaaaaaaaa", "R_3aaaaaaaaaaaaaa"]
ROWS = [list(row) for row in zip(["2026-05-01"] * 3, IDS, *VALUES.values(), strict=True)]
QUALTRICS = [
    ["StartDate", "ResponseId", "answer", "x"],
    ["Start Date", "Response ID", "Do you agree?\nSay so; or not.", "How much, in all?"],
    [json.dumps({"ImportId": name}) for name in ("startDate", "_recordId", "QID1", "QID2")],
    *ROWS,
]
MONKEY = [
    ["Respondent ID", "Collector ID", "answer", "x"],
    ["", "", "Response", "Open-Ended Response"],
    *ROWS,
]
OBJECTS = pl.DataFrame(VALUES, strict=False).to_dicts()
R_CSV = '"","answer","x"\n"1","agree",1.5\n"2",NA,2\n"3","not, really",NA\n'


def text(rows, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    return out.getvalue()


def sheet(rows, far=None):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        page = book.add_worksheet()
        for at, row in enumerate(rows):
            page.write_row(at, 0, row)
        if far:
            page.write_blank(far, None, book.add_format({"bold": True}))
    return out.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return out.getvalue()


def write_table(separator):
    rows = [['"answer"', '"x"'], ['"1"', '"agree"', "1.5"], ['"2"', "NA", "2"]]
    return "".join(separator.join(row) + "\n" for row in [*rows, ['"3"', '"not, really"', "NA"]])


EXPORTS = {
    "qualtrics.csv": text(QUALTRICS),
    "qualtrics.tsv": text(QUALTRICS, "\t").encode("utf-16"),
    "big-endian.txt": ("\ufeff" + text(QUALTRICS, "\t")).encode("utf-16-be"),
    "qualtrics.xlsx": sheet(QUALTRICS[:2] + ROWS),
    "german.csv": text([QUALTRICS[0], ["Startdatum", "Beantwortungs-ID", "Ja?", "Wie?"], *ROWS]),
    "legacy.csv": text([["V1", "V2", "answer", "x"], ["ResponseID", "Name", "So?", "How?"], *ROWS]),
    "trimmed.csv": text([row[2:] for row in QUALTRICS]),
    "qualtrics.zip": zipped("Survey.xlsx", sheet(QUALTRICS)),
    "monkey.csv": text(MONKEY),
    "monkey.xlsx": sheet(MONKEY),
    "write.csv": R_CSV,
    "write2.csv": R_CSV.replace(",", ";").replace("1.5", "1,5").replace("; r", ", r"),
    "unquoted.csv": 'answer,x\nagree,1.5\nNA,2\n"not, really",NA\n',
    "table.txt": write_table(" "),
    "table.tsv": write_table("\t"),
    "table.csv": write_table(","),
    "list.json": json.dumps(OBJECTS, indent=2),
    "lists.json": f"{json.dumps(OBJECTS[:1])}\n{json.dumps(OBJECTS[1:])}\n",
    "utf-16.json": json.dumps(OBJECTS).encode("utf-16"),
    "appended.csv": text([QUALTRICS[0], ROWS[0], QUALTRICS[0], *ROWS[1:]]),
    "far.xlsx": sheet([QUALTRICS[0], *ROWS], far="XFD1048576"),
    "zlib.csv": text([["x^2", *QUALTRICS[0][1:]], *ROWS]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_gives_the_answers_and_nothing_else(tmp_path, name):
    assert read_table(tmp_path, EXPORTS[name], QUESTION, name=name) == VALUES


@pytest.mark.parametrize("name", [name for name in EXPORTS if name != "zlib.csv"])
def test_a_stream_gets_the_same_rows(tmp_path, name):
    join = {"path": saved(tmp_path, "times.csv", "when,f\n" + "2020-01-01,0\n" * 3)}
    label = {"column": "answer", "positive": "agree"}
    keys = {"join": join, "label": label, "features": ["f"], "drop_invalid": ["label"]}
    stream = read_stream(tmp_path, EXPORTS[name], name=name, **keys)
    assert (stream.label.tolist(), stream.dropped) == ([1, 0], {"invalid_label": 1})


def first_release(name):
    layout = {"separator": ",", "header": 1, "decimal": "point"}
    return {name: {"format": "delimited", "given": {}, **layout, **SPELLINGS}}


@pytest.mark.parametrize("name", ["qualtrics.csv", "monkey.csv", "write.csv", "appended.csv"])
def test_a_wrong_reading_of_the_first_release_is_corrected(tmp_path, name):
    pinned = first_release(name)
    assert read_table(tmp_path, EXPORTS[name], QUESTION, name=name, dialects=pinned) == VALUES


def test_a_doubtful_reading_of_the_first_release_stands(tmp_path):
    content, pinned = "id,answer\npilot,Asia\n1,NA\n2,NA\nSD,Asia\n", first_release("t.csv")
    read = read_table(tmp_path, content, {"by": ["answer"]}, dialects=pinned)
    assert read == {"answer": ["Asia", "NA", "NA", "Asia"]}


@pytest.mark.parametrize(
    ("content", "question", "expected"),
    [
        ('"n","c"\n1,"NA"\n2,NA\n3,"DE"\n', {}, ["NA", None, "DE"]),
        ('"n","c"\n1,"a ""b"",NA,\nNA"\n2,NA\n', {}, ['a "b",NA,\nNA', None]),
        ('n,c\n1,"NA"\n2,NA\n3,DE\n', {}, ["NA", None, "DE"]),
        ('"n","c"\n1,NA\n2,DE\n', {}, ["NA", "DE"]),
        ("n,c\n1,NA\n2,Asia\n", {"where": "c != 'NA'"}, ["NA", "Asia"]),
        ('"c"\n"1" "say \\"hi\\" now"\n"2" NA\n', {}, ['say "hi" now', None]),
        ("n c\n1 a 1.5\n2 b 2\n", {}, [1.5, 2]),
        ('"n" "c"\n"a" 1,5\n"b" 2\n', {}, [1.5, 2]),
        ("n\tc\ngene1\t1\t2\ngene2\t3\t4\n", {}, [2, 4]),
        ('"c"\n1,5\nNA\n2\n', {}, [1.5, None, 2]),
        ("C \nAnn Lee\nBo Ray\n", {}, ["Ann Lee", "Bo Ray"]),
    ],
)
def test_text_as_r_writes_it(tmp_path, content, question, expected):
    assert read_table(tmp_path, content, {"by": ["c"], **question}, name="t.txt")["c"] == expected


@pytest.mark.parametrize("content", ["id,x\n1,0,5\n2,1,5\n", "id;x\n1;5;\n2;6;\n"])
def test_a_stray_separator_makes_no_row_names(tmp_path, content):
    with pytest.raises(BadInput, match="3 fields"):
        read_table(tmp_path, content, MEAN)


def test_the_items_of_a_grid_have_names(tmp_path):
    rows = [["Respondent ID", "Collector ID", "Rate us", "", "", "", "Rate them", ""]]
    rows += [["", "", "Speed", "Price", "Care", "Style", "Speed", "Range"], range(8), range(8)]
    question = {"by": ["rate_us_speed", "price", "rate_them_speed"]}
    assert [v[0] for v in read_table(tmp_path, text(rows), question).values()] == [2, 3, 6]
    with pytest.raises(BadInput, match="speed#2"):
        read_table(tmp_path, None, {"by": ["speed"]})
    assert read_table(tmp_path, None, MEAN, rename={"speed#2": "x"}) == {"x": [6, 6]}


@pytest.mark.parametrize(
    ("content", "message", "dialect"),
    [
        ("n,g\nYour age,Which?\n1,a\n2,a\n", "line 2.*subheaders: 1", {"subheaders": 1}),
        ("g,n\n,ms\na,1\na,2\n", "line 2.*subheaders: 1", {"subheaders": 1}),
        ("g,n\n,-\na,1\na,2\n", "line 2.*subheaders: 1", {"subheaders": 1}),
        ("n,g\n1,a\n2,a\nMean,1\nSD,0\n", "line 4.*footer: 2", {"footer": 2}),
        ("n,g\n1,a\n2,a\nTotal,2\nSource: us,\n", "line 4.*footer: 2", {"footer": 2}),
    ],
)
def test_other_rows_that_are_no_data_are_not_counted(tmp_path, content, message, dialect):
    with pytest.raises(BadInput, match=message):
        read_table(tmp_path, content, {"by": ["g"]})
    assert read_table(tmp_path, content, {"by": ["g"]}, dialect=dialect) == {"g": ["a", "a"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.xlsx", sheet([["x"], [950], [1100], ["1.200"]])),
        ("t.json", json.dumps([{"x": x} for x in (950, 1100, "1.200")])),
        ("t.tsv", "n\tx\na\t950\nb\t1100\nc\t1.200\n"),
    ],
    ids=["sheet", "json", "text"],
)
def test_text_that_may_be_thousands_is_not_guessed(tmp_path, name, content):
    with pytest.raises(BadInput, match=r"'1\.200'.*dialect\.decimal"):
        read_table(tmp_path, content, MEAN, name=name)
    for decimal, value in {"comma": 1200, "point": 1.2}.items():
        read = read_table(tmp_path, content, MEAN, name=name, dialect={"decimal": decimal})
        assert read == {"x": [950, 1100, value]}


@pytest.mark.parametrize("dialect", [{}, {"decimal": "comma"}])
def test_a_files_own_numbers_are_never_in_doubt(tmp_path, dialect):
    values = [950, 1100, 1.234]
    files = {
        "t.xlsx": sheet([["x"], *zip(values)]),
        "t.json": json.dumps([{"x": x} for x in values]),
    }
    for name, content in files.items():
        assert read_table(tmp_path, content, MEAN, name=name, dialect=dialect) == {"x": values}


def test_files_of_a_pattern_may_lack_a_column_but_not_misspell_it(tmp_path):
    question = {"estimates": {"m": "mean(score)"}}
    saved(tmp_path, "p1.csv", "key\nNone\n")
    saved(tmp_path, "p2.csv", "score,key\n1,f\n")
    assert read_table(tmp_path, None, question, name="p*.csv") == {"score": [None, 1]}
    saved(tmp_path, "p3.csv", "scores,key\n2,j\n")
    with pytest.raises(BadInput, match=r"p3\.csv has no column 'score'"):
        read_table(tmp_path, None, question, name="p*.csv")
    read = read_table(tmp_path, None, question, name="p*.csv", rename={"scores": "score"})
    assert read == {"score": [None, 1, 2]}


def test_only_and_join_lose_no_row_to_spelling(tmp_path):
    content = "id,site,x\n1.0,Z\u00fcrich,1\n2.0,Zu\u0308rich,2\n"
    join = {"path": saved(tmp_path, "j.csv", "id,y\n2,4\n1,3\n"), "key": "id"}
    only = {"site": "Z\u00fcrich"}
    assert read_table(tmp_path, content, {"by": ["y"]}, only=only, join=join) == {"y": [3, 4]}
    with pytest.raises(BadInput, match=r"line 4.*letter case"):
        read_table(tmp_path, content + "3,z\u00fcrich,3\n", MEAN, only=only)
