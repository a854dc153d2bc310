"""Where `prereg run` spends its time, from py-spy's samples of the client and its workers.

A sample counts when its Python thread is running or ready to run. Idle workers give none, and
neither do git's processes or the native threads of polars. On a busy machine, threads that
wake often wait long for a core, and are counted too much.
"""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

PY_SPY = shutil.which("py-spy", path=Path(sys.executable).parent) or shutil.which("py-spy")

# The first pattern that any frame of a stack matches names its sample.
IMPORTS = {"imports": r"<frozen importlib"}
WORK = {
    "monitor statistics": r"temporal/tasks/shifts\.py|ks_2samp",
    "fit": r"[;.](fit|fit_transform|train|update|construct) \([^)]*(sklearn|lightgbm)/",
    "predict": r"[;.](predict|predict_proba|transform) \([^)]*(sklearn|lightgbm)/",
}
REST = {
    "reading the stream": r"engine/data/",
    "analysis": r"engine/analysis/",
    "reports": r"report/|matplotlib/",
    "the loop and its measures": r"engine/kinds/temporal/",
    "ledger and git": r"guard/",
    "scheduling": r"engine/execution/",
    "other": "",
}


def sampler(output):
    options = ["--subprocesses", "--nonblocking", "--function", "--full-filenames", "--rate", "50"]
    return [PY_SPY, "record", *options, "--format", "raw", "--output", str(output), "--"]


def shares(output):
    counts, patterns = Counter(), IMPORTS | WORK | REST
    for line in output.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        counts[next(name for name in patterns if re.search(patterns[name], stack))] += int(count)
    return {name: count / counts.total() for name, count in counts.most_common()}


def outside(found):
    return sum(share for name, share in found.items() if name not in WORK)
