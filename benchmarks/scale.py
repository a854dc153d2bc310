"""Time and peak memory of each command and API call, on synthetic studies of two sizes."""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from processes import PREREG, call

USUAL = {"rows": 100_000, "cells": 100, "tags": 3}
PLAN = """\
format: 1
version: 1
title: A synthetic study
known_at_lock: Nothing.
data: {scores: {path: scores.csv}}
experiments:
  trial: {kind: table, data: scores}
  sweep:
    kind: command
    command: [sh, score.sh, "{seed}"]
    code: [score.sh]
    measures: [score]
    cells: [{seed: %s}]
rules:
  gain: {cases: [{verdict: supported, when: low > 0}, {verdict: inconclusive}]}
questions:
  rows:
    hypothesis: After is above before.
    experiment: trial
    estimates: {gain: mean(after - before)}
    interval: {method: t}
    rule: gain
  cells:
    hypothesis: The score is positive.
    experiment: sweep
    estimates: {level: mean(score)}
    interval: {method: t}
    rule: gain
"""
# Cell 0 fails until the file `mended` exists, so that there is something to retry.
SCORE = '[ "$1" != 0 ] || [ -e "%s" ] || exit 1\necho "{\\"score\\": $1}" > "$PREREG_OUTPUT"\n'
WHY = "--reason", "A benchmark."


def write_study(folder, rows, cells):
    rng = random.Random(0)
    (folder / "prereg").mkdir(parents=True)
    (folder / "prereg/v1.yaml").write_text(PLAN % list(range(cells)))
    (folder / "score.sh").write_text(SCORE % (folder / "mended"))
    with open(folder / "scores.csv", "w") as file:
        file.write("before,after\n")
        file.writelines(f"{rng.gauss(0, 1):.4f},{rng.gauss(0.1, 1):.4f}\n" for _ in range(rows))
    call(folder, "git", "init", "-q")


def costs(folder, rows, cells, tags):
    def prereg(*arguments, expect=0):
        return call(folder, PREREG, *arguments, expect=expect)

    def api(code, folder=folder):
        return code, call(folder, sys.executable, "-c", f"import prereg; prereg.{code}")

    write_study(folder, rows, cells)
    yield "plan", prereg("plan")
    yield "lock", prereg("lock", "--yes")
    for version in range(2, tags + 1):
        text = f"format: 1\nversion: {version}\ntitle: More\nknown_at_lock: Nothing.\n"
        (folder / f"prereg/v{version}.yaml").write_text(text)
        last = prereg("lock", "--yes")
    yield "lock, an addendum", last
    twin = shutil.copytree(folder, f"{folder}-api")
    yield "run, the table", prereg("run", "rows")
    yield "run, the cells", prereg("run", "cells", expect=4)
    (folder / "mended").touch()
    yield from (api(code, twin) for code in ("run('rows')", "run('cells')"))
    yield "retry", prereg("retry", *WHY)
    yield "deviate", prereg("deviate", *WHY)
    yield "invalidate", prereg("invalidate", "sweep", "--cell", "seed=1", *WHY)
    prereg("run", "--all")
    yield "run, nothing to do", prereg("run", "--all")
    call(folder, "git", "add", "-A")
    call(folder, "git", "commit", "-qm", "Results")
    yield "check, from cold", prereg("check")
    for command in "status", "diff", "report", "verify", "verify --rerun", "render", "schema":
        yield command, prereg(*command.split())
    yield from map(api, ["check()", "load()", "rows('rows')", "rows('cells')"])
    yield "rows", prereg("rows", "rows")
    call(folder, "git", "add", "-A")
    call(folder, "git", "commit", "-qm", "Reports")
    yield "archive", prereg("archive", f"{folder}.zip")
    yield "verify FILE.zip", prereg("verify", f"{folder}.zip")
    call(folder, "git", "clone", "-q", ".", f"{folder}-clone")
    yield "report, in a clone", call(f"{folder}-clone", PREREG, "report")
    yield "hooks install", prereg("hooks", "install")
    yield "addendum", prereg("addendum")
    yield "adr", prereg("adr", "A decision")
    yield "withdraw", prereg("withdraw", f"prereg-v{tags}", *WHY)
    yield "init", call(tempfile.mkdtemp(dir=folder.parent), PREREG, "init")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        usual = dict(costs(Path(scratch, "usual"), **USUAL))
        large = dict(costs(Path(scratch, "large"), **{k: 10 * v for k, v in USUAL.items()}))
    print(f"Usual: {USUAL}, two ledger events a cell.")
    print(f"{'':20} {'usual':>18} {'ten times':>18}")
    for name in usual:
        cells = (f"{c.seconds:7.2f} s {c.mebibytes:4.0f} MiB" for c in (usual[name], large[name]))
        print(f"{name:20}", *cells)
