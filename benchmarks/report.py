"""What reports cost, on synthetic data.

python benchmarks/report.py          # a small table, and one of a million rows
python benchmarks/report.py DEMO     # also `prereg report` in a demo after `prereg run --all`
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from prereg.engine.analysis.answer import analyse
from prereg.engine.data.rows import Rows
from prereg.spec.load import load_plan
from prereg.spec.results.result import Result
from processes import PREREG, call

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


def table_report(size):
    """The first call pays for the imports, as a command does."""
    plan = load_plan({"prereg/v1.yaml": json.dumps(PLAN).encode()})
    a, b = np.random.default_rng(0).normal(size=(2, size))
    rows = Rows(pl.DataFrame({"a": a, "b": a + b}))
    analysis = dict(analyse(plan, "Q", lambda *_: rows, None))
    result = Result(**analysis, question="Q", hypothesis=None, tag=None, standing="pilot")

    def write():
        from prereg.report.pages.files import question_files

        return question_files(result, plan, lambda *_: rows, [])

    start = time.perf_counter()
    files = write()
    seconds = time.perf_counter() - start
    assert files == write(), "a second report differs from the first"
    return seconds, len(files["report.html"])


def contents(folder, name):
    return {path.parent.name: path.read_bytes() for path in Path(folder).glob(f"results/*/{name}")}


def demo_reports(demo):
    """In a fresh clone, so that every result is recomputed."""
    with tempfile.TemporaryDirectory() as place:
        copy, clone = shutil.copytree(demo, Path(place, "copy")), Path(place, "clone")
        call(copy, "git", "add", "-A")
        call(copy, "git", "commit", "--allow-empty", "-m", "Results")
        call(place, "git", "clone", copy, clone)
        for name in ("demo, all recomputed", "demo, a second time"):
            seconds = call(clone, PREREG, "report").seconds
            assert contents(clone, "result.json") == contents(demo, "result.json")
            pages = contents(clone, "report.html")
            assert pages == contents(demo, "report.html"), "a second report differs from the first"
            yield name, "5", seconds, max(map(len, pages.values()))


def main():
    figures = [
        ("50 rows, with imports", "1", *table_report(50)),
        ("1,000,000 rows", "1", *table_report(1_000_000)),
        *(figure for folder in sys.argv[1:] for figure in demo_reports(folder)),
    ]
    print(f"{'report':24}{'seconds':>8}{'target s':>10}{'page kB':>9}")
    for name, target, seconds, size in figures:
        print(f"{name:24}{seconds:8.2f}{target:>10}{size / 1000:9.0f}")


if __name__ == "__main__":
    main()
