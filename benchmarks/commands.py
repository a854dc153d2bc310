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

from own_program import locked_study, run

TARGET_MS = 20


def plain_loop(folder, cells):
    output = folder.parent / "output.json"
    environment = os.environ | {"PREREG_OUTPUT": str(output)}
    values = []
    for cell in range(cells):
        subprocess.run(["sh", "cell.sh", str(cell)], cwd=folder, env=environment, check=True)
        values.append(json.loads(output.read_text())["y"])
    return statistics.fmean(values)


def timed(function, *arguments):
    """The value, the wall time, and the CPU time with that of all children."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    value = function(*arguments)
    return value, time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1000)
    cells = parser.parse_args().cells
    with tempfile.TemporaryDirectory() as place:
        folder = locked_study(Path(place, "study"), cells)
        expected, *plain = timed(plain_loop, folder, cells)
        result, *ours = timed(run, folder, "--workers", "1")
    if not math.isclose(result["strata"][0]["estimates"]["m"]["value"], expected, rel_tol=1e-12):
        sys.exit("The results differ.")
    overheads = [1000 * (b - a) / cells for a, b in zip(plain, ours, strict=True)]
    print(f"{cells:,} cells of a synthetic program; equal results")
    print(f"{'':6}{'plain loop':>12}{'prereg run':>12}{'added per cell':>16}")
    for name, a, b, overhead in zip(("wall", "CPU"), plain, ours, overheads, strict=True):
        print(f"{name:6}{a:10.2f} s{b:10.2f} s{overhead:13.1f} ms")
    print(f"target: under {TARGET_MS} ms of wall time at 1,000 cells")
    return int(cells >= 1000 and overheads[0] >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
