"""Kill the client or a worker at seeded random moments, and compare with an undisturbed run.

The program notes each execution in a file outside the study, so the ledger is judged by a record
that prereg did not write. The study has two stages, artifacts and private data. Only processes
that this script started are killed.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from own_program import PREREG, call, locked, run

MARKER = "patient-7731"
PROGRAM = """\
echo "$RUN $1 $$ $PPID" >> "$TRACE"
sleep 0.03
id=$(cat private.txt | tee /dev/stderr)
echo "$(($1 * $1))" > model.txt
echo "{\\"id\\": \\"$id\\", \\"y\\": $(cat "${2:-.}/model.txt")}" > "$PREREG_OUTPUT"
"""
STAGE = {
    "kind": "command",
    "code": ["cell.sh"],
    "data": ["people"],
    "labels": ["id"],
    "measures": ["y"],
    "timeout": 600,
}
CELLS, EARLIER = 60, 40
PLAN = {
    "format": 1,
    "version": 1,
    "title": "Squares, then the largest (synthetic)",
    "known_at_lock": "Everything; it is a benchmark.",
    "data": {"people": {"path": "private.txt"}},
    "experiments": {
        "squares": STAGE
        | {
            "command": ["sh", "cell.sh", "{i}"],
            "artifacts": ["model.txt"],
            "cells": [{"i": list(range(EARLIER))}],
        },
        "largest": STAGE
        | {
            "command": ["sh", "cell.sh", "{j}", "{best}"],
            "needs": {"best": {"question": "S1", "highest": "m"}},
            "cells": [{"j": list(range(EARLIER, CELLS))}],
        },
    },
    "questions": {
        "S1": {"experiment": "squares", "by": ["i"], "estimates": {"m": "mean(y)"}},
        "RQ1": {"experiment": "largest", "estimates": {"m": "mean(y)"}},
    },
}
FILES = {
    "prereg/v1.yaml": json.dumps(PLAN),
    "cell.sh": PROGRAM,
    "private.txt": MARKER,
    ".gitignore": "private.txt\n",
}
KILLS_PER_STUDY = 10
FILE_SIZES = [0, 3000, 12000]


class Trial:
    def __init__(self, folder, random):
        self.study, self.trace = locked(folder / "study", FILES), folder / "trace"
        self.random, self.runs = random, 0
        self.finished_before = {}  # run -> the cells on record as complete when it started
        self.trace.touch()
        os.environ.update(TRACE=str(self.trace), TMPDIR=str(folder), RUN="-1")

    def executions(self):
        """(run, cell, program's pid, worker's pid) of each."""
        return [tuple(map(int, line.split())) for line in self.trace.read_text().splitlines()]

    def on_record(self, state):
        """In the ledger, or in the journal of a run that was killed."""
        paths = [*self.study.glob("results/ledger/*.jsonl"), *self.study.glob(".git/**/journal/*")]
        # The nonce in each opening line, through the chain, makes every line unique.
        lines = {line for path in paths for line in path.read_bytes().split(b"\n")[:-1]}
        return Counter(
            max(e["factors"].values()) for e in map(json.loads, lines) if e["type"] == state
        )

    def start(self, **options):
        self.runs += 1
        self.finished_before[self.runs] = set(self.on_record("complete"))
        return subprocess.Popen(
            [PREREG, "run", "RQ1", "--workers", "2"],
            cwd=self.study,
            env=os.environ | {"RUN": str(self.runs), "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def finish(self, client, codes):
        message = client.communicate(timeout=300)[1]  # a worker that lived on would hold the pipe
        if client.returncode not in codes or "Traceback" in message:
            sys.exit(f"A run exited with {client.returncode}:\n{message}")
        call(self.study, PREREG, "check")

    def wait_for(self, client, condition):
        while client.poll() is None and not condition():
            time.sleep(0.002)

    def kill_in_cells(self):
        """A worker, the client, or one after the other. Gives the victims."""
        before, client = len(self.executions()), self.start()
        victims = self.random.choice([["client"], ["worker", "client"]])
        killed = []
        for victim in victims:
            goal = len(self.executions()) + self.random.randint(1, 4)
            self.wait_for(client, lambda goal=goal: len(self.executions()) >= goal)
            time.sleep(self.random.uniform(0, 0.04))
            if client.poll() is None and len(self.executions()) > before:
                with suppress(psutil.NoSuchProcess):
                    pid = client.pid if victim == "client" else self.executions()[-1][3]
                    process = psutil.Process(pid)
                    if client.pid in (pid, process.ppid()):
                        process.kill()
                        killed.append(victim)
        self.finish(client, {0, 4, -9})
        return killed

    def kill_in_publishing(self):
        """Just after one of the files under results/ appears."""
        results = self.study / "results"
        goal = len(list(results.rglob("*"))) + self.random.randint(1, 3)
        client = self.start()
        self.wait_for(client, lambda: len(list(results.rglob("*"))) >= goal)
        client.kill()
        self.finish(client, {0, -9})
        return ["client, while it publishes"] * (client.returncode == -9)

    def limit_writes(self, size):
        client = self.start(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        )
        self.finish(client, {2})

    def race(self):
        for client in [self.start(), self.start()]:
            self.finish(client, {0, 1})

    def leaks(self):
        files = call(self.study, "git", "ls-files", "-co", "--exclude-standard").splitlines()
        return sum(MARKER.encode() in (self.study / file).read_bytes() for file in files)

    def faults(self, expected):
        result = run(self.study)
        call(self.study, PREREG, "check")
        call(self.study, PREREG, "verify")
        ran, complete = self.executions(), self.on_record("complete")
        unrecorded = Counter(cell for _, cell, _, _ in ran) - self.on_record("started")
        return {
            "finished cells lost": len(
                set(range(CELLS)).union(*self.finished_before.values()) - complete.keys()
            ),
            "finished cells run again": complete.total()
            - len(complete)
            + sum(cell in self.finished_before.get(number, ()) for number, cell, _, _ in ran),
            "attempts not on record": unrecorded.total(),
            "cells failed by a fault": self.on_record("failed").total(),
            "files for git that hold a private id": self.leaks(),
            "results that differ": int(outcome(self.study, result) != expected),
        }


def outcome(study, result):
    files = {
        path.name: path.read_bytes() for path in study.glob("results/private.local/*/*-*.json")
    }
    assert len(files) >= CELLS
    return result["standing"], result["chosen"], result["strata"], files


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    generator, kills, faults = random.Random(options.seed), Counter(), Counter()
    with tempfile.TemporaryDirectory() as place:
        calm = Trial(Path(place, "calm"), generator)
        expected = outcome(calm.study, run(calm.study))
        trial = Trial(Path(place, "full"), generator)
        for size in FILE_SIZES:
            trial.limit_writes(size)
        trial.race()
        faults.update(trial.faults(expected))
        while (before := kills.total()) < options.kills:
            trial = Trial(Path(place, str(before)), generator)
            goal = min(options.kills, before + KILLS_PER_STUDY)
            while kills.total() < goal and len(trial.on_record("complete")) < CELLS:
                in_cells = generator.random() < 0.7 and kills.total() < goal - 1
                kills.update(trial.kill_in_cells() if in_cells else trial.kill_in_publishing())
            faults.update(trial.faults(expected))
    print(f"Synthetic studies of {CELLS} cells; `check` passed after each run, `verify` at the end")
    injected = {f"SIGKILL to the {victim}": count for victim, count in kills.items()}
    injected |= {"runs under a file-size limit": len(FILE_SIZES), "pairs of runs at once": 1}
    for name, count in injected.items():
        print(f"{name:45}{count:5}")
    for name, count in faults.items():
        print(f"{name:45}{count:5}   target 0")
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
