"""Tasks and small studies for the tests of workers. Workers import this module, so it is light."""

import json
import os
import subprocess
import sys
import time

import psutil

PLAN = """\
format: 1
version: 1
title: A synthetic sweep
known_at_lock: Nothing has been run.
constants: {{scale: 2, margin: 0.5}}
{data}
experiments:
  sweep: {{kind: command, {keys}}}
questions:
  RQ1:
    hypothesis: The mean is positive.
    experiment: sweep
    estimates: {{m: mean(y)}}
"""

# Notes each execution in $TRACE. A cell waits while a file named for it, or for all, exists.
TRACED = """\
echo "$1 $$ $PPID" >> "$TRACE"
while [ -e "$TRACE.hold" ] || [ -e "$TRACE.hold$1" ]; do sleep 0.05; done
sleep 0.02
echo "{\\"y\\": $(($1 * $1))}" > "$PREREG_OUTPUT"
"""

# Fails if another cell has its device.
ON_DEVICE = """\
mkdir "$TRACE.device$CUDA_VISIBLE_DEVICES" || exit 1
echo "$CUDA_VISIBLE_DEVICES" >> "$TRACE"
sleep "0.$(($1 % 2))5"
rmdir "$TRACE.device$CUDA_VISIBLE_DEVICES"
echo '{"y": 1}' > "$PREREG_OUTPUT"
"""


def plan(keys, data=""):
    return PLAN.format(keys=keys, data=data)


def traced_study(cells, keys=""):
    keys += f"code: [cell.sh], measures: [y], cells: [{{i: {list(range(cells))}}}]"
    return {"prereg/v1.yaml": plan(f'command: [sh, cell.sh, "{{i}}"], {keys}'), "cell.sh": TRACED}


def device_study(cells):
    return traced_study(cells) | {"cell.sh": ON_DEVICE}


def executions(trace):
    """(cell, program's pid, worker's pid) of each."""
    lines = trace.read_text().splitlines() if trace.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def events(repo, type=None):
    files = sorted((repo.path / "results/ledger").rglob("*.jsonl"))
    found = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    return [event for event in found if type in (None, event["type"])]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def pid(setup):
    return os.getpid()


def noted(setup, name, function, *arguments):
    with open(setup.scratch / name, "a") as file:
        print(os.getpid(), file=file)
    return function(*arguments)


def throw(error):
    raise error


def hog(size, seconds):
    held = b"x" * size
    time.sleep(seconds)
    return len(held)


def child_hog(size):
    subprocess.run([sys.executable, "-c", f"import time; x = b'x' * {size}; time.sleep(60)"])


def signal_self(number):
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.kill(os.getpid(), number)
    time.sleep(60)
