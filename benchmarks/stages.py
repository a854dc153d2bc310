"""A large artifact that passes from one stage to the next: memory, time, and bytes written."""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path

from own_program import locked
from processes import PREREG, call

PLAN = """\
format: 1
version: 1
title: One large artifact (synthetic)
known_at_lock: Everything; it is a benchmark.
experiments:
  make:
    kind: command
    command: [sh, -c, 'head -c SIZE /dev/zero > weights; echo y > y.csv; echo 1 >> y.csv']
    output: y.csv
    artifacts: [weights]
    measures: [y]
  use:
    like: make
    needs: {model: {experiment: make}}
    command: [sh, -c, 'echo y > y.csv; cat {model}/weights | wc -c >> y.csv']
    artifacts: []
questions:
  RQ1: {hypothesis: It arrives whole., experiment: use, estimates: {m: mean(y)}}
"""


def written():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock * 512


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=2048)
    size = parser.parse_args().mib * 2**20
    with tempfile.TemporaryDirectory() as place:
        folder = locked(Path(place, "study"), {"prereg/v1.yaml": PLAN.replace("SIZE", str(size))})
        before = written()
        seconds = call(folder, PREREG, "run", "RQ1").seconds
        result = json.loads((folder / "results/RQ1/result.json").read_text())
    if result["strata"][0]["estimates"]["m"]["value"] != size:
        sys.exit("The artifact did not arrive whole.")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"a synthetic artifact of {size / 2**20:,.0f} MiB: {seconds:.1f} s")
    print(
        f"{peak:,.0f} MiB in the largest process; {(written() - before) / 2**20:,.0f} MiB written"
    )


if __name__ == "__main__":
    main()
