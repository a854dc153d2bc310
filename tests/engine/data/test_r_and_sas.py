"""Synthetic files of R and SAS."""

import gzip
from datetime import date
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from data_studies import read_table
from prereg.spec.errors import BadInput

SAVED = Path(__file__).parent / "saved"
COLUMNS = {
    "id": [1, 2, 3, 4],
    "x": [0.1, None, 3, -4.5],
    "word": ["Malmö", None, "Zürich", "b"],
}
OF_R = {
    "n": [1, None, 3, 4],
    "ok": [True, False, None, True],
    "arm": ["drug", "placebo", None, "drug"],
    "day": ["2020-01-01", None, "1969-12-31", "2020-01-04"],
    "at": ["2020-01-01T09:30:00", None, "2020-01-02T23:00:00", "2020-07-04T10:00:00"],
    "spelled": [11, 12, 13, 14],
    "z": [-1, 0, 1, 0],
    "coded": ["low", "high", None, "high"],
}


def read(folder, name, content, columns):
    return read_table(folder, content, {"by": list(columns)}, name=name)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("rows.rds", COLUMNS | OF_R), ("old.rds", COLUMNS | OF_R), ("rows.sas7bdat", COLUMNS)],
)
def test_reads_what_another_program_wrote(tmp_path, name, expected):
    assert read(tmp_path, name, (SAVED / name).read_bytes(), expected) == expected


@pytest.mark.parametrize("version", [5, 8])
def test_reads_a_transport_file(tmp_path, version):
    frame = pd.DataFrame(COLUMNS | {"day": [date(2020, 1, day) for day in range(1, 5)]})
    pyreadstat.write_xport(frame, tmp_path / "t.xpt", file_format_version=version)
    expected = COLUMNS | {"day": [f"2020-01-0{day}" for day in range(1, 5)]}
    assert read(tmp_path, "t.xpt", None, expected) == expected
    with pytest.raises(BadInput, match="ends within a record"):
        read(tmp_path, "t.xpt", (tmp_path / "t.xpt").read_bytes()[:-7], expected)


def test_an_rds_file_must_hold_a_data_frame(tmp_path):
    with pytest.raises(BadInput, match="holds no data frame"):
        read(tmp_path, "t.rds", (SAVED / "list.rds").read_bytes(), ["x"])


@pytest.mark.parametrize("name", ["t.rds", "t.xpt", "t.sas7bdat"])
@pytest.mark.parametrize("content", [b"", b"x\n1\n", b"X\n1\n"])
def test_another_file_of_that_name_is_refused(tmp_path, name, content):
    with pytest.raises(BadInput, match="cannot be read"):
        read(tmp_path, name, content, ["x"])


def test_an_rds_file_that_was_cut_short_is_refused(tmp_path):
    whole = gzip.decompress((SAVED / "rows.rds").read_bytes())
    for length in range(0, len(whole), 53):
        with pytest.raises(BadInput, match="cannot be read"):
            read(tmp_path, "t.rds", whole[:length], ["x"])
