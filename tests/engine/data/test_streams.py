import io
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
from data_studies import documented_entries, read_stream, setup_of
from downloads import write_bodmas, write_lamda
from hypothesis import given
from hypothesis import strategies as st
from prereg.engine.data.streams import features, open_stream, shards
from prereg.spec.errors import BadInput
from support import shared

PARTS = {"time": {"year": "a", "month": "b", "day": "c"}}


def times_of(root, values, **data):
    lines = [f"{value}\t{at % 2}\t{at}\n" for at, value in enumerate(values)]
    content = "when\ty\tx\n" + "".join(lines)
    stream = read_stream(root, content, **data)
    in_file = np.argsort(stream.features(np.arange(len(values)))[:, 0])
    return stream.time[in_file].tolist()


def test_spellings_of_one_instant(tmp_path):
    spellings = [
        *["2020-09-03 14:05:00", "2020-09-03T14:05Z", "2020-09-03 14:05:00+00:00"],
        *["2020-09-03T16:05:00.000+0200", "2020-09-04T00:05:00+10", "2020-09-03 08:35-05:30"],
        *["20200903T140500Z", "2020/9/3 14:05 UTC", "3 Sept 2020 2:05 PM", "03-Sep-20 14:05"],
        *["September 3rd, 2020, 2:05pm", "Thu, 03 Sep 2020 14:05:00 GMT", "03SEP2020 14:05"],
    ]
    assert set(times_of(tmp_path, spellings)) == {datetime(2020, 9, 3, 14, 5)}


@given(
    st.lists(
        st.tuples(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), st.integers(-720, 840)),
        min_size=2,
    )
)
def test_iso_times_agree_with_python(tmp_path_factory, pairs):
    stamps = [time.replace(tzinfo=timezone(timedelta(minutes=zone))) for time, zone in pairs]
    read = times_of(tmp_path_factory.mktemp("iso"), [stamp.isoformat() for stamp in stamps])
    assert read == [stamp.astimezone(UTC).replace(tzinfo=None) for stamp in stamps]


def test_a_registered_format(tmp_path):
    read = times_of(tmp_path, ["0", "1600000000"], dialect={"dates": "%s"})
    assert read == [datetime(1970, 1, 1), datetime(2020, 9, 13, 12, 26, 40)]


def test_parquet_times_in_a_zone(tmp_path):
    when = pl.Series([datetime(2020, 1, 1, 1)] * 2).dt.replace_time_zone("Europe/Berlin")
    pl.DataFrame({"when": when, "y": [True, False], "x": [True, False]}).write_parquet(
        tmp_path / "t.parquet"
    )
    stream = read_stream(tmp_path, None, name="t.parquet")
    assert stream.time.tolist() == [datetime(2020, 1, 1)] * 2
    assert stream.label.tolist() == stream.features(np.arange(2))[:, 0].tolist() == [1, 0]


def test_parts_of_a_date(tmp_path):
    stream = read_stream(tmp_path, "a,b,c,y,x\n2020,JULY,1,1,0\n2020.0,02,29,0,0\n", **PARTS)
    assert stream.time.tolist() == [datetime(2020, 2, 29), datetime(2020, 7, 1)]


GOOD = "when,y,x\n2020-01-01,1,1\n2020-01-02,0,2\n2020-01-03,0,3\n"


@pytest.mark.parametrize(
    ("content", "data", "message"),
    [
        (GOOD + "soon,0,1", {}, "t.csv, line 5, column 'when': 'soon' is not a date"),
        (GOOD + "2020-01-01 25:00,0,1", {}, "line 5.*is not a date"),
        (GOOD + ",0,1", {}, "line 5.*an empty value is not a date"),
        (GOOD + "2020-01-04,2,1", {}, "line 5, column 'y': '2' is neither '1' nor '0'"),
        (GOOD + "2020-01-04,,1", {}, "line 5, column 'y': an empty value is neither"),
        (GOOD + "2020-01-04,0,", {}, "line 5, column 'x': an empty value is not a finite"),
        (GOOD + "2020-01-04,0,1e39", {}, "line 5, column 'x': '1e39' is not a finite"),
        (GOOD + "2020-01-04,0,many", {"sparse": True}, "line 5, column 'x': 'many' is not a"),
        (GOOD, {"label": {"column": "y", "positive": "spam"}}, "hold 'spam'.*has '0', '1'"),
        (GOOD, {"features": ["z"]}, "no column 'z'"),
        (GOOD, {"features": ["z*"]}, r"no column 'z\*'"),
        (GOOD, {"features": ["x", "Y"]}, "although it is the label"),
        (GOOD, {"only": {"x": 9}}, "No row of t.csv has 9 in 'x'"),
        (GOOD, {"id": {"column": "x", "pattern": "[12]"}}, "line 4.*is not an id"),
        (GOOD, {"id": {"column": "x", "pattern": "("}}, "no regular expression"),
        (GOOD, {"dialect": {"dates": "%Q"}, "time": "x"}, "dialect.dates"),
        ("a,b,c,y,x\n2020,Juli,1,1,0\n", PARTS, "line 2, column 'b': 'Juli' is not a month"),
        ("a,b,c,y,x\n2021,Feb,29,1,0\n", PARTS, "line 2, column 'c': '29' is no day"),
    ],
)
def test_says_which_value_is_bad(tmp_path, content, data, message):
    with pytest.raises(BadInput, match=message):
        read_stream(tmp_path, content, **data)


def test_a_label_is_one_class_however_it_is_spelled(tmp_path):
    rows = "".join(f"2020-01-01,{y},0\n" for y in ["1", "1.0", "TRUE", "0", "no", "-0.0"])
    assert read_stream(tmp_path, "when,y,x\n" + rows).label.tolist() == [1, 1, 1, 0, 0, 0]


def test_order_is_time_then_lower_cased_id_then_place(tmp_path):
    rows = ["02,a,0", "01,B,1", "01,a,2", "01,b,3", "01,A,4"]
    content = "when,id,x,y\n" + "".join(f"2020-01-{row},{at % 2}\n" for at, row in enumerate(rows))
    for data, expected in [({"id": {"column": "id"}}, [2, 4, 1, 3, 0]), ({}, [1, 2, 3, 4, 0])]:
        stream = read_stream(tmp_path, content, **data)
        assert stream.features(np.arange(5))[:, 0].tolist() == expected


def test_a_pattern_keeps_the_files_order_and_leaves_out_the_label(tmp_path):
    content = "f2,when,f10,y,f1\n1,2020-01-01,2,0,3\n1,2020-01-01,2,1,3\n"
    assert read_stream(tmp_path, content, features=["*"]).names == ["f2", "f10", "f1"]


def test_the_month_stands_in_for_a_time_that_is_missing_or_outside_it(tmp_path):
    (tmp_path / "m.csv").write_text("key,added\nC,2020-04-09\nA,2020-03-05 10:00:00\nD,\n")
    content = "k,month,y,x\n" + "".join(f"{k},2020-03,{x % 2},{x}\n" for x, k in enumerate("abcd"))
    stream = read_stream(
        tmp_path,
        content,
        join={"path": "m.csv", "key": "k", "its_key": "key"},
        time={"column": "added", "within_month": "month"},
    )
    assert stream.time.tolist() == [datetime(2020, 3, 1)] * 3 + [datetime(2020, 3, 5, 10)]
    assert stream.stand_ins == 3


@pytest.mark.parametrize(
    ("joined", "key", "message"),
    [
        ("k,when\na,2020-01-01\n", None, "1 rows and t.csv has 2"),
        ("k,when\na,2020-01-01\nA,2020-01-02\n", "k", "m.csv, line 2.*occurs more than once"),
        ("k,when\na,2020-01-01\n", "k", "t.csv, line 3, which has no match in m.csv"),
        ("k,when\nz,2020-01-01\n", "k", "Check `join.key`"),
        ("k,when\nb,03/04/2020\na,2020-01-01\n", "k", "m.csv, line 2.*`join.dialect.dates"),
    ],
)
def test_a_join_that_does_not_fit(tmp_path, joined, key, message):
    (tmp_path / "m.csv").write_text(joined)
    with pytest.raises(BadInput, match=message):
        read_stream(tmp_path, "k,y,x\na,1,1\nb,0,2\n", join={"path": "m.csv", "key": key})


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", ["t.npz", "fortran.npz", "t.parquet"])
@pytest.mark.parametrize("shard_rows, small", [(7, 0), (7, 10**6), (1000, 10**6)])
def test_any_rows_of_any_shards(tmp_path, monkeypatch, sparse, name, shard_rows, small):
    monkeypatch.setattr(features, "SHARD_CELLS", 3 * shard_rows)
    monkeypatch.setattr(features, "SPARSE_ROWS", shard_rows)
    monkeypatch.setattr(shards, "SMALL_BYTES", small)
    monkeypatch.setattr(features, "READ_CELLS", 2 * shard_rows)
    rng = np.random.default_rng(0)
    matrix = rng.choice([0.0, -0.0, 0.1, 2.0], (60, 3))
    columns = {"when": np.datetime64("2020-01-01") + rng.permutation(60), "y": np.arange(60) % 3}
    if name == "t.parquet":
        pl.DataFrame(columns).hstack(pl.DataFrame(matrix)).write_parquet(tmp_path / name)
    else:
        stored = np.asfortranarray(matrix) if "fortran" in name else matrix
        (tmp_path / name).write_bytes(npz(X=stored, **columns))
    wanted = ["column_*" if name == "t.parquet" else "X"]
    stream = read_stream(
        tmp_path, None, name=name, features=wanted, sparse=sparse, only={"y": [0, 1]}
    )
    kept = columns["y"] < 2
    expected = matrix[kept][np.argsort(columns["when"][kept])].astype(np.float32)
    for rows in (rng.integers(0, 40, 100), np.array([], int)):
        taken = stream.features(rows)
        assert taken.dtype == np.float32
        assert np.array_equal(taken.toarray() if sparse else taken, expected[rows])
    equal = (expected[:, None] == expected).all(axis=2)
    assert np.array_equal(stream.vector[:, None] == stream.vector, equal)


def test_a_matrix_with_a_hole(tmp_path):
    content = npz(X=[[1, 2], [3, np.nan]], y=[0, 1], when=["2020-01-01"] * 2)
    with pytest.raises(BadInput, match=r"t\.npz, row 2, column 'X_1': nan"):
        read_stream(tmp_path, content, name="t.npz", features=["X"])


def test_lamda_as_documented(tmp_path):
    apps = write_lamda(tmp_path, rows=1_200).sort("added", "hash")
    stream = open_stream(setup_of(tmp_path, documented_entries()), "lamda")
    files = pl.read_parquet(tmp_path / "data/lamda/Baseline/*/*.parquet")
    expected = apps.select("hash").join(files, "hash", maintain_order="left")
    assert stream.dropped == {"invalid_id": 1, "invalid_label": 1, "invalid_time": 1}
    assert stream.time.tolist() == [datetime.fromisoformat(added) for added in apps["added"]]
    assert stream.label.tolist() == apps["label"].to_list()
    assert stream.names == [f"feat_{at}" for at in range(24)]
    assert np.array_equal(stream.features(np.arange(1_200)).toarray(), expected[stream.names])


def test_bodmas_as_documented(tmp_path):
    samples = write_bodmas(tmp_path, rows=4_000)
    stream = open_stream(setup_of(tmp_path, documented_entries()), "bodmas")
    placeholders = [f"{day} 00:00:00" for day in ("2015-01-01", "2018-02-01", "2020-01-01")]
    rows = sorted(
        (stamp[:19], sha.lower(), at)
        for at, (sha, stamp) in enumerate(samples["sha", "timestamp"].rows())
        if stamp[:19] not in placeholders
    )
    arrays, order = np.load(tmp_path / "data/bodmas/bodmas.npz"), [at for *_, at in rows]
    assert stream.dropped == {"placeholder": 4_000 - len(rows)}
    assert np.array_equal(stream.label, arrays["y"][order])
    assert np.array_equal(stream.features(np.arange(len(rows))), arrays["X"][order])


def test_a_placeholder_is_a_midnight_that_enough_rows_share(tmp_path):
    stamps = ["2020-01-01"] * 3 + ["2020-01-02"] * 2 + ["2020-01-03 00:00:01"] * 3
    content = "when,y,x\n" + "".join(f"{stamp},{at % 2},0\n" for at, stamp in enumerate(stamps))
    stream = read_stream(tmp_path, content, drop_midnights_shared_by=3)
    assert stream.dropped == {"placeholder": 3}
    assert stream.time[0] == np.datetime64("2020-01-02")


def test_entries_that_are_only_cut_differently_share_a_stream(tmp_path):
    (tmp_path / "t.csv").write_text(GOOD)
    a = {
        "path": "t.csv",
        "time": "when",
        "label": {"column": "y", "positive": 1},
        "features": ["x"],
    }
    others = {"b": a | {"windows": {"train": 1, "test": "rest"}}, "c": a | {"only": {"x": [1, 2]}}}
    setup = setup_of(tmp_path, {"a": a, **others})
    assert open_stream(setup, "a") is open_stream(setup, "b")
    assert len(open_stream(setup, "c").time) == 2
    before = open_stream(setup, "a").key
    assert read_stream(tmp_path, GOOD + "2020-01-04,0,4").key != before


def test_rows_that_a_filter_cannot_judge_are_counted(tmp_path):
    content = "when,y,x,site\n" + "".join(
        f"2020-01-01,{row}\n" for row in ["1,0,a", "0,0,a", "0,0,"]
    )
    assert read_stream(tmp_path, content, only={"site": "a"}).dropped == {"missing_site": 1}


def test_one_file_of_bookings_serves_as_two_hotels(tmp_path):
    content = shared("examples/bookings/data/hotel_bookings.csv.gz").read_bytes()
    parts = {"year": "year", "month": "month", "day": "day_of_month"}
    entry = {
        "time": {key: f"arrival_date_{part}" for key, part in parts.items()},
        "label": {"column": "is_canceled", "positive": 1},
        "features": ["lead_time", "adr"],
    }
    bookings = pl.read_csv(content, columns=["hotel", "is_canceled"])
    for (hotel,), rows in bookings.group_by("hotel"):
        stream = read_stream(tmp_path, content, name="t.csv.gz", only={"hotel": hotel}, **entry)
        assert (len(stream.label), stream.label.sum()) == (rows.height, rows["is_canceled"].sum())
        assert stream.time[[0, -1]].tolist() == [datetime(2015, 7, 1), datetime(2017, 8, 31)]
