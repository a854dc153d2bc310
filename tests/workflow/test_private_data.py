"""Nothing about a single private row, and nothing that a program prints, goes where git commits."""

import json
import subprocess

import pytest
from support import Repo
from sweep import HEAD, RULES, amend, locked, result

# Each marker is planted in one kind of private place.
ID, VALUE, FILE, HEADER, TOKEN, LABEL = MARKERS = [
    "MRNq",
    "98.7654",
    "fileq",
    "headq",
    "tokq",
    "labq",
]
PROGRAM = """\
import csv, glob, json, os, sys
rows = [row for file in sorted(glob.glob("visits/*.csv")) for row in csv.DictReader(open(file))]
print(os.environ["API_TOKEN"], rows)
if sys.argv[1] == "crash":
    sys.exit(f"denied: {os.environ['API_TOKEN']} for {rows[0]}")
output = {
    "rows": [{"id": row["id"], "y": float(row["y"])} for row in rows],
    "value": {"id": "a", "y": rows[0]["id"]},
    "key": {rows[0]["id"]: 1},
}
json.dump(output[sys.argv[1]], open(os.environ["PREREG_OUTPUT"], "w"))
"""
OWN = "import os\ndef broken(ids):\n    raise ValueError(os.environ['API_TOKEN'] + ids[0])\n"
PAIRED = {"units": ["id"], "estimates": {"gain": "mean(y - x)"}, "rule": "gain"}
QUESTIONS = {
    "Q": PAIRED | {"eligible": "y < 50", "flags": {"low": "x < 2"}, "interval": {"method": "t"}},
    "rows": {"where": "y < 50 and site == 'a'", "estimates": {"m": "mean(y)"}},
    "holes": PAIRED | {"estimates": {"m": "mean(z)"}},
    "strata": {"by": ["site"], "estimates": {"m": "mean(y)"}},
    "own": {"functions": {"broken": "own.py:broken"}, "estimates": {"m": "broken(id)"}},
    "late": PAIRED | {"experiment": "L", "eligible": "y < 50"},
    "made": {
        "experiment": "P",
        "where": "mode == 'rows'",
        "units": ["id"],
        "eligible": "y < 50",
        "estimates": {"m": "mean(y)"},
    },
}
PLAN = HEAD | {
    "version": 1,
    "constants": {"least": 1},
    "rules": RULES,
    "data": {
        "visits": {"path": "visits/*.csv", "person": "id"},
        "late": {"path": "late/*.csv", "rows": 6},
    },
    "experiments": {
        "T": {"kind": "table", "data": "visits"},
        "L": {"kind": "table", "data": "late"},
        "P": {
            "kind": "command",
            "command": ["python", "make.py", "{mode}"],
            "code": ["make.py"],
            "data": ["visits"],
            "measures": ["y"],
            "labels": ["id"],
            "cells": [{"mode": ["rows", "crash", "value", "key"]}],
        },
    },
    "questions": {name: {"experiment": "T"} | each for name, each in QUESTIONS.items()},
}


def write_visits(repo, folder, numbers):
    for n in numbers:
        y, z, site = (VALUE, "", LABEL) if n == 0 else (n * n % 7 + 3, n, "a")
        repo.write(
            f"{folder}/{FILE}{n}.csv", f"id,x,y,z,site,{HEADER}\n{ID}{n},{n},{y},{z},{site},1\n"
        )


def everything_in_git(repo):
    repo.commit()
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repo.path, capture_output=True, check=True).stdout


def study(folder, plan=PLAN, ignored="/visits/\n/late/\n"):
    repo = Repo(folder / "study")
    write_visits(repo, "visits", range(6))
    files = {"prereg/v1.yaml": json.dumps(plan), "make.py": PROGRAM, "own.py": OWN}
    return Repo.create(repo.path, files | {".gitignore": ignored})


def only(question, **data):
    entry = {"visits": {"path": "visits/*.csv"} | data}
    questions = {"Q": {"experiment": "T"} | question}
    return PLAN | {
        "data": entry,
        "experiments": {"T": PLAN["experiments"]["T"]},
        "questions": questions,
    }


def test_no_command_puts_a_marker_where_git_would_commit_it(tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    repo, reason = study(tmp_path), ("--reason", "So it goes.")
    repo.prereg("plan")
    repo.prereg("run", "Q", "--pilot")
    repo.prereg("run", "made", "--pilot", "--blind", expect=4)
    assert "Private: data.late, data.visits." in repo.prereg("lock", "--yes").out
    write_visits(repo, "late", range(3))
    said = repo.prereg("run", "--all", expect=2).err
    assert f"denied: {TOKEN}" in said and f"ValueError: {TOKEN}" in said
    repo.commit()
    write_visits(repo, "late", range(6))
    repo.prereg("run", "Q", "--posthoc", "peek", *reason)
    repo.prereg("retry", *reason)
    write_visits(repo, "visits", [7])
    assert "visits/*.csv" in repo.prereg("check", expect=1).text
    repo.prereg("addendum")
    assert not [marker for marker in MARKERS if marker in repo.read("prereg/v2.yaml")]
    (repo.path / "prereg/v2.yaml").unlink()
    repo.prereg("deviate", *reason)
    amend(repo, {"constants.least": (1, 2)})
    repo.prereg("run", "--all", expect=4)
    for command in (
        ["report"],
        ["render"],
        ["status"],
        ["diff"],
        ["check"],
        ["verify"],
        ["adr", "A"],
    ):
        repo.prereg(*command)
    repo.commit()
    assert "0 of 7" in repo.clone(tmp_path / "clone").prereg("verify").out
    repo.prereg("withdraw", "prereg-v2", *reason)

    public = everything_in_git(repo)
    assert [marker for marker in MARKERS if marker.encode() in public] == []
    assert not list(repo.path.glob("results/*/figures/compared*"))
    kept = "".join(path.read_text() for path in repo.path.glob("results/private.local/**/*.*"))
    assert [marker for marker in (ID, VALUE, TOKEN, LABEL) if marker not in kept] == []
    stratum = json.loads(repo.read("results/Q/result.json"))["strata"][0]
    assert (stratum["n"], [each["count"] for each in stratum["excluded"]]) == (6, [1])


@pytest.mark.parametrize(
    ("key", "ignored", "is_private"),
    [
        ({}, "", False),
        ({"private": True}, "", True),
        ({"private": False}, "visits/\n", False),
        ({}, "*.csv\n", True),
    ],
)
def test_what_is_private(tmp_path, key, ignored, is_private):
    repo = locked(study(tmp_path, only(QUESTIONS["Q"], **key), ignored))
    assert (ID not in json.dumps(found := result(repo))) == found["private"] == is_private
    repo.prereg("verify")


def test_data_stay_private_where_the_line_that_ignored_them_is_absent(tmp_path):
    repo = locked(study(tmp_path, only(QUESTIONS["Q"])))
    repo.write(".gitignore", "")
    assert result(repo)["private"]


def test_a_link_to_data_outside_the_study_is_private(tmp_path):
    repo = study(tmp_path, only(QUESTIONS["Q"]), "visits/\n")
    (repo.path / "visits").rename(tmp_path / "vault")
    (repo.path / "visits").symlink_to(tmp_path / "vault")
    assert result(locked(repo))["private"]
    assert FILE.encode() not in everything_in_git(repo)


def test_a_published_table_is_the_exception_and_lock_says_so(tmp_path):
    repo = study(tmp_path, only(PAIRED | {"tables": {"scores": {"score": "y"}}}))
    assert "publishes the table 'scores'" in repo.prereg("lock", "--yes").out
    result(repo)
    assert f"{ID}0,{VALUE}" in repo.read("results/Q/scores.csv")


def test_cleaning_out_what_git_ignores_raises_no_alarm(tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)
    repo = locked(study(tmp_path))
    before = result(repo, "made", expect=4)
    repo.commit()
    repo.git("clean", "-xfdq", "results")
    repo.prereg("check")
    assert result(repo, "made", expect=4) == before


def test_an_arm_of_one_row_keeps_its_value(tmp_path):
    arms = {"arms": {"a": {"site": "a"}, "b": {"site": LABEL}}}
    estimates = {"estimates": {"a": "mean(a.y)", "b": "mean(b.y)", "gap": "mean(b.y) - mean(a.y)"}}
    repo = locked(study(tmp_path, only(arms | estimates)))
    repo.prereg("run", "Q")
    found = json.loads(repo.read("results/Q/result.json"))["strata"][0]["estimates"]
    assert {name: each["value"] for name, each in found.items()} == {
        "a": 5.6,
        "b": None,
        "gap": None,
    }
    assert VALUE.encode() not in everything_in_git(repo)


def test_a_level_of_one_row_keeps_its_value_and_hides_no_other_estimate(tmp_path):
    estimates = {
        "alone": f"marginal(fit, site='{LABEL}', x=0)",
        "predicted": f"predicted(fit, site='{LABEL}', x=0)",
        "slope": "coef(fit, 'x')",
    }
    models = {"fit": {"method": "linear", "formula": "y ~ x + site"}}
    repo = locked(study(tmp_path, only({"models": models, "estimates": estimates})))
    repo.prereg("run", "Q")
    found = json.loads(repo.read("results/Q/result.json"))["strata"][0]["estimates"]
    assert [name for name, each in found.items() if each["value"] is not None] == ["slope"]
    assert VALUE[:5].encode() not in everything_in_git(repo)


def test_a_fit_that_separation_leaves_to_two_people_is_withheld(tmp_path):
    models = {"m": {"method": "poisson", "formula": "y ~ x"}}
    plan = only({"models": models, "estimates": {"rate": "exp(coef(m, 'intercept'))"}})
    plan["data"] = {"visits": {"path": "visits/*.csv", "person": "id"}}
    rows = ["id,x,y", "a,0,731", "b,0,733", *(f"p{n},{n},0" for n in range(1, 30))]
    files = {"prereg/v1.yaml": json.dumps(plan), ".gitignore": "/visits/\n"}
    repo = locked(Repo.create(tmp_path / "study", files | {"visits/all.csv": "\n".join(rows)}))
    repo.prereg("run", "Q")
    (stratum,) = stored_strata(repo)
    assert stratum["estimates"]["rate"]["reason_code"] == "withheld"
    assert not stratum["models"]["m"]["coefficients"]


@pytest.mark.parametrize(("column", "units"), [("patient_id", []), ("chart", ["chart"])])
def test_a_stratum_of_one_person_keeps_their_name_and_numbers(tmp_path, column, units):
    model = {"models": {"m": {"method": "linear", "formula": "y ~ x"}}}
    estimates = {"estimates": {"level": "mean(y)", "slope": "coef(m, 'x')"}}
    plan = only({"experiment": None, "sample": "s", "by": [column]} | model | estimates)
    # Nor do they get out in a reason, or through a question that reads these strata.
    plan["rules"] = RULES | {
        "all": {"cases": [{"verdict": "yes", "when": "k > 4"}, {"verdict": "no"}]}
    }
    plan["questions"]["Q"]["overall"] = {"count": {"k": "log(-level) > 0"}, "rule": "all"}
    derived = {"from": {"question": "Q"}, "where": "estimate == 'level'", "by": [column]}
    plan["questions"]["D"] = derived | {"estimates": {"again": "mean(value)"}}
    plan["samples"] = {"s": {"experiment": "T", "units": units, "steps": [{"keep": "x > 0"}]}}
    plan["data"] = {"visits": {"path": "visits/*.csv", "person": None if units else column}}
    rows = (f"{ID}{n},{x},{float(VALUE) + x % 2 - 0.5}" for n in range(5) for x in range(1, 5))
    files = {"prereg/v1.yaml": json.dumps(plan), ".gitignore": "/visits/\n"}
    files["visits/all.csv"] = "\n".join([f"{column},x,y", *rows])
    repo = locked(Repo.create(tmp_path / "study", files))
    repo.prereg("run", "--all")
    assert ID in repo.read("results/private.local/Q/result.json")
    stored = everything_in_git(repo)
    assert ID.encode() not in stored
    assert b"98.7" not in stored
    assert b"99.2" not in stored  # the intercept


def test_people_are_counted_by_a_column_that_the_question_does_not_read(tmp_path):
    rows = [f"{ID}0,{LABEL},{VALUE}"] * 3 + [f"{ID}{n},a,{n}" for n in range(1, 6)]
    plan = only({"by": ["site"], "estimates": {"level": "mean(y)"}})
    plan["data"] = {"visits": {"path": "visits/*.csv", "person": "id"}}
    files = {"prereg/v1.yaml": json.dumps(plan), ".gitignore": "/visits/\n"}
    files["visits/all.csv"] = "\n".join(["id,site,y", *rows])
    repo = locked(Repo.create(tmp_path / "study", files))
    repo.prereg("run", "Q")
    strata = json.loads(repo.read("results/Q/result.json"))["strata"]
    assert [each["estimates"]["level"]["value"] for each in strata] == [None, 3]
    assert LABEL.encode() not in everything_in_git(repo)
    repo.prereg("verify")


def test_a_reason_behind_a_gate_names_no_row_and_keeps_the_rest(tmp_path):
    question = {"units": ["id"], "gate": "mean(z) > 0", "estimates": {"m": "mean(y)"}}
    repo = locked(study(tmp_path, only(question)))
    repo.prereg("run", "Q")
    stratum = json.loads(repo.read("results/Q/result.json"))["strata"][0]
    assert stratum["reason_code"] == "missing_value"
    assert stratum["reason"].endswith("cannot be evaluated. z is missing for 1 of 6 units.")
    assert f"(first: id={ID}0)" in repo.read("results/private.local/Q/result.json")
    assert ID.encode() not in everything_in_git(repo)


def wards(folder, questions, steps=({"keep": "y > 0"},), ignored="d.csv\n"):
    """Lock a study of three wards: of four people, of three and of two, with two trials each."""
    people = enumerate(["north"] * 4 + ["south"] * 3 + [LABEL] * 2, 1)
    rows = [f"{ID}{n},{ward},{t},{n + t}" for n, ward in people for t in (0, 2)]
    plan = PLAN | {
        "data": {"visits": {"path": "d.csv", "person": "id"}},
        "experiments": {"T": PLAN["experiments"]["T"]},
        "samples": {"s": {"experiment": "T", "steps": list(steps)}},
        "questions": {name: {"sample": "s"} | each for name, each in questions.items()},
    }
    files = {"prereg/v1.yaml": json.dumps(plan), ".gitignore": ignored}
    files["d.csv"] = "\n".join(["id,ward,trial,y", *rows])
    files["own.py"] = "def last(rows):\n    return rows[::-1].reset_index(drop=True)\n"
    return locked(Repo.create(folder, files))


def stored_strata(repo, question="Q"):
    repo.prereg("run", question)
    return json.loads(repo.read(f"results/{question}/result.json"))["strata"]


@pytest.mark.parametrize(
    "step",
    [
        {"summarise": {"y": "mean(y)"}, "by": ["ward"]},
        {"summarise": {"y": "mean(y)"}, "by": ["ward", "trial"]},
        {"add": {"id": "y"}},
        {"function": "own.py:last"},
    ],
)
def test_people_are_followed_through_a_step(tmp_path, step):
    repo = wards(tmp_path, {"Q": {"by": ["ward"], "estimates": {"m": "mean(y)"}}}, [step])
    found = {s["by"]["ward"][:9]: s["estimates"]["m"]["value"] for s in stored_strata(repo)}
    assert found == {"north": 3.5, "south": 7, "(withheld": None}


def test_an_extreme_is_published_if_many_reach_it(tmp_path):
    estimates = {"one": "max(y)", "all": "max(trial)", "made": "mean(top)", "mid": "median(y)"}
    estimates["scaled"] = "mean(y / max(y))"
    repo = wards(tmp_path, {"Q": {"estimates": estimates}}, [{"add": {"top": "max(y)"}}])
    found = {name: each["value"] for name, each in stored_strata(repo)[0]["estimates"].items()}
    assert found == pytest.approx({"one": None, "all": 2, "made": None, "mid": 6, "scaled": 6 / 11})


def test_a_summary_that_only_one_or_two_people_make_is_withheld(tmp_path):
    estimates = {"top": "mean(max(y, per=trial))", "sum": "sum(y * (y > 10))"}
    estimates |= {"wards": "mean(max(y, per=ward))", "share": "sum(y > 10)"}
    estimates |= {"rare": "mode(y + trial / 7)", "common": "mode(trial)"}
    repo = wards(tmp_path, {"Q": {"estimates": estimates}})
    found = {name: each["value"] for name, each in stored_strata(repo)[0]["estimates"].items()}
    published = {"wards": 26 / 3, "share": 1, "common": 0}
    assert found == pytest.approx({"top": None, "sum": None, "rare": None} | published)


def test_levels_that_many_share_are_published(tmp_path):
    question = {"models": {"fit": {"method": "linear", "formula": "y ~ trial + ward"}}}
    question["estimates"] = {"m": "coef(fit, 'trial')"}
    repo = wards(tmp_path, {"Q": question}, [{"first": 7 * 2}])
    fit = stored_strata(repo)[0]["models"]["fit"]
    assert fit["references"] == {"ward": "north"}
    assert fit["coefficients"]["ward[south]"]["value"] == pytest.approx(3.5)


def test_rows_of_uncommitted_data_join_the_record_once_they_are_committed(tmp_path):
    question = {"units": ["id", "trial"], "eligible": "y < 11", "estimates": {"m": "max(y)"}}
    repo = wards(tmp_path, {"Q": question}, ignored="")
    repo.git("rm", "-q", "--cached", "d.csv")
    repo.git("commit", "-qm", "Untrack")
    [stratum] = stored_strata(repo)
    assert stratum["estimates"]["m"]["value"] == 10
    repo.prereg("report")
    assert ID not in repo.git("grep", "--untracked", "-h", "", "--", "results")
    repo.commit()
    repo.prereg("check")
    repo.prereg("verify")
    assert stored_strata(repo)[0]["excluded"][0]["values"] == {"y": 11}
    repo.prereg("verify")
