"""How long `prereg run` takes on a sample of a million synthetic rows, checked against pandas.

python benchmarks/samples.py [ROWS]
"""

import json
import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from processes import PREREG, call

PLAN = """\
format: 1
version: 1
title: Synthetic trials
known_at_lock: The data are synthetic.
data: {trials: {path: trials.csv}}
experiments: {task: {kind: table, data: trials}}
samples:
  means:
    experiment: task
    steps:
      - {recode: [answer], values: {wrong: 0, right: 1}}
      - keep: mean(answer, per=pid) >= 0.75
      - {first: 90, by: [trial], per: [pid]}
      - add: {speed: log(rt)}
      - keep: abs(speed - mean(speed, per=[pid, side])) <= 2.5 * sd(speed, per=[pid, side])
      - {summarise: {speed: mean(speed)}, by: [pid, side]}
questions:
  H1:
    sample: means
    units: [pid]
    arms: {left: {side: left}, right: {side: right}}
    estimates: {gap: mean(left.speed - right.speed)}
    interval: {method: t}
"""


def trials(rows):
    rng, (person, trial) = np.random.default_rng(0), np.divmod(np.arange(rows), 100)
    columns = {
        "pid": [f"p{each}" for each in person],
        "trial": trial,
        "side": np.where(trial % 2, "left", "right"),
        "answer": rng.choice(["wrong", "right"], rows, p=[0.2, 0.8]),
        "rt": rng.lognormal(6 + 0.01 * (trial % 2), 0.3).round(1),
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=0)


def in_pandas(rows):
    rows = rows[(rows.answer == "right").groupby(rows.pid).transform("mean") >= 0.75]
    rows = rows.sort_values("trial").groupby("pid").head(90).assign(speed=lambda r: np.log(r.rt))
    cells = rows.groupby(["pid", "side"]).speed
    rows = rows[(rows.speed - cells.transform("mean")).abs() <= 2.5 * cells.transform("std")]
    means = rows.pivot_table("speed", "pid", "side")
    return (means.left - means.right).mean()


if __name__ == "__main__":
    rows = trials(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        (folder / "prereg").mkdir()
        (folder / "prereg/v1.yaml").write_text(PLAN)
        rows.to_csv(folder / "trials.csv", index=False)
        call(folder, "git", "init", "-q")
        call(folder, "git", "add", ".")
        call(folder, "git", "commit", "-qm", "Start")
        print(f"{len(rows):,} synthetic rows, six steps")
        for command in (["lock", "--yes"], ["run", "H1"]):
            before, cost = sum(os.times()[2:4]), call(folder, PREREG, *command)
            cpu = sum(os.times()[2:4]) - before
            print(f"{command[0]:6}{cost.seconds:6.1f} s, {cpu:.1f} s of CPU")
        result = json.loads((folder / "results/H1/result.json").read_text())
    if not math.isclose(result["strata"][0]["estimates"]["gap"]["value"], in_pandas(rows)):
        sys.exit("The results differ.")
