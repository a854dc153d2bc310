"""Peak resident memory on synthetic data of the shapes of LAMDA and BODMAS.

    python benchmarks/memory.py [SHARE]

SHARE scales the rows, and is 1 by default. Each data set is loaded whole; one window of one
retraining cell then runs with each model.
"""

import json
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from processes import ENV, PREREG, call

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

from data_studies import documented_entries
from downloads import REAL_BODMAS, REAL_LAMDA, write_bodmas, write_lamda
from support import Repo

CAP = 1.5 * 2**30
ONE_WINDOW = {
    "lamda": {"start": "2018-11-01", "end": "2020-03-01"},
    "bodmas": {"start": "2019-08-26", "end": "2019-12-30"},
}
MODELS = {
    "lr": {
        "class": "sklearn.linear_model.LogisticRegression",
        "scale": True,
        "params": {"max_iter": 1000},
    },
    "lgbm": {
        "class": "lightgbm.LGBMClassifier",
        "params": {
            **{"max_bin": 63, "colsample_bytree": 0.5, "subsample": 0.8, "subsample_freq": 1},
            **{"deterministic": True, "force_col_wise": True, "n_jobs": 4},
        },
    },
}


def plan_for(name):
    data = documented_entries()[name]
    data["slots"] |= ONE_WINDOW[name]
    experiment = {
        **{"kind": "temporal", "data": [name], "workers": 1, "memory": "1.5 GiB"},
        **{"ratio": 0.1, "min_positives": 1, "threshold": 0.5},
        "cells": [{"policy": "periodic", "period": 3, "delay": 0, "budget": 5, "seed": 0}],
    }
    question = {"hypothesis": "The cell completes.", "estimates": {"score": "mean(aut)"}}
    return {
        **{"format": 1, "version": 1, "title": "Memory", "known_at_lock": "Synthetic data."},
        "data": {name: data},
        "experiments": {f"E_{m}": experiment | {"models": {m: MODELS[m]}} for m in MODELS},
        "questions": {model: question | {"experiment": f"E_{model}"} for model in MODELS},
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
        if command.returncode:
            sys.exit(f"prereg {' '.join(arguments)} failed:\n{(out.read() + err.read()).decode()}")
        return out.read(), time.perf_counter() - start, largest, together


def measure(name, write, shape):
    """Whether every step stays under the cap."""
    with tempfile.TemporaryDirectory() as root:
        files = {"prereg/v1.yaml": json.dumps(plan_for(name)), ".gitignore": "data/\n"}
        call(root, "git", "init")
        repo = Repo(root)
        repo.git("config", "user.name", "Benchmark")
        repo.git("config", "user.email", "benchmark@example.org")
        Repo.create(root, files)
        write(root, **shape)
        peaks = []
        for arguments in (["lock", "--yes"], *(["run", model, "--json"] for model in MODELS)):
            out, seconds, largest, together = watched(root, *arguments)
            if arguments[0] == "run":
                [stratum] = json.loads(out)["strata"]
                assert stratum["n"] == 1 and 0 < stratum["estimates"]["score"]["value"] <= 1
            size, step = f"{shape['rows']:,} x {shape['features']:,}", " ".join(arguments[:2])
            print(
                f"{name:8}{size:20}{step:12}{largest / 2**20:12.0f}{together / 2**20:12.0f}"
                f"{CAP / 2**20:8.0f}{seconds:9.1f}",
                flush=True,
            )
            peaks.append(together)
        return max(peaks) < CAP


if __name__ == "__main__":
    share = float(sys.argv[1]) if sys.argv[1:] else 1
    print("Synthetic data; resident MiB, sampled every 20 ms.")
    print(
        f"{'data':8}{'shape':20}{'step':12}{'one process':>12}{'all':>12}{'cap':>8}{'seconds':>9}"
    )
    sets = [("lamda", write_lamda, REAL_LAMDA), ("bodmas", write_bodmas, REAL_BODMAS)]
    under = [measure(n, w, real | {"rows": round(share * real["rows"])}) for n, w, real in sets]
    sys.exit(0 if all(under) else "Over the cap.")
