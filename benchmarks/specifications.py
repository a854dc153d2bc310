"""1,024 specifications on 1,000 synthetic rows: python benchmarks/specifications.py [--peer PYTHON]

`prereg run` is a whole process that ends with the report. Of the specification_curve package, only
the fits are timed. PYTHON is an interpreter that has it. Times are of the processor.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from processes import PREREG, call

CONTROLS = [f"c{number}" for number in range(10)]
PLAN = {
    "format": 1,
    "version": 1,
    "title": "Specifications (synthetic data)",
    "known_at_lock": "The data are synthetic.",
    "data": {"people": {"path": "people.csv", "private": False}},
    "experiments": {"survey": {"kind": "table", "data": "people"}},
    "rules": {"clear": {"cases": [{"verdict": "shown", "when": "p < 0.05"}, {"verdict": "open"}]}},
}
QUESTION = {
    "experiment": "survey",
    "vary": {f"with_{name}": ["1", name] for name in CONTROLS},
    "estimates": {"slope": "coef(fit, 'x')"},
    "interval": {"method": "wald"},
    "test": {"method": "wald"},
    "rule": "clear",
}
PEER = """
import json, time
import pandas as pd
from specification_curve import SpecificationCurve

people = pd.read_csv("people.csv")
start = time.process_time()
curve = SpecificationCurve(people, "y", "x", [name for name in people if name.startswith("c")])
curve.fit()
print(json.dumps([time.process_time() - start, sorted(curve.df_r["Coefficient"])]))
"""


def write_study(folder):
    generator = np.random.default_rng(0)
    controls = generator.normal(size=(1000, len(CONTROLS)))
    x = 0.2 * controls.sum(1) + generator.normal(size=1000)
    y = controls @ np.linspace(-0.4, 0.5, len(CONTROLS)) + generator.normal(size=1000)
    pl.DataFrame(controls, CONTROLS).with_columns(x=x, y=y).write_csv(folder / "people.csv")
    formula = "y ~ x + " + " + ".join(f"{{{name}}}" for name in QUESTION["vary"])
    question = QUESTION | {"models": {"fit": {"method": "linear", "formula": formula}}}
    (folder / "prereg").mkdir()
    (folder / "prereg/v1.yaml").write_text(json.dumps(PLAN | {"questions": {"H1": question}}))
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Plan"]):
        call(folder, "git", *arguments)


def processor_time(folder, *arguments):
    before = sum(os.times()[2:4])
    call(folder, PREREG, *arguments)
    return sum(os.times()[2:4]) - before


def compare(folder, peer):
    write_study(folder)
    lock, run = processor_time(folder, "lock", "--yes"), processor_time(folder, "run", "H1")
    strata = json.loads((folder / "results/H1/result.json").read_text())["strata"]
    print(f"prereg, {len(strata):,} specifications: lock {lock:.1f} s, run and report {run:.1f} s")
    if peer:
        said = subprocess.check_output([peer, "-c", PEER], cwd=folder)
        seconds, theirs = json.loads(said.splitlines()[-1])
        ours = sorted(stratum["estimates"]["slope"]["value"] for stratum in strata)
        print(f"specification_curve: {seconds:.1f} s, {seconds / run:.2f} times ours; target 2")
        print(f"The largest difference of a slope is {abs(np.subtract(ours, theirs)).max():.0e}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), parser.parse_args().peer)
