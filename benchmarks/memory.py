"""Peak resident memory of the shipped DriftWatch study, on synthetic data of its data's shapes.

    python benchmarks/memory.py [SHARE [EXPERIMENT ...]]

SHARE scales the rows, and is 1 by default. Each data set is loaded whole. One window of E1 to E4
then runs with each model, in the cells that need the most, with the settings and cap as registered.
"""

import json
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from prereg.guard.study import is_plan
from prereg.spec.load import load_plan
from prereg.workflow.planning.init import study_files
from processes import ENV, PREREG, call

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

from downloads import REAL_BODMAS, REAL_LAMDA, write_bodmas, write_lamda
from support import Repo

SHIPPED = load_plan({p: text for p, text in study_files("driftwatch").items() if is_plan(p)})
CAP = SHIPPED.experiments["E2"].memory_bytes()
CELLS_FAILED = 4  # the exit code of a run with a cap-limited cell
ONE_WINDOW = {
    "lamda": {"start": "2018-11-01", "end": "2020-03-01"},
    "bodmas": {"start": "2019-08-26", "end": "2019-12-30"},
}
PERIODIC = {"policy": "periodic", "period": 3, "delay": 0, "seed": 0}
SELECTING = {"selector": "credibility", "score": ["probability", "centroid"]}
ALARMED = {"policy": "monitor", "monitor": [*SHIPPED.experiments["E4"].monitors], "delay": 0}
CELLS = {
    "E1": {"policy": "never", "split": ["time", "random_per_slot", "random_window"], "seed": 0},
    "E2": PERIODIC | {"budget": 5},
    "E3": PERIODIC | SELECTING | {"budget": 2, "reserved": 0.2},
    "E4": ALARMED | {"budget": 1, "reserved": 0.2, "seed": 0},
}


def written(entry, *left_out):
    return entry.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={*left_out})


def experiments_on(data, names):
    """One for each model. The size gate is open, so that a small SHARE still has its window."""
    for name in names:
        keys = written(SHIPPED.experiments[name], "like", "shrink", "max_fit_seconds")
        keys |= {"data": [data], "cells": [CELLS[name]], "min_positives": 1}
        for model, settings in keys["models"].items():
            yield f"{name}_{model}", keys | {"models": {model: settings}}


def plan_for(name, names):
    data = written(SHIPPED.data[name], "rows")
    data["slots"] |= ONE_WINDOW[name]
    experiments = dict(experiments_on(name, names))
    question = {"hypothesis": "The cells complete.", "estimates": {"score": "mean(f1)"}}
    return {
        **{"format": 1, "version": 1, "title": "Memory", "known_at_lock": "Synthetic data."},
        "data": {name: data},
        "experiments": experiments,
        "questions": {f"Q_{each}": question | {"experiment": each} for each in experiments},
    }


def watched(root, *arguments):
    """Output, seconds, and the peaks of the largest process and of all of them together.

    The last is why this samples: `processes.call` knows only the largest.
    """
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        command = psutil.Popen([PREREG, *arguments], cwd=root, env=ENV, stdout=out, stderr=err)
        largest = together = 0
        while command.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss for p in [command, *command.children(recursive=True)]]
                largest, together = max(largest, *sizes), max(together, sum(sizes))
            time.sleep(0.02)
        out.seek(0), err.seek(0)
        if command.returncode not in (0, CELLS_FAILED):
            sys.exit(f"prereg {' '.join(arguments)} failed:\n{(out.read() + err.read()).decode()}")
        return out.read(), time.perf_counter() - start, largest, together


def failures_in(output):
    result = json.loads(output)
    score = result["strata"][0]["estimates"]["score"]["value"]
    assert result["missing"] or 0 < score <= 1
    return [f"{cell['factors']}: {cell['reason']}" for cell in result["missing"]]


def measure(name, write, shape, names):
    """Whether every step completes under the cap."""
    plan, is_under = plan_for(name, names), True
    with tempfile.TemporaryDirectory() as root:
        call(root, "git", "init")
        repo = Repo(root)
        repo.git("config", "user.name", "Benchmark")
        repo.git("config", "user.email", "benchmark@example.org")
        Repo.create(root, {"prereg/v1.yaml": json.dumps(plan), ".gitignore": "data/\n"})
        write(root, **shape)
        size = f"{shape['rows']:,} x {shape['features']:,}"
        runs = {each: ["run", f"Q_{each}", "--json"] for each in plan["experiments"]}
        for step, arguments in ({"lock": ["lock", "--yes"]} | runs).items():
            out, seconds, largest, together = watched(root, *arguments)
            failures = failures_in(out) if step in runs else []
            figures = f"{largest / 2**20:12.0f}{together / 2**20:12.0f}{CAP / 2**20:8.0f}"
            print(
                f"{name:8}{size:20}{step:12}{figures}{seconds:9.1f}",
                *failures,
                sep="\n  ",
                flush=True,
            )
            is_under &= together < CAP and not failures
    return is_under


if __name__ == "__main__":
    share, names = float(sys.argv[1]) if sys.argv[1:] else 1, sys.argv[2:] or list(CELLS)
    print("Synthetic data; resident MiB, sampled every 20 ms.")
    print(
        f"{'data':8}{'shape':20}{'step':12}{'one process':>12}{'all':>12}{'cap':>8}{'seconds':>9}"
    )
    sets = [("lamda", write_lamda, REAL_LAMDA), ("bodmas", write_bodmas, REAL_BODMAS)]
    under = [
        measure(name, write, real | {"rows": round(share * real["rows"])}, names)
        for name, write, real in sets
    ]
    sys.exit(0 if all(under) else "Over the cap.")
