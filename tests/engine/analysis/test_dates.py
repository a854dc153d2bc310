"""Dates compare as dates, and a day includes its hours."""

from datetime import datetime

import polars as pl
import pytest
from asking import ask, estimate
from prereg.spec.errors import BadInput

TIMES = [
    datetime(2026, 3, 1, 9),
    datetime(2026, 3, 2),
    datetime(2026, 3, 2, 15),
    datetime(2026, 11, 3),
]
FORMS = {
    "typed": pl.Series(TIMES),
    "zoned": pl.Series(TIMES).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
    "iso": [each.isoformat() for each in TIMES],
    "loose": ["2026-3-1 9:00", "2026/3/2 00:00", "2026-03-02T17:00+02:00", "2026-11-3 0:00"],
}
X = [1, 2, 4, 8]  # the sum tells which rows were kept


@pytest.mark.parametrize("at", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("where", "total"),
    [
        ("at <= '2026-03-02'", 7),
        ("at > '2026-03-02'", 8),
        ("at == '2026-03-02'", 6),
        ("at not in ['2026-3-2', '2026-11-03']", 1),
        ("'2026-3-2' <= at < '2026-4-1'", 6),
        ("at < '2026-03-02 15:00'", 3),
        ("at >= '2026-03-02T16:00+01:00'", 12),
        ("at <= '2026-03'", 7),
    ],
)
def test_conditions(at, where, total):
    assert estimate("sum(x)", {"at": at, "x": X}, where=where).value == total


def test_arms_columns_and_strata():
    columns = {"at": TIMES, "day": [each.date() for each in TIMES], "x": X}
    assert estimate("sum(a.x)", columns, arms={"a": {"at": "2026-3-2"}}).value == 6
    assert estimate("sum(at <= day)", columns).value == 4
    rule = {"cases": [{"verdict": "late", "when": "day >= '2026-3-2'"}, {"verdict": "early"}]}
    strata = ask({"by": ["day"], "decide": "r"}, columns, rules={"r": rule}).strata
    assert [each.verdict for each in strata] == ["early", "late", "late"]
    assert strata[0].by == {"day": "2026-03-01"}


@pytest.mark.parametrize(
    "where", ["at > '02/03/2026'", "at != '2 March 2026'", "at < '2026-02-30'"]
)
def test_what_is_no_clear_date_is_refused(where):
    with pytest.raises(BadInput, match="Write the year first"):
        estimate("sum(x)", {"at": TIMES, "x": X}, where=where)


def test_a_blank_date_is_left_out_and_a_word_among_dates_is_not_ordered():
    columns = {"at": [None, "2026-03-01", "pending", "2026-03-02"], "x": X}
    assert estimate("sum(x)", columns, where="at != '2026-3-1'").value == 12
    with pytest.raises(BadInput, match="pending"):
        estimate("sum(x)", columns, where="at > '2026-03-01'")
