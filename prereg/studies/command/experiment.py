"""One cell of the study. Its score is synthetic: put your own experiment here."""

import json
import os
import random
import sys
from pathlib import Path

method, seed = sys.argv[1:]
score = random.Random(f"{method} {seed}").gauss({"baseline": 0.80, "new": 0.85}[method], 0.02)
Path(os.environ["PREREG_OUTPUT"]).write_text(json.dumps({"score": score}))
