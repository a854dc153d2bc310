"""`prereg simulate` beside a plain loop, on synthetic data: python benchmarks/simulate.py [RUNS]

Both are whole processes, and simulate the five settings of `prereg init --from power`. The loop
takes minutes; `--looped N` gives it fewer runs, and scales the time after its imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile

from processes import PREREG, call

LOOP = """
import json, sys
import numpy as np, pandas as pd
from scipy.stats import ttest_ind
from statsmodels.formula.api import ols

runs, generator, shares = int(sys.argv[1]), np.random.default_rng(0), []
for effect, people, rooms in [(0, 32, 0), (0, 64, 0), (4, 32, 0), (4, 64, 0), (0, 64, 8)]:
    ends, n = [], 2 * people
    for _ in range(runs):
        d = pd.DataFrame({"group": np.repeat(["control", "treated"], people)})
        d["before"] = generator.normal(50, 10, n)
        noise = generator.normal(0, (12 if rooms else 28) ** 0.5, n)
        noise += np.repeat(generator.normal(0, 4, rooms), 16) if rooms else 0
        d["after"] = 0.6 * d.before + effect * (d.group == "treated") + noise
        a, b = d.after[d.group == "treated"], d.after[d.group == "control"]
        fit = ols("after ~ group + before", d).fit()
        welch = ttest_ind(a, b, equal_var=False).confidence_interval()
        ends.append([welch.low, fit.conf_int().loc["group[T.treated]", 0]])
    shares += (np.array(ends) > 0).mean(0).tolist() if runs else []
json.dump(shares, open("shares.json", "w"))
"""


def timed(folder, *command):
    """Wall seconds, seconds of processor time, and peak MiB."""
    before = sum(os.times()[2:4])
    seconds, peak = call(folder, *command)
    return seconds, sum(os.times()[2:4]) - before, peak


def compare(folder, runs, looped):
    simulate = [PREREG, "simulate", "--runs", str(runs)]
    call(folder, PREREG, "init", "--from", "power")
    entries = json.loads(subprocess.check_output([*simulate, "--json"], cwd=folder))
    wall, cpu, peak = timed(folder, *simulate)
    imports, loop = (timed(folder, sys.executable, "-c", LOOP, str(n)) for n in (0, looped))
    scaled = [a + (b - a) * runs / looped for a, b in zip(imports[:2], loop, strict=False)]
    print(f"prereg: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MiB for 5 x {runs:,} studies")
    print(f"loop: {scaled[0]:.0f} s, {scaled[1]:.0f} s of CPU, from 5 x {looped:,}")
    print(f"{scaled[0] / wall:.0f} times as fast, {scaled[1] / cpu:.0f} times by CPU; target 10")
    with open(f"{folder}/shares.json") as file:
        for entry, theirs in zip(entries, json.load(file), strict=True):
            ours = entry["strata"][0]["estimates"]["gain"]["verdicts"]["supported"]
            print(
                f"  {entry['question']} {entry['given']}: supported {ours:.3f}, loop {theirs:.3f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=10_000)
    parser.add_argument("--looped", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(scratch, arguments.runs, arguments.looped or arguments.runs)
