"""What `prereg run` adds to each cell of a `command` experiment, beside a plain loop.

Both run one cell at a time. prereg's time is the whole process: checks, ledger and report too.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from own_program import locked_study
from processes import PREREG, call

TARGET_MS = 20


def plain_loop(folder, cells):
    output = folder.parent / "output.json"
    environment = os.environ | {"PREREG_OUTPUT": str(output)}
    values = []
    for cell in range(cells):
        subprocess.run(["sh", "cell.sh", str(cell)], cwd=folder, env=environment, check=True)
        values.append(json.loads(output.read_text())["y"])
    return statistics.fmean(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1000)
    cells = parser.parse_args().cells
    with tempfile.TemporaryDirectory() as place:
        folder = locked_study(Path(place, "study"), cells)
        start = time.perf_counter()
        expected = plain_loop(folder, cells)
        plain = time.perf_counter() - start
        ours = call(folder, PREREG, "run", "RQ1", "--workers", "1").seconds
        result = json.loads((folder / "results/RQ1/result.json").read_text())
    if not math.isclose(result["strata"][0]["estimates"]["m"]["value"], expected, rel_tol=1e-12):
        sys.exit("The results differ.")
    overhead = 1000 * (ours - plain) / cells
    print(f"{cells:,} cells of a synthetic program; equal results")
    print(f"{'plain loop':>12}{'prereg run':>12}{'added per cell':>16}")
    print(f"{plain:10.2f} s{ours:10.2f} s{overhead:13.1f} ms")
    print(f"target: under {TARGET_MS} ms of wall time at 1,000 cells")
    return int(cells >= 1000 and overhead >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
