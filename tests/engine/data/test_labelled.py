"""Synthetic SPSS and Stata files."""

from datetime import date

import pandas as pd
import pyreadstat
import pytest
from data_studies import read_stream, read_table, saved
from prereg.spec.errors import BadInput

LABELS = {"group": {1: "control", 2: "treated"}, "x": {1: "not at all", 7: "very"}}
MEAN = {"estimates": {"m": "mean(x)"}}
WORDS = ["control", "treated", "treated", "control"]


@pytest.fixture(params=["t.sav", "t.dta"])
def name(request, tmp_path):
    days = [date(2020, 1, day) for day in range(1, 5)]
    frame = pd.DataFrame({"group": [1, 2, 2, 1], "when": days, "f": [0.5, 1, 2, 3]})
    path, labels = tmp_path / request.param, {"variable_value_labels": LABELS}
    if path.suffix == ".sav":
        ranges = {"x": [{"lo": 90, "hi": 99}], "note": ["none"]}
        frame = frame.assign(x=[1, 4, 7, 98], note=["a", "", "none", "b"])
        pyreadstat.write_sav(frame, path, missing_ranges=ranges, **labels)
    else:
        frame = frame.assign(x=[1, 4, 7, "a"], note=["a", "", "", "b"])
        pyreadstat.write_dta(frame, path, missing_user_values={"x": ["a"]}, **labels)
    return path.name


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (MEAN, {"x": [1, 4, 7, None]}),
        ({"where": "x == 'very'"}, {"x": ["not at all", "4", "very", None]}),
        ({"by": ["group", "x"]}, {"group": WORDS, "x": [1, 4, 7, None]}),
        ({"arms": {"a": {"group": "treated"}}}, {"group": WORDS}),
        ({"arms": {"a": {"group": 2}}}, {"group": [1, 2, 2, 1]}),
        ({"by": ["note"]}, {"note": ["a", None, None, "b"]}),
        ({"by": ["when"]}, {"when": [f"2020-01-0{day}" for day in range(1, 5)]}),
    ],
)
def test_gives_codes_or_labels_as_the_plan_uses_them(tmp_path, name, question, expected):
    assert read_table(tmp_path, None, question, name=name) == expected


def test_labels_serve_only_rename_missing_and_join(tmp_path, name):
    for only in ({"group": "treated"}, {"group": 2}):
        assert read_table(tmp_path, None, MEAN, name=name, only=only) == {"x": [4, 7]}
    keys = {"rename": {"group": {"treated": "new"}}, "only": {"group": "new"}}
    read = read_table(tmp_path, None, MEAN, name=name, dialect={"missing": ["very"]}, **keys)
    assert read == {"x": [4, None]}
    read = read_table(tmp_path, "n\n1\n2\n3\n4\n", {"by": ["group"]}, join={"path": name})
    assert read == {"group": WORDS}


def test_a_pattern_may_mix_them_with_text(tmp_path, name):
    saved(tmp_path, "t.txt", "group;f\ntreated;0,25\n")
    read = read_table(tmp_path, None, {"by": ["group", "f"], "where": "group != 'a'"}, name="t.*")
    assert read == {"group": [*WORDS, "treated"], "f": [0.5, 1, 2, 3, 0.25]}


@pytest.mark.parametrize("positive", ["treated", 2])
def test_a_stream_takes_either_for_its_label(tmp_path, name, positive):
    label = {"column": "group", "positive": positive}
    stream = read_stream(tmp_path, None, name=name, label=label, features=["f"])
    assert stream.label.tolist() == [0, 1, 1, 0]


def test_a_refusal_that_is_not_declared_missing_is_not_averaged(tmp_path):
    labels = {"x": {99: "Refused"}}
    pyreadstat.write_sav(
        pd.DataFrame({"x": [1, 99]}), tmp_path / "t.sav", variable_value_labels=labels
    )
    with pytest.raises(BadInput, match=r"row 2.*'Refused'.*dialect\.missing"):
        read_table(tmp_path, None, MEAN, name="t.sav")
    read = read_table(tmp_path, None, MEAN, name="t.sav", dialect={"missing": [99]})
    assert read == {"x": [1, None]}


def test_statas_float_reads_as_it_is_shown(tmp_path):
    pd.DataFrame({"x": [0.1]}, dtype="float32").to_stata(tmp_path / "t.dta")
    assert read_table(tmp_path, None, MEAN, name="t.dta") == {"x": [0.1]}


def test_a_file_that_is_cut_off(tmp_path, name):
    with pytest.raises(BadInput, match="cannot be read"):
        read_table(tmp_path, (tmp_path / name).read_bytes()[:700], MEAN, name=name)
