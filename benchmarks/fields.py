"""No field is decoration: change each value of the DriftWatch registration in turn.

    python benchmarks/fields.py [PATTERN]

It takes a few minutes. The data are synthetic.
A pattern such as 'v2.yaml.experiments.*' picks values by their path.
"""

import sys
import tempfile
import time
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

from effects import Trial, excuse, name_of


def main(pattern="*"):
    effects = Counter()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder))
        for path in (path for path in trial.values if fnmatch(name_of(path), pattern)):
            why = excuse(path)
            effect = "not shown here" if why else trial.effect(path) or "NOTHING"
            effects[effect] += 1
            if why or effect == "NOTHING":
                print(f"{name_of(path)}: {why or 'changes NOTHING'}", flush=True)
    print(f"\n{effects.total()} values in {time.process_time():.0f} s of CPU, by what changes:")
    for effect, count in effects.most_common():
        print(f"{effect:22}{count:5}")
    return bool(effects["NOTHING"]) or not effects


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
