"""`prereg run --all`, reports included, against an R script that only does the same analyses.

Needs Rscript with lmerTest, sandwich, emmeans, car and survival, and ../shared/examples.
"""

import json
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import PREREG, call

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "shared/examples"
TOLERANCES = {"survey": 1e-7, "reaction": 5e-3, "trial": 1e-5}
# The limit: Python that only imports the libraries that read, fit and draw.
LIBRARIES = "import numpy, polars, scipy.special, matplotlib.figure; from pydantic import BaseModel"
FITTERS = {
    "survey": "",
    "reaction": "import mixedlm.inference.ddf, statsmodels.genmod.generalized_linear_model",
    "trial": "import statsmodels.genmod.generalized_linear_model",
}
ROUNDS = 5


def locked(name, scratch):
    folder = shutil.copytree(EXAMPLES / name, scratch / name, copy_function=shutil.copyfile)
    for command in "init -q", "add -A", "commit -qm Plan":
        call(folder, "git", *command.split())
    call(folder, PREREG, "lock", "--yes", "--accept-flaws")
    return folder


def require_same(folder, script, tolerance):
    said = subprocess.check_output(["Rscript", script], cwd=folder, text=True)
    for key, value in map(str.split, said.splitlines()):
        question, estimate = key.split(".")
        [stratum] = json.loads((folder / f"results/{question}/result.json").read_text())["strata"]
        ours = stratum["estimates"][estimate]["value"]
        assert math.isclose(ours, float(value), rel_tol=tolerance), (key, ours, value)


def race(name, scratch):
    study, script, rounds = locked(name, scratch), HERE / f"in_r/{name}.R", []
    imports = f"import gc, os; gc.disable(); {LIBRARIES}\n{FITTERS[name]}\nos._exit(0)"
    commands = (PREREG, "run", "--all"), ("Rscript", script), (sys.executable, "-c", imports)
    for number in range(ROUNDS):
        copy = shutil.copytree(study, scratch / f"{name}{number}")
        rounds.append([call(copy, *command) for command in commands])
    require_same(copy, script, TOLERANCES[name])
    return [statistics.median(cost.seconds for cost in side) for side in zip(*rounds, strict=True)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or TOLERANCES:
            ours, theirs, limit = race(name, Path(scratch))
            print(
                f"{name:9} prereg {ours:5.2f} s   R {theirs:5.2f} s   imports alone {limit:5.2f} s"
            )
