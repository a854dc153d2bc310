"""One person of synthetic private data has a marker id, label and value. None may get out.

The plans are generated from fixed seeds. PREREG_TEST_PLANTED=200 tries that many.
"""

import json
import os
import random
import subprocess
import zipfile

import pytest
from support import Repo
from sweep import HEAD

PLANS = int(os.environ.get("PREREG_TEST_PLANTED", "2"))
ID, LABEL, VALUE = "Quillon", "Zyxmoor", 7351.625
# The value also as reports round and group it.
MARKERS = [ID, LABEL, "7351.6", "7,351.6", "7{,}351.6", "7,352"]
OWN = """
def same(rows):
    return rows

def renumbered(rows):
    return rows.sort_values("y", ascending=False).reset_index(drop=True)

def renamed(rows):
    return rows.assign(id=range(len(rows)), who=rows["id"])

def averaged(rows):
    return rows.groupby(["who", "ward", "arm", "trial"], as_index=False)[["x", "y"]].mean()
"""
STEPS = [
    {"keep": "x >= 0"},
    {"first": 2, "per": ["who"], "by": ["trial"]},
    {"add": {"id": "trial"}},
    {"add": {"y": "max(y, per=who)"}},
    {"summarise": {"x": "mean(x)", "y": "mean(y)"}, "by": ["who", "ward", "arm", "trial"]},
    {"function": "own.py:same"},
    {"function": "own.py:renumbered"},
    {"function": "own.py:averaged"},
]
LAST_STEPS = [[], [], [{"stack": ["y"], "into": ["kind", "long"]}, {"add": {"y": "long"}}]]
ARMS = {"a": {"arm": "a"}, "b": {"arm": "b"}}
MEAN = {"estimates": {"m": "mean(y)"}}


def model(formula, value="coef(fit, 'x')", **keys):
    fit = {"method": "linear", "formula": formula} | keys
    return {"models": {"fit": fit}, "estimates": {"m": value}}


QUESTIONS = [
    MEAN | {"by": ["ward"], "interval": {"method": "t"}},
    MEAN | {"by": ["who"]},
    MEAN | {"by": ["y"]},
    MEAN | {"by": ["ward"], "gate": "mean(y) > 0"},
    MEAN | {"by": ["ward"], "overall": {"count": {"k": "log(-m) > 0"}, "rule": "most"}},
    MEAN | {"where": "y > 100"},
    MEAN | {"where": "y < 100 and ward != 'west' and who != 'nobody'"},
    MEAN | {"units": ["who", "trial"], "eligible": "y < 100"},
    MEAN | {"units": ["who", "trial"], "flags": {"far": "y > 100"}},
    MEAN | {"units": ["trial"], "by": ["who"]},
    MEAN | {"parts": {"each": {"by": ["ward"]}}},
    {"estimates": {"m": "max(y)"}},
    {"estimates": {"m": "-min(-y)", "again": "m.value + 0"}},
    {"estimates": {"m": "quantile(y, 1)"}},
    {"estimates": {"m": "max(mean(y, per=ward))"}},
    {"estimates": {"m": "mean(y, where=y > 100)"}},
    {"arms": ARMS, "by": ["ward"], "estimates": {"m": "mean(a.y)"}},
    {"arms": ARMS, "estimates": {"m": "max(a.y)", "other": "mean(b.y)"}},
    model("y ~ x + ward"),
    model("y ~ x + who"),
    model("y ~ x * ward"),
    model("y ~ x + ward + who"),
    model("y ~ x + (1 | who)"),
    model("y ~ x + ward", levels={"ward": ["north", "south"]}),
    model("y ~ ward", "anova(fit, 'ward')"),
    model("y ~ x") | {"by": ["ward"]},
]
RULES = {
    "most": {"cases": [{"verdict": "yes", "when": "k > 1"}, {"verdict": "no"}]},
    "large": {"cases": [{"verdict": "yes", "when": "m > 1"}, {"verdict": "no"}]},
}


def table(draw):
    lines = ["id,ward,arm,trial,x,y"]
    for person in range(13):
        for trial in range(4):
            who, ward = f"p{person}", ["north", "south"][person // 2 % 2]
            y = round(draw.gauss(5, 1), 2)
            if person == 0:
                who, ward, y = ID, LABEL, VALUE
            lines.append(f"{who},{ward},{'ab'[person % 2]},{trial},{draw.randrange(1, 99)},{y}")
    return "\n".join(lines)


def plan_from(draw):
    samples, questions = {}, {}
    for number, question in enumerate(draw.sample(QUESTIONS, 4)):
        first = draw.choice([{"add": {"who": "id"}}, {"function": "own.py:renamed"}])
        steps = [first, *draw.sample(STEPS, draw.randrange(3)), *draw.choice(LAST_STEPS)]
        samples[f"s{number}"] = {"experiment": "T", "steps": steps}
        name, by = f"Q{number}", question.get("by", [])
        questions[name] = {"sample": f"s{number}", "decide": "large"} | question
        reader = draw.choice([None, "from", "name"])
        if reader == "from":
            estimates = {"again": draw.choice(["max(value)", "mean(value)"])}
            source = {"from": {"question": name}, "where": "estimate == 'm'"}
            questions[f"R{number}"] = source | {"by": draw.choice([by, []]), "estimates": estimates}
        elif reader == "name" and not by:
            questions[f"R{number}"] = {"experiment": "T", "estimates": {"again": f"{name}.m.value"}}
    return HEAD | {
        "version": 1,
        "data": {"d": {"path": "data/d.csv", "person": "id"}},
        "experiments": {"T": {"kind": "table", "data": "d"}},
        "samples": samples,
        "rules": RULES,
        "questions": questions,
    }


def lockable(repo, plan):
    """Leave out the questions that `lock` refuses, so that the others are still tried."""
    while True:
        repo.write("prereg/v1.yaml", json.dumps(plan))
        repo.commit()
        locking = repo.prereg("lock", "--yes", expect=None)
        if not locking.code:
            return plan
        named = [name for name in plan["questions"] if f"questions.{name}" in locking.text]
        assert named, locking.text
        gone = {*named, *(name.replace("Q", "R") for name in named)}
        plan["questions"] = {n: each for n, each in plan["questions"].items() if n not in gone}


def in_git(repo):
    repo.commit()
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repo.path, capture_output=True, check=True).stdout


def in_archive(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(name.encode() + archive.read(name) for name in archive.namelist())


def leaks(content):
    text = content.decode(errors="replace").casefold()
    places = (text.find(marker.casefold()) for marker in MARKERS)
    return [text[at - 200 : at + 100] for at in places if at >= 0]


@pytest.mark.parametrize("seed", range(PLANS))
def test_nothing_of_the_planted_person_is_committed_or_archived(tmp_path, seed):
    draw, reason = random.Random(seed), ("--reason", "So it goes.")
    files = {".gitignore": "data/\n", "data/d.csv": table(draw), "own.py": OWN}
    repo = Repo.create(tmp_path / "study", files)
    plan = lockable(repo, plan_from(draw))
    first = next(iter(plan["questions"]))
    repo.prereg("run", first, "--pilot", expect=None)
    for question in plan["questions"]:
        repo.prereg("run", question, expect=None)
    repo.prereg("run", first, "--posthoc", "again", *reason, expect=None)
    repo.prereg("deviate", "--experiment", "T", *reason)
    asked = plan["questions"][first]
    by = ["who", "arm"] if "units" in asked else ["arm"]  # a unit must keep one row
    changes = [
        {"path": f"questions.{first}.by", "from": asked.get("by"), "to": by, "reason": "Arms."}
    ]
    repo.write("prereg/v2.yaml", json.dumps(HEAD | {"version": 2, "changes": changes}))
    repo.commit()
    if repo.prereg("lock", "--yes", expect=None).code:  # such as for a question that reads it
        (repo.path / "prereg/v2.yaml").unlink()
    repo.prereg("run", "--all", expect=None)
    for command in ("plan", "simulate", "report", "render", "status", "diff"):
        repo.prereg(command, expect=None)
    repo.commit()
    repo.prereg("check")
    repo.prereg("verify")
    repo.prereg("archive", tmp_path / "all.zip")

    assert list(repo.path.glob("results/private.local/*/result.json"))
    assert leaks(in_git(repo)) == []
    assert leaks(in_archive(tmp_path / "all.zip")) == []
