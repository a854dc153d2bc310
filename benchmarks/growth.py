"""`verify` and `status` on a synthetic record that grows tenfold, each way and all at once."""

import sys
import tempfile
from pathlib import Path

from own_program import PLAN, SQUARE
from processes import PREREG, call

USUAL = {"addenda": 1, "cells": 1000, "arms": 10}
ADDENDUM = """\
format: 1
version: {version}
title: More
known_at_lock: The cells.
questions:
  RQ{version}:
    hypothesis: So is a multiple.
    experiment: squares
    estimates: {{m: {version} * mean(y)}}
"""


def build(folder, addenda, cells, arms):
    """Each addendum adds a question, and each post-hoc arm runs a cell of its own."""
    (folder / "prereg").mkdir(parents=True)
    (folder / "prereg/v1.yaml").write_text(PLAN.replace("CELLS", str(list(range(cells)))))
    (folder / "cell.sh").write_text(SQUARE)
    call(folder, "git", "init", "-q")
    call(folder, PREREG, "lock", "--yes")
    call(folder, PREREG, "run", "RQ1")
    for version in range(2, addenda + 2):
        (folder / f"prereg/v{version}.yaml").write_text(ADDENDUM.format(version=version))
        call(folder, PREREG, "lock", "--yes")
    call(folder, PREREG, "run", "--all")
    for arm in range(arms):
        other = f"experiments.squares.cells=[{{i: {cells + arm}}}]"
        call(
            folder, PREREG, "run", "RQ1", "--posthoc", f"a{arm}", "--set", other, "--reason", "Why"
        )
    call(folder, "git", "add", "-A")
    call(folder, "git", "commit", "-qm", "Results")
    return folder


def main(scratch):
    tenfold = {name: 10 * size for name, size in USUAL.items()}
    sizes = [USUAL, *(USUAL | {name: size} for name, size in tenfold.items()), tenfold]
    for number, size in enumerate(sizes):
        folder = build(scratch / str(number), **size)
        costs = {command: call(folder, PREREG, command) for command in ("status", "verify")}
        shown = (f"{name} {c.seconds:6.2f} s {c.mebibytes:4.0f} MiB" for name, c in costs.items())
        print(*(f"{count:6,} {name}" for name, count in size.items()), *shown, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
