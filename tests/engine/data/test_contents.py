"""Tables are matched by what they hold."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from data_studies import saved, setup_of
from prereg.engine.data.tables.contents import contents_of
from prereg.engine.data.tables.source import DataSet
from prereg.spec.errors import BadInput, WrongSize

TEXT = "id,x,day,ok\né,1.5,2020-01-31,true\nb,,2020-02-01,false\nc,2,2020-02-02,true\n"
FRAME = pl.DataFrame(
    {
        "ok": [True, True, False],
        "x": [2, 1.5, None],
        "id": ["c", "é", "b"],
        "day": [date(2020, 2, 2), date(2020, 1, 31), date(2020, 2, 1)],
    },
    strict=False,
)


def contents(root, content, name="t.csv", first=None, **data):
    entry = {"path": saved(root, name, content), **data}
    return contents_of(setup_of(root, {"d": entry}), "d", first)


def test_the_digest_on_record_never_changes(tmp_path):
    assert contents(tmp_path, TEXT).digest[:16] == "ad27b5b57937340e"


def test_how_a_table_is_saved_does_not_matter(tmp_path):
    expected = contents(tmp_path, TEXT)
    FRAME.write_parquet(tmp_path / "t.parquet")
    FRAME.write_excel(tmp_path / "t.xlsx")
    FRAME.write_ndjson(tmp_path / "t.jsonl")
    for name in ("t.parquet", "t.xlsx", "t.jsonl"):
        assert contents(tmp_path, None, name) == expected
    german = TEXT.replace(",", ";").replace("1.5", '"1,50"').replace(";;", ";NA;")
    german = german.replace("\n", "\r\n").encode("cp1252")
    assert contents(tmp_path, german, dialect={"encoding": "cp1252"}, rows=99) == expected
    assert contents(tmp_path, TEXT.replace("id,", "who,")).digest == expected.digest


def test_values_that_change_rows_change_the_digest_but_not_the_columns(tmp_path):
    one, other = (contents(tmp_path, f"a,b\n{rows}") for rows in ("1,3\n2,4\n", "1,4\n2,3\n"))
    assert one.digest != other.digest and one.columns == other.columns
    wider = contents(tmp_path, "a,b,c\n1,3,x\n2,5,y\n").columns
    assert [wider[name] == one.columns[name] for name in "ab"] == [True, False]


def test_the_order_of_repeated_values_does_not_matter(tmp_path):
    rows = [f"{n},{n}\n" for n in range(6000)] + ["a,\n"] * 10_000
    one, other = (contents(tmp_path, "x,y\n" + "".join(order)) for order in (rows, rows[::-1]))
    assert one == other


def test_a_table_that_grew_begins_with_the_earlier_one(tmp_path):
    earlier, grown = contents(tmp_path, TEXT), TEXT + "d,0,2020-02-03,false\n"
    assert contents(tmp_path, grown, first=3) == earlier != contents(tmp_path, grown)


def test_patterns_joins_and_only_are_followed(tmp_path):
    saved(tmp_path, "p1.csv", "id,x\na,1\nb,2\n")
    saved(tmp_path, "p2.csv", "x,id\n3,c\n")
    join = {"path": saved(tmp_path, "j.csv", "id,y\nc,9\nb,8\n"), "key": "id"}
    parts = contents(tmp_path, None, "p*.csv", join=join, only={"x": [1, 3]})
    assert parts == contents(tmp_path, "id,x,y\na,1,\nc,3,9\n")


def test_a_matrix_counts(tmp_path):
    for name, value in {"a": 1, "b": 2}.items():
        np.savez(tmp_path / name, X=np.full((2, 2), value), y=[0, 1])
    assert contents(tmp_path, None, "a.npz").digest != contents(tmp_path, None, "b.npz").digest


def test_only_an_unreadable_file_is_an_error(tmp_path):
    assert contents(tmp_path, 'a,b\n"1,234",03/04/2020\n').rows == 1
    with pytest.raises(BadInput, match="line 3"):
        contents(tmp_path, "a,b\n1,2\n3\n")


def test_a_deviation_admits_another_size(tmp_path):
    setup = setup_of(tmp_path, {"d": {"path": saved(tmp_path, "t.csv", TEXT), "rows": 4}})
    with pytest.raises(WrongSize, match="has 3 rows"):
        DataSet(setup, "d")
    assert len(DataSet(replace(setup, any_size=["d"]), "d").rows) == 3
