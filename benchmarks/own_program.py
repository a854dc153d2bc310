"""A synthetic `command` study, for commands.py and faults.py."""

import json
import os
import shutil
import subprocess
import sys

PREREG = shutil.which("prereg", path=os.path.dirname(sys.executable))
GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "Benchmark" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "benchmark@example.org" for role in ("AUTHOR", "COMMITTER")},
}
SQUARE = 'echo "{\\"y\\": $(($1 * $1))}" > "$PREREG_OUTPUT"\n'
PLAN = """\
format: 1
version: 1
title: Squares (synthetic)
known_at_lock: Everything; it is a benchmark.
experiments:
  squares:
    kind: command
    command: [sh, cell.sh, "{i}"]
    code: [cell.sh]
    measures: [y]
    timeout: 600
    memory: 1 GiB
    cells: [{i: CELLS}]
questions:
  RQ1:
    hypothesis: The mean is positive.
    experiment: squares
    estimates: {m: mean(y)}
"""


def call(folder, *command):
    done = subprocess.run(command, cwd=folder, env=os.environ | GIT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def locked_study(folder, cells, program=SQUARE, files=0):
    """With that many pinned data files, a hundred to a folder."""
    plan = PLAN.replace("CELLS", str(list(range(cells))))
    if files:
        plan = (
            plan.replace("    measures:", "    data: d\n    measures:")
            + "data: {d: {path: data}}\n"
        )
    data = {f"data/{n // 100}/{n}.bin": str(n) for n in range(files)}
    return locked(folder, {"prereg/v1.yaml": plan, "cell.sh": program} | data)


def locked(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Plan"]):
        call(folder, "git", *command)
    call(folder, PREREG, "lock", "--yes")
    return folder


def run(folder, *options):
    return json.loads(call(folder, PREREG, "run", "RQ1", "--json", *options))
