"""`status` and `run` on a synthetic folder with a file for each person, as it grows."""

import random
import sys
import tempfile
from pathlib import Path

from processes import PREREG, call

PEOPLE, TRIALS = 600, 100
PLAN = """\
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
data:
  trials: {path: data/*.csv, person: id}
experiments:
  task: {kind: table, data: trials}
samples:
  usable:
    experiment: task
    size: 700
    order: [started]
    steps:
      - {summarise: {rt: mean(rt)}, by: [id, started]}
questions:
  H1: {hypothesis: It takes time., sample: usable, estimates: {m: mean(rt)}}
"""


def arrive(folder, person):
    draw = random.Random(person)
    rows = (f"p{person},{person},{draw.gauss(500, 50):.1f}\n" for _ in range(TRIALS))
    (folder / f"data/p{person}.csv").write_text("id,started,rt\n" + "".join(rows))


def show(what, cost):
    print(f"{what:<28} {cost.seconds:5.2f} s {cost.mebibytes:4.0f} MiB", flush=True)


def main(folder):
    for name in ("prereg", "data"):
        (folder / name).mkdir(parents=True)
    (folder / "prereg/v1.yaml").write_text(PLAN)
    (folder / ".gitignore").write_text("data/\n")
    call(folder, "git", "init", "-q")
    call(folder, PREREG, "lock", "--yes")
    for person in range(PEOPLE):
        arrive(folder, person)
    show("status, first sight", call(folder, PREREG, "status"))
    show("status, again", call(folder, PREREG, "status"))
    arrive(folder, PEOPLE)
    show("status, after one more", call(folder, PREREG, "status"))
    show("run", call(folder, PREREG, "run", "H1", expect=4))
    show("status, after the run", call(folder, PREREG, "status"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
