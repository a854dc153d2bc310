from datetime import date

import pytest
from prereg.spec.load import load_plan
from prereg.spec.loading.tree import InvalidPlan
from prereg.spec.plan.data import Data
from prereg.spec.plan.slots import Slots, Windows


@pytest.mark.parametrize(
    ("every", "start", "end", "count", "first", "last"),
    [
        ("1 month", "2013-06-01", "2025-02-01", 140, "month:2013-06", "month:2025-01"),
        ("2 weeks", "2019-08-26", "2020-10-05", 29, "2w:2019-08-26", "2w:2020-09-21"),
        ("3 months", "2019-11-01", "2020-05-01", 2, "3m:2019-11", "3m:2020-02"),
        ("1 day", "2020-02-28", "2020-03-01", 2, "1d:2020-02-28", "1d:2020-02-29"),
    ],
)
def test_slots(every, start, end, count, first, last):
    slots = Slots(every=every, start=start, end=end)
    assert not list(slots.problems())
    assert (len(slots.ids()), slots.ids()[0], slots.ids()[-1]) == (count, first, last)
    assert slots.edges()[count:] == [date.fromisoformat(end)]


def test_windows_are_never_truncated():
    windows = Windows(train=4, test=12, stride=3)
    assert len(windows.cut(range(62))) == 16
    assert windows.cut(range(10, 30)) == [
        (range(10, 14), range(14, 26)),
        (range(13, 17), range(17, 29)),
    ]
    assert windows.cut(range(15)) == []


def test_a_single_run_needs_one_slot_to_evaluate():
    windows = Windows(train=4, test="rest")
    assert windows.cut(range(4)) == []
    assert windows.cut(range(5)) == [(range(4), range(4, 5))]
    assert windows.cut(range(62)) == [(range(4), range(4, 62))]


def slots(every, start, end):
    return {"slots": {"every": every, "start": start, "end": end}}


@pytest.mark.parametrize(
    ("entry", "location", "message"),
    [
        (slots("2 weeks", "2020-01-06", "2020-02-01"), ("slots", "end"), "ends at 2020-01-20"),
        (slots("1 month", "2020-01-06", "2020-03-06"), ("slots", "start"), "first day"),
        (slots("1 day", "2020-02-30", "2020-03-06"), ("slots", "start"), "not a day"),
        (slots("1 day", "2020-03-06", "2020-03-06"), ("slots", "end"), "1 to 100,000"),
        ({"windows": {"train": 1, "test": 2}}, ("windows",), "stride"),
        ({"time": {"year": "y"}}, ("time",), "`month`"),
        ({"rows": [9, 3]}, ("rows",), "lowest"),
        ({"dialect": {"encoding": "rot13"}}, ("dialect", "encoding"), "no known encoding"),
    ],
)
def test_problems(entry, location, message):
    [problem] = Data.model_validate({"path": "t.csv"} | entry).problems()
    assert problem.location == location and message in problem.message


def test_a_path_outside_the_study_is_refused_once():
    about = "format: 1\nversion: 1\ntitle: A test\nknown_at_lock: Nothing.\n"
    with pytest.raises(InvalidPlan) as caught:
        load_plan({"prereg/v1.yaml": (about + "data: {d: {path: ../t.csv}}").encode()})
    [mistake] = caught.value.mistakes
    assert mistake.location == ("data", "d", "path") and "inside" in mistake.message
