"""What a column's values are taken to be."""

import pytest
from data_studies import read_table
from prereg.spec.errors import BadInput

MEAN = {"estimates": {"m": "mean(x)"}}
KEY = {"by": ["x"]}


def column(root, values, question, separator="\t", **dialect):
    lines = [f"row{separator}x", *(f'{n}{separator}"{x}"' for n, x in enumerate(values))]
    return read_table(root, "\n".join(lines), question, dialect=dialect)["x"]


@pytest.mark.parametrize(
    ("values", "question", "expected"),
    [
        (["1", "NA", "n/a", "-", ".", "NULL", "None", "NaN", ""], MEAN, [1] + [None] * 8),
        (["NA", "none", "DE", "#N/A", ""], KEY, ["NA", "none", "DE", None, None]),
        (["1e-3", "+2", "\u22123", ".5", "1\u00a0000.5"], MEAN, [0.001, 2, -3, 0.5, 1000.5]),
        (["1,234", "0,5"], MEAN, [1.234, 0.5]),
        (["1,234", "0.5"], MEAN, [1234, 0.5]),
        (["1.234", "0,5"], MEAN, [1234, 0.5]),
        (["1.234", "2.345"], MEAN, [1.234, 2.345]),
        (["TRUE", "no", "Y", "0", "NA"], MEAN, [1, 0, 1, 0, None]),
        (["Yes", "No", ""], KEY, [True, False, None]),
        (["yes", "no"], {"arms": {"a": {"x": "yes"}}}, ["yes", "no"]),
        (["yes", "no"], {"estimates": {"m": "mean(x == 'yes')"}}, ["yes", "no"]),
        (["1", "#DIV/0!"], MEAN, [1, None]),
        (["\uff41\uff42", "ab\u200b", "\uff43"], {"where": "x == 'ab'"}, ["ab", "ab", "\uff43"]),
        (["ab", "ab.", "cd."], {"where": "x == 'ab'"}, ["ab", "ab", "cd."]),
        (["ab", "ab."], {"where": "x == 'ab' or x == 'ab.'"}, ["ab", "ab."]),
        (["F", "F"], KEY, ["F", "F"]),
        (["007", "7"], KEY, ["007", "7"]),
        (["07", "12"], {"where": "x > 6"}, [7, 12]),
        (["9007199254740993", "1"], KEY, ["9007199254740993", "1"]),
        (["1.2.10", "1.3.11"], KEY, ["1.2.10", "1.3.11"]),
        (["31/01/2020", "03/04/2020", "NA"], KEY, ["2020-01-31", "2020-04-03", None]),
        (["1/31/2020", "3/4/2020"], KEY, ["2020-01-31", "2020-03-04"]),
        (["20200131"], {"where": "x >= '2020-2-1'"}, ["2020-01-31"]),
        (["2 Mar 2026 15:00"], {"where": "x < '2026-03-02 16:00'"}, ["2026-03-02T15:00:00"]),
        (["aa", "AA"], {"where": "x == 'aa'", "verbatim": ["x"]}, ["aa", "AA"]),
    ],
)
def test_reads(tmp_path, values, question, expected):
    assert column(tmp_path, values, question) == expected


@pytest.mark.parametrize(
    ("values", "question", "message", "dialect", "expected"),
    [
        (["5", "1,234"], MEAN, "line 3.*'1,234'.*decimal", {"decimal": "comma"}, [5, 1.234]),
        (["5", "1,234"], MEAN, "dialect.decimal", {"decimal": "point"}, [5, 1234]),
        (["1", "sick"], MEAN, "line 3.*'sick'.*missing", {"missing": ["sick"]}, [1, None]),
        (["1", "2", "X"], KEY, "line 4.*'X'.*types", {"types": {"x": "text"}}, ["1", "2", "X"]),
        (["1.1", "1.10"], KEY, "line 3.*'1.10'", {"types": {"x": "text"}}, ["1.1", "1.10"]),
        (["03/04/2020"], KEY, "'03/04/2020'.*dates", {"dates": "day_first"}, ["2020-04-03"]),
        (["03/04/20"], KEY, "dialect.dates", {"dates": "month_first"}, ["2020-03-04"]),
        (
            ["aa", "AA"],
            {"arms": {"a": {"x": "aa"}}},
            "line 3.*letter case",
            {"types": {"x": "text"}},
            ["aa", "AA"],
        ),
    ],
)
def test_asks_and_obeys(tmp_path, values, question, message, dialect, expected):
    with pytest.raises(BadInput, match=message):
        column(tmp_path, values, question)
    assert column(tmp_path, values, question, **dialect) == expected


@pytest.mark.parametrize(
    ("values", "question", "message"),
    [
        (["1.5", "2.5", "3,5"], MEAN, "line 4.*'3,5' is not a number"),
        (["2", "3", "n"], MEAN, "line 4.*'n' is not a number"),
        (["5%", "7%"], MEAN, r"'5%' \(and 1 more\) is not a number"),
        (["13/01/2020", "01/13/2020"], KEY, "which part is the day"),
        (["2020-01-01", "2020-01-02", "2020-02-30"], KEY, "line 4.*is not a date"),
        (["43861"], {"where": "x >= '2020-02-01'"}, "is not a date"),
    ],
)
def test_refuses(tmp_path, values, question, message):
    with pytest.raises(BadInput, match=message):
        column(tmp_path, values, question)


def test_points_may_group_thousands_between_semicolons(tmp_path):
    with pytest.raises(BadInput, match=r"dialect\.decimal"):
        column(tmp_path, ["950", "1.234"], MEAN, ";")
    assert read_table(tmp_path, "x;y\n950;0,5\n1.234;2\n", MEAN) == {"x": [950, 1234]}


def test_only_takes_a_day_with_its_hours(tmp_path):
    content = "at,x\n2026-03-02,1\n2 Mar 2026 15:00,2\n2026-03-03,3\n"
    assert read_table(tmp_path, content, MEAN, only={"at": "2026-03-02"}) == {"x": [1, 2]}


def test_a_missing_code_matches_as_a_number(tmp_path):
    assert column(tmp_path, ["1.5", "-999.0"], MEAN, missing=[-999]) == [1.5, None]


def test_names_are_as_the_plan_spells_them(tmp_path):
    question = {
        "arms": {"a": {"study-arm": "new"}},
        "units": ["Person"],
        "estimates": {"m": "mean(a.class_, per=site) + mean(a.q1_1)"},
    }
    content = "Study Arm,PERSON,Class,Site,Q11,Q1.1,unused\nnew,p,1,s,2,3,4\n"
    expected = {"study-arm": ["new"], "Person": ["p"], "class_": [1], "site": ["s"], "q1_1": [3]}
    assert read_table(tmp_path, content, question) == expected


def test_the_files_of_a_pattern_are_read_end_to_end(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "b.csv").write_text("Y;X\n3;4\n5;six\n")
    with pytest.raises(BadInput, match=r"b\.csv, line 3"):
        read_table(tmp_path, None, MEAN, name="*.csv")
    assert read_table(tmp_path, None, MEAN, name="*.csv", only={"y": [2, 3]}) == {"x": [1, 4]}


@pytest.mark.parametrize("planned", ["caf\u00e9", "cafe\u0301"])
def test_an_accent_is_the_same_however_it_is_stored(tmp_path, planned):
    content = "g,site,x\ncaf\u00e9,Z\u00fcrich,1\ncafe\u0301,Zu\u0308rich,2\n"
    question = {"by": ["site"], "arms": {"a": {"g": planned}}, "estimates": {"m": "mean(a.x)"}}
    read = read_table(tmp_path, content, question)
    assert (read["g"], read["site"]) == ([planned] * 2, ["Z\u00fcrich"] * 2)


@pytest.mark.parametrize("words", ["WAHR FALSCH", "VRAI FAUX", "VERDADERO FALSO", "ja nein"])
def test_true_and_false_in_other_languages(tmp_path, words):
    assert column(tmp_path, words.split(), {"where": "x == true"}) == [True, False]


@pytest.mark.parametrize("where", ["x == true", "x", "x and row > 0", "x > -1"])
def test_text_in_a_condition_names_its_file_and_column(tmp_path, where):
    with pytest.raises(BadInput, match=r"t\.csv.*column 'x': 'maybe'"):
        column(tmp_path, ["WAHR", "maybe"], {"where": where})


def test_unclear_dates_name_the_key_that_settles_them(tmp_path):
    with pytest.raises(BadInput, match="dates: day_first"):
        column(tmp_path, ["02.03.2026", "04.03.2026"], KEY)
