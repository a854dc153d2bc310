"""A small synthetic study with one of everything that a lock covers."""

import json
import os
import shutil
from pathlib import Path

from support import Repo

PLAN = """\
format: 1
version: 1
title: A synthetic trial
known_at_lock: Nothing has been run.

constants:
  threshold: 0.5  # the smallest gain that matters

locks: [protocol.md]

data:
  offsets: {path: data/offsets.txt}

experiments:
  E1:
    kind: command
    command: [python, -S, score.py, "{method}", "{seed}"]
    code: [score.py, lib]
    data: [offsets]
    measures: [score]
    cells:
      - {method: [old, new], seed: [0, 1, 2]}

rules:
  gain:
    cases:
      - {verdict: supported, when: value > threshold}
      - {verdict: refuted}

questions:
  RQ1:
    hypothesis: The new method scores higher.
    experiment: E1
    units: [seed]
    arms:
      old: {method: old}
      new: {method: new}
    estimates:
      gain: mean(new.score - old.score)
    rule: gain
"""

SCORE = """\
import json, os, sys
from lib.bonus import BONUS

method, seed = sys.argv[1], int(sys.argv[2])
if tally := os.environ.get("TALLY"):
    with open(tally, "a") as file:
        file.write(f"{method} {seed}\\n")
if os.environ.get("BREAK") == f"{method} {seed}":
    sys.exit("the instrument broke")
if gate := os.environ.get("GATE"):
    import time
    while seed == 2 and not os.path.exists(gate):
        time.sleep(0.02)
score = float(open("data/offsets.txt").read().split()[seed]) + BONUS * (method == "new")
score += float(os.environ.get("NOISE", 0)) * (method == "new" and seed == 0)
with open(os.environ["PREREG_OUTPUT"], "w") as file:
    json.dump({"score": score}, file)
"""

DECISION = """\
id: ADR-0001
title: The threshold is half a point
status: accepted
date: 2026-01-05
context: Less would not matter.
options: {A: Half a point., B: Any gain.}
choice: A
"""

FILES = {
    "prereg/v1.yaml": PLAN,
    "prereg/decisions/ADR-0001.yaml": DECISION,
    "protocol.md": "We compare two methods.\nOn three seeds.\n",
    "score.py": SCORE,
    "lib/bonus.py": "BONUS = 1.0\n",
    "data/offsets.txt": "10\n20\n30\n",
}
V1 = "prereg/v1.yaml"
RESULT = "results/RQ1/result.json"


def addendum(version, body=""):
    return f"format: 1\nversion: {version}\ntitle: Addendum\nknown_at_lock: See the ledger.\n{body}"


def threshold_change(old, new):
    return f"changes: [{{path: constants.threshold, from: {old}, to: {new}, reason: Stricter.}}]\n"


def raise_threshold(repo):
    repo.edit(V1, "threshold: 0.5", "threshold: 2.5")


def copy_of(repo, path):
    shutil.copytree(repo.path, path, symlinks=True)
    return Repo(path)


def build_stages(folder):
    """The trial as a draft, locked, run, and with its results committed."""
    repo = Repo.create(folder / "work", FILES)
    found = {"draft": copy_of(repo, folder / "draft")}
    repo.prereg("lock", "--yes")
    found["locked"] = copy_of(repo, folder / "locked")
    repo.prereg("run", "RQ1")
    found["ran"] = copy_of(repo, folder / "ran")
    repo.commit("Results")
    return found | {"committed": repo}


def answer(repo, *arguments, question="RQ1", expect=0):
    return repo.prereg("run", question, "--json", *arguments, expect=expect).json


def gain(result):
    return result["strata"][0]["estimates"]["gain"]


def executions():
    """The cells that the program has been called for, as it counts them itself."""
    tally = Path(os.environ["TALLY"])
    return sorted(tally.read_text().splitlines()) if tally.exists() else []


def ledger_files(repo):
    return sorted((repo.path / "results/ledger").glob("*.jsonl"))


def events(repo, type):
    lines = [line for file in ledger_files(repo) for line in file.read_text().splitlines()]
    return [event for event in map(json.loads, lines) if event["type"] == type]


def caught(repo, *named, code=1):
    """`check` fails and names the thing, and `run` is refused before any cell."""
    text, before = repo.prereg("check", expect=code).text, executions()
    for name in named:
        assert name in text
    assert "error" in repo.prereg("run", "RQ1", "--json", expect=code).json
    assert executions() == before
    return text


def passes(repo):
    repo.prereg("check", "--staged")
    return repo.prereg("check").text
