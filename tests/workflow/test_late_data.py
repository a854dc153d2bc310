"""Data that arrive after the lock."""

import json

import pytest
from support import Repo
from sweep import ROWS, amend, awaiting, locked, result, standing, table, table_plan, value
from trial import events

REASON = "--reason", "One more signed up."
MORE = [*ROWS, ("b", 40)]
ACCENTED = table([(*row, "Malmö") for row in ROWS], "group,y,place")


@pytest.fixture
def late(tmp_path):
    return awaiting(tmp_path)


def meets(repo, content):
    repo.write("t.csv", content)
    said = repo.prereg("run", "Q", expect=2).err
    assert "sav" not in said.lower()
    return said


def test_data_that_grow_to_their_size_have_arrived_as_planned(late):
    meets(late, table(ROWS[:4]))
    meets(late, table(ROWS[:4]))
    late.write("t.csv", table())
    found = result(late)
    assert [event["table"]["rows"] for event in events(late, "met")] == [4, 12]
    assert (found["standing"], found["arrived"]) == ("registered", ["t.csv"])
    assert found["disclosures"] == ["t.csv arrived after the lock, as planned."]


@pytest.mark.parametrize(
    "first",
    [table(MORE), table([*ROWS[:-1], ("b", "12x")]), ACCENTED.encode("cp1252")],
    ids=["trimmed", "a value edited", "unreadable and replaced"],
)
def test_data_that_changed_after_they_were_met_whole_are_a_deviation(late, first):
    meets(late, first)
    late.write("t.csv", table())
    found = result(late)
    assert (found["standing"], found["deviations"][0]["kind"]) == ("deviated", "data")


@pytest.mark.parametrize("rows", [MORE, ROWS[:-1]], ids=["more", "fewer"])
def test_another_size_is_a_deviation(late, rows):
    assert "prereg deviate" in meets(late, table(rows))
    late.prereg("deviate", *REASON)
    found = result(late)
    assert (found["standing"], found["strata"][0]["n"]) == ("deviated", len(rows))
    late.prereg("verify")


def test_a_run_that_is_refused_has_met_the_data_too(late):
    late.write("t.csv", table())
    late.prereg("run", "Q", "--set", "constants.least=1", expect=1)
    (late.path / "t.csv").unlink()
    amend(late, {"constants.least": (5, 1)}).write("t.csv", table())
    assert standing(late) == "amended_after_results"


def test_data_may_grow_after_a_run_that_was_refused_for_its_options(late):
    amend(late, {"data.t.rows": (12, [10, 12])}).write("t.csv", table(ROWS[:10]))
    late.prereg("run", "Q", "--pilot", expect=1)
    late.write("t.csv", table())
    assert standing(late) == "registered"


def test_a_copy_of_data_that_had_arrived_has_been_seen(late):
    late.write("t.csv", table())
    late.write("copy.csv", table(ROWS[::-1]))
    again = {"experiment": "F", "estimates": {"m": "mean(y)"}}
    amend(
        late,
        data={"c": {"path": "copy.csv"}},
        experiments={"F": {"kind": "table", "data": "c"}},
        questions={"R": again},
    )
    assert standing(late, "R") == "amended_after_results"


@pytest.mark.parametrize(
    ("content", "key", "setting"),
    [
        (ACCENTED.encode("cp1252"), "dialect", {"encoding": "cp1252"}),
        (table(header="group,outcome"), "rename", {"outcome": "y"}),
        (table().replace("b,", "treated,"), "rename", {"group": {"treated": "b"}}),
    ],
    ids=["encoding", "column", "label"],
)
def test_saying_how_unreadable_data_are_spelled_is_only_disclosed(late, content, key, setting):
    assert "`dialect` or `rename`" in meets(late, content)
    found = result(amend(late, {f"data.t.{key}": (None, setting)}))
    assert (found["standing"], value(found)) == ("registered", 2.5)
    assert "spelled" in found["disclosures"][0]


@pytest.mark.parametrize(
    ("content", "dialect"),
    [(table(MORE), {"footer": 1}), (table([*ROWS[:-1], ("b", "12x")]), {"missing": ["12x"]})],
    ids=["rows dropped as a footer", "values made missing"],
)
def test_a_dialect_that_changes_what_is_read_is_an_amendment(late, content, dialect):
    meets(late, content)
    amend(late, {"data.t.dialect": (None, dialect)})
    assert standing(late) == "amended_after_results"


def test_a_fault_in_one_question_spares_the_others_and_so_does_its_repair(tmp_path):
    late = awaiting(tmp_path, R={"estimates": {"gain": "mean(age)"}})
    late.write("t.csv", table([(*row, 30) for row in ROWS], "group,y,years"))
    for _ in range(2):  # the second time the file is pinned already
        ran = late.prereg("run", "--all", "--json", expect=2)
        assert [found["question"] for found in ran.json] == ["Q"] and "R has no result" in ran.err
    amend(late, {"data.t.rename": (None, {"years": "age"})})
    assert [standing(late, name) for name in "QR"] == ["registered", "registered"]


def test_the_index_tells_of_the_arrival_and_verify_counts(tmp_path):
    files = {"prereg/v1.yaml": table_plan({"rows": 12}), ".gitignore": "t.csv\n"}
    repo = locked(Repo.create(tmp_path / "study", files))
    repo.write("t.csv", table())
    assert "as planned" in repo.prereg("run", "Q").out.partition("All data")[0]
    repo.prereg("report")
    assert "as planned" in repo.read("results/index.md")
    repo.commit()
    last = repo.clone(tmp_path / "clone").prereg("verify").out.splitlines()[-1]
    assert last.startswith("0 of 1 result recomputed")


def test_renaming_a_label_that_a_question_names_is_more_than_spelling(tmp_path):
    late = awaiting(tmp_path, R={"where": "group != 'b'", "estimates": {"gain": "mean(y)"}})
    late.write("t.csv", ACCENTED.encode("cp1252"))
    spelling = {"data.t.dialect": (None, {"encoding": "cp1252"})}
    amend(late, spelling | {"data.t.rename": (None, {"group": {"a": "kept"}})})
    assert json.loads(late.read("prereg/v2.lock"))["respelled"] == ["R"]


def test_files_may_arrive_in_any_order_but_none_may_go(tmp_path):
    standings = []
    for name, lost in ("kept", 12), ("lost", 5):
        plan = table_plan({"path": "data/*.csv", "rows": 11})
        repo = locked(Repo.create(tmp_path / name, {"prereg/v1.yaml": plan}))
        for number in (5, 9, 10):
            repo.write(f"data/{number:02}.csv", table([ROWS[number]]))
        repo.prereg("run", "Q", expect=2)
        (repo.path / f"data/{lost:02}.csv").unlink(missing_ok=True)
        for number in [n for n in range(12) if n != lost][:11]:
            repo.write(f"data/{number:02}.csv", table([ROWS[number]]))
        standings.append(standing(repo))
        assert "npz" not in repo.git("status", "--porcelain", "--ignored", "-uall")
    assert standings == ["registered", "deviated"]


@pytest.mark.parametrize(("lines", "expected"), [(1, "registered"), (2, "amended_after_results")])
def test_a_footer_is_spelling_while_it_cuts_no_row(tmp_path, lines, expected):
    plan = table_plan({"rows": [8, 20]})
    repo = locked(Repo.create(tmp_path / "study", {"prereg/v1.yaml": plan}))
    meets(repo, table([*ROWS, ("Total", 160)]))
    amend(repo, {"data.t.dialect": (None, {"footer": lines})})
    assert standing(repo) == expected


def test_a_spelling_that_was_tried_post_hoc_is_an_amendment(late):
    late.write("t.csv", table(header="group,outcome"))
    result(late, "Q", "--posthoc", "try", *REASON, "--set", "data.t.rename={outcome: y}")
    amend(late, {"data.t.rename": (None, {"outcome": "y"})})
    assert standing(late) == "amended_after_results"


def test_data_that_were_committed_while_short_raise_no_alarm_until_their_pin_is_committed(late):
    late.write("t.csv", table(ROWS[:4]))
    late.commit()
    late.write("t.csv", table())
    assert [standing(late), standing(late)] == ["registered", "registered"]
    late.git("add", "results")
    late.git("commit", "-q", "-m", "Without the data")
    assert "t.csv differs from its pin" in late.prereg("check", expect=1).text
    late.commit()
    late.prereg("check")
