"""`rename` respells columns and labels, and can do nothing else."""

import pytest
from data_studies import read_stream, read_table
from prereg.spec.errors import BadInput
from prereg.spec.plan.data import Data

FILE = "Score (0-10),other,group\n1,7,Treatment\n2,8,control\n"
QUESTION = {"arms": {"a": {"group": "treated"}}, "estimates": {"m": "mean(a.score)"}}
RENAME = {"Score (0-10)": "score", "group": {"Treatment": "treated"}}


def test_columns_and_labels_get_the_plans_spelling(tmp_path):
    with pytest.raises(BadInput, match=r"no column 'score'.*`rename"):
        read_table(tmp_path, FILE, QUESTION)
    read = read_table(tmp_path, FILE, QUESTION, rename=RENAME)
    assert read == {"score": [1, 2], "group": ["treated", "control"]}
    read = read_table(tmp_path, FILE, QUESTION, rename=RENAME, only={"group": "treated"})
    assert read["score"] == [1]


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        ({"score": "Score (0-10)"}, "wrong way round"),
        ({"group": {"treated": "Treatment"}}, "wrong way round"),
        ({"Points": "score"}, "no column 'Points'"),
        ({"group": {"Treatmnt": "treated"}}, "Did you mean 'Treatment'"),
        ({"Score (0-10)": "Other"}, "already has a column"),
        ({"other": "spare", "Score (0-10)": "other"}, "already has a column"),
        ({"group": {"Treatment": "Control"}}, "already has the label"),
        ({"group": {"Treatment": "control", "control": "Treatment"}}, "already has the label"),
        ({"other": {"7": 70}}, "changes a value"),
        ({"other": {"7": "NA"}}, "changes a value"),
        ({"group": {"control": ""}}, "changes a value"),
    ],
)
def test_refuses(tmp_path, rename, message):
    with pytest.raises(BadInput, match=message):
        read_table(tmp_path, FILE, QUESTION, rename=rename)


@pytest.mark.parametrize("rename", [{"a": "x", "b": "X"}, {"g": {"a": "x", "b": "x"}}])
def test_two_spellings_cannot_get_one_name(rename):
    assert [p.location for p in Data(path="t", rename=rename).problems()] == [("rename",)]


def test_a_joined_file_is_renamed_too_and_cannot_be_shadowed(tmp_path):
    (tmp_path / "j.csv").write_text("id,Points\nb,4\na,3\n")
    join, mean = {"path": "j.csv", "key": "id"}, {"estimates": {"m": "mean(score)"}}
    rename = {"PID": "id", "Points": "score"}
    assert read_table(tmp_path, "PID,x\na,1\nb,2\n", mean, join=join, rename=rename) == {
        "score": [3, 4]
    }
    with pytest.raises(BadInput, match=r"j\.csv already has a column"):
        read_table(tmp_path, "id,x\na,1\nb,2\n", mean, join=join, rename={"x": "points"})


def test_a_stream_is_renamed(tmp_path):
    content = "Day,y,x\n2020-01-02,bad,1\n2020-01-01,good,2\n"
    stream = read_stream(tmp_path, content, rename={"Day": "when", "y": {"bad": 1, "good": 0}})
    assert stream.label.tolist() == [0, 1]
