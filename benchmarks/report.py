"""What reports cost, on synthetic data.

python benchmarks/report.py          # a small table, and one of a million rows
python benchmarks/report.py DEMO     # also `prereg report` in a demo after `prereg run --all`
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from prereg.engine.analysis import analyse
from prereg.engine.rows import Rows
from prereg.spec.load import load_plan
from prereg.spec.result import Result

SIGN = {"cases": [{"verdict": "up", "when": "low > 0"}, {"verdict": "flat"}]}
GAIN = {"estimates": {"gain": "mean(b - a)"}, "interval": {"method": "t"}, "rule": "sign"}
PLAN = {
    "format": 1,
    "version": 1,
    "title": "Synthetic",
    "known_at_lock": "Nothing.",
    "data": {"d": {"path": "d.csv"}},
    "experiments": {"E": {"kind": "table", "data": "d"}},
    "rules": {"sign": SIGN},
    "questions": {"Q": {"experiment": "E"} | GAIN},
}


def timed(work):
    def clocks():
        return np.array([time.perf_counter(), sum(os.times()[:4])])

    start = clocks()
    return work(), clocks() - start


def table_report(size):
    """The first call pays for the imports, as a command does."""
    plan = load_plan({"prereg/v1.yaml": json.dumps(PLAN).encode()})
    a, b = np.random.default_rng(0).normal(size=(2, size))
    rows = Rows(pl.DataFrame({"a": a, "b": a + b}))
    analysis = dict(analyse(plan, "Q", lambda *_: rows, None))
    result = Result(**analysis, question="Q", hypothesis=None, tag=None, standing="pilot")

    def write():
        from prereg.report.files import question_files

        return question_files(result, plan, lambda *_: rows, [])

    files, seconds = timed(write)
    assert files == write(), "a second report differs from the first"
    return seconds, len(files["report.html"])


def demo_report(folder):
    def write():
        command = [sys.executable, "-m", "prereg", "report"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return {path: path.read_bytes() for path in Path(folder).glob("results/*/report.html")}

    before = write()
    files, seconds = timed(write)
    assert files == before, "a second report differs from the first"
    return seconds, max(map(len, files.values()))


def main():
    figures = [
        ("50 rows, with imports", "1", *table_report(50)),
        ("1,000,000 rows", "1", *table_report(1_000_000)),
        *(("`prereg report`, demo", "5", *demo_report(folder)) for folder in sys.argv[1:]),
    ]
    print(f"{'report':24}{'wall s':>8}{'CPU s':>8}{'target s':>10}{'page kB':>9}")
    for name, target, (wall, cpu), size in figures:
        print(f"{name:24}{wall:8.2f}{cpu:8.2f}{target:>10}{size / 1000:9.0f}")


if __name__ == "__main__":
    main()
