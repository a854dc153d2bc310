"""Locks and addenda of a study that collects to a size. All data are synthetic."""

import math

import pytest
from support import Repo
from sweep import amend, locked

PLAN = """\
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
data:
  t: {path: data/t.csv, person: id}
experiments:
  E: {kind: table, data: t}
samples:
  usable:
    experiment: E
    size: 12
    order: [id]
rules:
  significant: {cases: [{verdict: shown, when: p < alpha}, {verdict: not_shown}]}
questions:
  Q:
    hypothesis: It helps.
    sample: usable
    estimates: {gain: mean(y)}
    interval: {method: t}
    test: {method: t}
    rule: significant
"""
RULE = {"at": [6], "stop": "Q.gain.verdict == 'shown'", "spending": "pocock"}
SEQUENTIAL = PLAN.replace("size: 12", f"size: 12\n    interims: {RULE}")
LEVEL_AT_HALF = 0.05 * math.log(1 + (math.e - 1) / 2)  # Pocock's function
SMALLER = {"samples.usable.size": (12, 8)}
OTHER_TEST = {"questions.Q.estimates.gain": ("mean(y)", "mean(y - 1)")}


def blind(plan):
    return plan.replace("person: id", "person: id, blind: [y]")


def draft(tmp_path, plan):
    return Repo.create(tmp_path / "study", {"prereg/v1.yaml": plan, ".gitignore": "data/\n"})


def arrive(repo, people):
    repo.write("data/t.csv", "id,y\n" + "".join(f"{i},{i % 3 - 0.75}\n" for i in range(people)))


def counted(tmp_path, plan, people=8):
    repo = locked(draft(tmp_path, plan))
    arrive(repo, people)
    repo.prereg("run", "Q", expect=4)
    repo.commit()
    return repo


def answer(repo):
    return repo.prereg("run", "Q", "--json").json


def test_a_plan_whose_sample_is_short_has_no_original_verdict(tmp_path):
    repo = counted(tmp_path, PLAN)
    amend(repo, SMALLER)
    said = repo.prereg("run", "Q").out
    assert "Amended after results" in said and "8 of 12" in said
    original = answer(repo)["original"]
    assert (original["verdict"], original["strata"]) == ("not_computed", [])
    repo.prereg("report")
    for path in "Q/report.md", "Q/report.html", "deviations.md", "numbers.yml":
        assert "only 8 of 12" in repo.read(f"results/{path}")
    arrive(repo, 14)
    assert answer(repo)["original"] == original
    repo.prereg("verify")


def test_a_verdict_that_was_given_after_stopping_short_stays_in_view(tmp_path):
    repo = counted(tmp_path, PLAN)
    repo.prereg("deviate", "--reason", "The term ended.")
    before = answer(repo)["strata"]
    repo.commit()
    amend(repo, SMALLER)
    assert answer(repo)["original"]["strata"] == before


@pytest.mark.parametrize(
    ("change", "sizes"),
    [
        (SMALLER, [6, 8]),
        ({"samples.usable.interims.spending": ("pocock", "obrien_fleming")}, [6, 12]),
        ({"samples.usable.interims.at": ([6], [10])}, [6, 10, 12]),
        ({"samples.usable.interims": (RULE, None)}, [6, 12]),
    ],
)
def test_a_blind_interim_keeps_its_level_and_is_a_look_for_the_stopping(tmp_path, change, sizes):
    repo = counted(tmp_path, blind(SEQUENTIAL))
    amend(repo, change)
    arrive(repo, 12)
    repo.prereg("unblind", "--yes")
    found = answer(repo)
    assert found["standing"] == "amended_after_results"
    assert [each["n"] for each in found["interims"]] == sizes
    assert found["interims"][0]["alpha"] == pytest.approx(LEVEL_AT_HALF)
    repo.prereg("report")
    assert "alpha 0.03101, under prereg-v1" in repo.read("results/Q/report.md").replace("\\", "")
    assert "Possibly: the analysis of usable at 6" in repo.read("results/deviations.md")
    repo.prereg("verify")


@pytest.mark.parametrize(("people", "change"), [(4, SMALLER), (8, OTHER_TEST)])
def test_other_amendments_are_worded_as_made_while_blind(tmp_path, people, change):
    repo = counted(tmp_path, blind(SEQUENTIAL), people)
    amend(repo, change)
    arrive(repo, 12)
    repo.prereg("unblind", "--yes")
    said = repo.prereg("run", "Q").out
    assert "Amended while blind." in said and "after results" not in said


@pytest.mark.parametrize(
    ("plan", "step"),
    [
        (PLAN, "Next: collect. `prereg run --all` counts, and answers"),
        (blind(PLAN), "Next: collect. `prereg run --all` counts, `prereg run --all --blind`"),
        (blind(PLAN).replace("    size: 12\n    order: [id]\n", ""), "Next: `prereg run --all --b"),
    ],
    ids=["collecting", "both", "blind"],
)
def test_each_lock_names_a_step_that_works(tmp_path, plan, step):
    repo = draft(tmp_path, plan)
    arrive(repo, 4)
    assert step in repo.prereg("lock", "--yes").out
    repo.write("prereg/v2.yaml", "format: 1\nversion: 2\ntitle: More\nknown_at_lock: Nothing.\n")
    assert step in repo.prereg("lock", "--yes").out


@pytest.mark.parametrize(
    ("plan", "people", "said"),
    [
        (PLAN, 0, None),
        (PLAN.replace("size: 12", "size: 8"), 0, "Q, gain: a bootstrap of fewer"),
        (blind(PLAN).replace("size: 12", "size: 8"), 20, "Q, gain: a bootstrap of fewer"),
        (blind(PLAN), 4, None),
        (
            blind(PLAN)
            .replace("    size: 12\n    order: [id]\n", "")
            .replace("id,", "id, rows: 8,"),
            8,
            "Q, gain: a bootstrap of fewer",
        ),
        (SEQUENTIAL, 0, "Q, gain (the interim at 6): a bootstrap of fewer"),
        (SEQUENTIAL, 12, "Q, gain (the interim at 6): a bootstrap of fewer"),
    ],
    ids=["enough", "size", "blind", "blind so far", "blind rows", "interim", "interim with data"],
)
def test_too_few_units_are_judged_by_the_size_and_the_first_interim(tmp_path, plan, people, said):
    bootstrap = "interval: {method: bootstrap, replicates: 2000, seed: 1}"
    repo = draft(tmp_path, plan.replace("interval: {method: t}", bootstrap))
    if people:
        arrive(repo, people)
    ran = repo.prereg("lock", "--yes", accept_flaws=False, expect=None)
    assert (said or "Locked as") in " ".join(ran.text.split())
    assert bool(repo.git("tag")) == (said is None)


@pytest.mark.parametrize(("shift", "sizes"), [(0, [6, 12]), (50, [6])])
def test_an_interim_counts_and_decides_through_a_join(tmp_path, shift, sizes):
    plan = SEQUENTIAL.replace("experiments:", "  u: {path: data/u.csv, person: id}\nexperiments:")
    plan = plan.replace(
        "samples:", "  F: {kind: table, data: u}\nsamples:\n  later: {experiment: F}"
    )
    join = "{join: later, by: [id], unmatched: drop, reason: No outcome}"
    repo = locked(draft(tmp_path, plan.replace("order: [id]", f"order: [id]\n    steps: [{join}]")))
    outcomes = {i: i % 3 - 0.75 + shift for i in range(0, 30, 2)}

    def write(people):
        repo.write("data/t.csv", "id,age\n" + "".join(f"{i},40\n" for i in range(people)))
        rows = [f"{i},{y}\n" for i, y in outcomes.items() if i < people]
        repo.write("data/u.csv", "id,y\n" + "".join(rows))

    write(10)
    assert repo.prereg("run", "Q", expect=4).err.endswith("5 of 12.\n")
    write(14)
    ran = repo.prereg("run", "Q", expect=0 if shift else 4)
    assert ("7 of 12; the analysis at 6 went on" in ran.text) == (not shift)
    write(30)
    found = answer(repo)
    assert (found["standing"], [each["n"] for each in found["interims"]]) == ("registered", sizes)
    expected = sum(list(outcomes.values())[: sizes[-1]]) / sizes[-1]
    assert found["strata"][0]["estimates"]["gain"]["value"] == pytest.approx(expected)
    repo.prereg("verify")
