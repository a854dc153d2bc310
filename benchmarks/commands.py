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


def processor_time():
    return sum(os.times()[:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1000)
    parser.add_argument("--files", type=int, default=0, help="pinned data files")
    parser.add_argument("--scheduler", metavar="URL", help="a Dask scheduler on this machine")
    cells, files = (arguments := parser.parse_args()).cells, arguments.files
    cluster = ["--scheduler", arguments.scheduler] if arguments.scheduler else []
    with tempfile.TemporaryDirectory() as place:
        folder = locked_study(Path(place, "study"), cells, files=files)
        start, used = time.perf_counter(), [processor_time()]
        expected = plain_loop(folder, cells)
        plain = time.perf_counter() - start
        used.append(processor_time())
        ours = call(folder, PREREG, "run", "RQ1", "--workers", "1", *cluster).seconds
        used.append(processor_time())
        result = json.loads((folder / "results/RQ1/result.json").read_text())
    if not math.isclose(result["strata"][0]["estimates"]["m"]["value"], expected, rel_tol=1e-12):
        sys.exit("The results differ.")
    overhead = 1000 * (ours - plain) / cells
    print(f"{cells:,} cells of a synthetic program, {files:,} data files; equal results")
    print(f"{'plain loop':>12}{'prereg run':>12}{'added per cell':>16}")
    print(f"{plain:10.2f} s{ours:10.2f} s{overhead:13.1f} ms")
    loop, run = used[1] - used[0], used[2] - used[1]
    print(f"{loop:10.2f} s{run:10.2f} s{1000 * (run - loop) / cells:13.1f} ms of processor time")
    print(f"target: under {TARGET_MS} ms of wall time at 1,000 cells")
    return int(cells >= 1000 and overhead >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
