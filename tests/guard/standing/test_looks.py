"""A look at a question's numbers is found by content, whatever it was called."""

import re
import sys

import pytest
from prereg.spec.load import load_plan
from support import Repo
from sweep import (
    COMMAND,
    ROWS,
    amend,
    experiment,
    locked,
    question,
    result,
    standing,
    sweep,
    sweep_plan,
    table,
    table_plan,
    value,
)
from trial import events

AMENDED, SEEN = "amended_after_results", "seen_before_lock"
QUIET = [*COMMAND, "--quiet"]


@pytest.fixture
def ran(tmp_path):
    repo = locked(sweep(tmp_path))
    result(repo)
    return repo


@pytest.mark.parametrize(
    ("seeds", "expected"), [((0, 1), SEEN), ((1, 2, 3), SEEN), ((2, 3), "registered")]
)
def test_a_pilot_is_a_look_at_the_cells_that_it_ran(tmp_path, seeds, expected):
    repo = sweep(tmp_path)
    assert "seen_before_lock" in repo.prereg("run", "Q", "--pilot").err
    repo.write(
        "prereg/v1.yaml",
        sweep_plan(experiments={"F": experiment(seeds)}, questions={"R": question("F")}),
    )
    assert standing(locked(repo), "R") == expected


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("t.csv", table(), SEEN),
        ("other.tsv", table(ROWS[::-1], separator="\t"), SEEN),
        ("t.csv", table([*ROWS, ("a", 3)]), SEEN),
        ("t.csv", table([(*row, n) for n, row in enumerate(ROWS)], "group,y,id"), SEEN),
        ("t.csv", table([(group, y + 0.5) for group, y in ROWS]), "registered"),
    ],
    ids=["same", "reordered", "extended", "another column", "other rows"],
)
def test_a_pilot_of_a_table_is_a_look_at_its_rows(tmp_path, path, content, expected):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": table_plan(), "t.csv": table()})
    result(repo, "Q", "--pilot")
    repo.write(path, content)
    repo.write("prereg/v1.yaml", table_plan({"path": path}))
    assert standing(locked(repo)) == expected


def test_a_blind_pilot_shows_and_keeps_nothing(tmp_path):
    repo = sweep(tmp_path)
    assert result(repo, "Q", "--pilot", "--blind") == {"tried": 4, "failed": []}
    assert [path.parent.name for path in repo.path.glob("results/*/**/*.*")] == ["ledger"]
    assert not events(repo, "complete") and not list(repo.path.glob(".git/prereg/objects/*"))
    found = result(locked(repo))
    assert found["standing"] == "registered" and "blind pilot" in found["disclosures"][0]
    repo.prereg("run", "Q", "--blind", expect=2)


def test_a_blind_pilot_names_an_exception_by_its_type_and_line(tmp_path):
    program = experiment(command=[sys.executable, "fit.py"], code=["fit.py"])
    repo = sweep(tmp_path, experiments={"E": program})
    repo.write("fit.py", 'print("slope -2.91 ***")\nopen("plots/auc_0.8371.png")\n')
    said = repo.prereg("run", "Q", "--pilot", "--blind", expect=4).text
    assert "(FileNotFoundError in fit.py, line 2)" in said
    assert "slope" not in said and "8371" not in said


@pytest.mark.parametrize(("is_read", "expected"), [(False, "registered"), (True, SEEN)])
def test_the_log_of_a_blind_pilot_is_a_look_once_it_is_read(
    tmp_path, monkeypatch, is_read, expected
):
    repo = sweep(tmp_path)
    monkeypatch.setenv("CHATTY", "1")
    said = repo.prereg("run", "Q", "--pilot", "--blind", expect=4).text
    assert "exited with code" in said and "score" not in said
    assert [path.parent.name for path in repo.path.glob("results/*/**/*.*")] == ["ledger"]
    monkeypatch.delenv("CHATTY")
    if is_read:
        assert re.search(r"score \d", repo.prereg("logs").out)
    found = result(locked(repo))
    assert found["standing"] == expected
    assert is_read or not any("a pilot was run" in line for line in found["disclosures"])


@pytest.mark.parametrize(
    "where",
    ["not undefined(score)", "not undefined(score + seed)", "seed < 9 and not undefined(score)"],
)
def test_cells_count_as_read_where_only_their_rows_can_tell(tmp_path, where):
    repo = sweep(tmp_path, questions={"Q": question(where=where)})
    result(repo, "Q", "--pilot")
    assert standing(locked(repo)) == SEEN


@pytest.mark.parametrize(
    "twin",
    [
        experiment(command=QUIET),
        experiment(command=QUIET, cells=[{"method": ["old", "new"], "seed": [0, 1], "pad": 1}]),
        experiment(
            command=[*COMMAND[:3], "{run}"], cells=[{"method": ["old", "new"], "run": [0, 1]}]
        ),
    ],
    ids=["an idle option", "an idle factor", "a renamed factor"],
)
def test_a_twin_that_measures_the_same_has_been_seen(ran, twin):
    """Its process id differs in every run, as a timing would."""
    units = ["run" if "run" in twin["cells"][0] else "seed"]
    amend(ran, experiments={"F": twin}, questions={"R": question("F", units=units)})
    assert standing(ran, "R") == AMENDED


def test_a_known_baseline_costs_nothing_until_a_verdict_follows_from_it(tmp_path):
    only_old = experiment(cells=[{"method": "old", "seed": [0, 1]}])
    level = {"experiment": "E", "estimates": {"level": "mean(score)"}}
    repo = locked(sweep(tmp_path, experiments={"E": only_old}, questions={"Q": level}))
    result(repo)
    both = {"gain": "mean(new.score - old.score)", "base": "mean(old.score)"}
    questions = {
        "R": question("F"),
        "S": question("F", estimates=both),
        "T": {"experiment": "F", "where": "method == 'new'", "estimates": {"m": "mean(score)"}},
    }
    amend(repo, experiments={"F": experiment()}, questions=questions)
    assert [standing(repo, name) for name in questions] == ["registered", AMENDED, "registered"]
    assert "baseline" in result(repo, "R")["disclosures"][0]


def test_a_gate_on_a_known_verdict_is_no_look(ran):
    gated = question("F", gate="Q.gain.verdict == 'flat'")
    amend(ran, experiments={"F": experiment((2, 3))}, questions={"R": gated})
    assert standing(ran, "R") == "registered"


def test_numbers_taken_from_a_known_question_have_been_seen(ran):
    derived = {"from": {"question": "Q"}, "estimates": {"twice": "2 * mean(value)"}}
    assert standing(amend(ran, questions={"R": derived}), "R") == AMENDED


def test_withdrawing_and_renaming_washes_nothing_although_the_cells_are_noisy(ran, monkeypatch):
    monkeypatch.setenv("NOISY", "1")
    ran.prereg("withdraw", "prereg-v1", "--reason", "A typo.")
    ran.write(
        "prereg/v1.yaml",
        sweep_plan(experiments={"F": experiment(command=QUIET)}, questions={"R": question("F")}),
    )
    ran.commit()
    assert standing(locked(ran), "R") == AMENDED


def test_a_pilot_in_a_folder_that_was_left_behind_still_counts(tmp_path):
    repo = sweep(tmp_path)
    result(repo, "Q", "--pilot")
    (repo.path / "results").rename(repo.path / "old")
    (repo.path / "first").mkdir()
    (repo.path / "old").rename(repo.path / "first/results")
    repo.commit()
    assert standing(locked(repo.clone(tmp_path / "clone"))) == SEEN


def test_what_cannot_change_a_measurement_draws_no_new_numbers(tmp_path, monkeypatch):
    monkeypatch.setenv("NOISY", "1")
    repo = locked(sweep(tmp_path))
    before = result(repo)
    idle = {"data.base.source": ("the lab", "the archive"), "experiments.E.timeout": (None, 60)}
    after = result(amend(repo, idle | {"experiments.E.packages": (None, ["numpy"])}))
    assert (after["standing"], value(after), len(events(repo, "started"))) == (
        "registered",
        value(before),
        4,
    )
    assert len(after["changes"]) == 3


def test_the_reviewer_is_told_each_change_and_every_earlier_verdict(ran):
    result(amend(ran, {"constants.least": (5, 1)}))
    found = result(amend(ran, {"constants.least": (1, 9)}))
    assert [(c["old"], c["new"]) for c in found["changes"]] == [(5, 1), (1, 9)]
    assert [(e["standing"], e["verdicts"]) for e in found["earlier"]] == [
        ("registered", {"gain": "flat"}),
        (AMENDED, {"gain": "up"}),
    ]
    report = ran.read("results/Q/report.md")
    assert "On reflection" in report and "Earlier verdicts" in report
    ran.commit()
    last = ran.clone(ran.path.with_name("clone")).prereg("verify").out.splitlines()[-1]
    assert last == "Verified. 1 of 1 result recomputed."


@pytest.mark.parametrize(
    ("rows", "expected"),
    [(ROWS[::-1], SEEN), (ROWS[1:4], SEEN), ([(g, y + 0.5) for g, y in ROWS], "registered")],
    ids=["the same rows", "some of them", "other rows"],
)
def test_new_ids_hide_no_pilot(tmp_path, rows, expected):
    piloted = table([(n, *row) for n, row in enumerate(ROWS)], "id,group,y")
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": table_plan(), "t.csv": piloted})
    result(repo, "Q", "--pilot")
    repo.write("t.csv", table([(f"x{n}", *row) for n, row in enumerate(rows)], "id,group,y"))
    repo.write("u.csv", repo.read("t.csv"))
    repo.write("prereg/v1.yaml", table_plan({"path": "u.csv"}))
    found = result(locked(repo))
    assert found["standing"] == expected
    assert ("related data" in str(found["disclosures"])) == (expected == "registered")


def test_a_new_part_has_its_own_standing_in_every_output(tmp_path):
    repo = locked(Repo.create(tmp_path, {"prereg/v1.yaml": table_plan(), "t.csv": table()}))
    assert "part_standings" not in result(repo)
    repo.write(
        "prereg/v2.yaml",
        "{format: 1, version: 2, title: More, known_at_lock: Q., changes: [{reason: Asked for.,"
        " path: questions.Q.parts, from: null, to: {strict: {where: y > 10}}}]}",
    )
    for command in ("plan",), ("lock", "--yes"):
        said = repo.prereg(*command).out
        assert f"Q.strict will be {AMENDED}" in said and "of Q will" not in said
    assert f"part strict: {AMENDED}" in repo.prereg("run", "Q").out
    found = result(repo)
    assert (found["standing"], found["tag"]) == ("registered", "prereg-v1")
    assert found["part_standings"]["strict"]["standing"] == AMENDED
    assert f"Q.strict.standing\t{AMENDED}" in repo.prereg("report", "--keys").out
    repo.prereg("report")
    for path in "index.md", "Q/report.md":
        assert "Standing of the part strict" in repo.read(f"results/{path}")
    assert AMENDED in repo.read("results/Q/tables/strict.estimates.csv")
    assert AMENDED not in repo.read("results/Q/tables/estimates.csv")
    assert f"part strict is {AMENDED}" in repo.prereg("status").out
    assert "require{Q.strict}" in next(repo.path.glob("results/**/numbers.tex")).read_text()
    plan = load_plan({f"prereg/v{n}.yaml": repo.read(f"prereg/v{n}.yaml").encode() for n in (1, 2)})
    parts = plan.questions["Q"].model_dump(by_alias=True)["parts"]
    assert standing(amend(repo, {"questions.Q.parts": (parts, None)})) == AMENDED


def test_person_is_an_amendment_only_where_an_own_function_takes_its_ids_from_it(tmp_path):
    own = {"functions": {"f": "own.py:f"}, "estimates": {"m": "f(y)"}}
    own["interval"] = {"method": "bootstrap", "replicates": 200}
    files = {"prereg/v1.yaml": table_plan(R=own), "own.py": "def f(y):\n    return y.mean()\n"}
    files["t.csv"] = table([(n, g, y + 0.5) for n, (g, y) in enumerate(ROWS)], "id,group,y")
    repo = locked(Repo.create(tmp_path, files))
    result(repo, "R")
    amend(repo, {"data.t.person": (None, "id")})
    assert [standing(repo, name) for name in "QR"] == ["registered", AMENDED]
