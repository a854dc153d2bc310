"""How long a synthetic table of a million rows takes to read, in each format.

python benchmarks/tables.py [ROWS]
"""

import gzip
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

from data_studies import setup_of
from prereg.engine.kinds import table
from prereg.spec.compiled.names import context_of
from prereg.spec.compiled.wanted import wanted_columns

TARGET = 2.0  # seconds
QUESTION = {"experiment": "E", "by": ["group"], "units": ["id"], "estimates": {"m": "mean(a - b)"}}


def files_of(frame):
    text = frame.write_csv()
    return {
        "plain.csv": text.encode(),
        "quoted.csv": frame.write_csv(quote_style="non_numeric").encode(),
        "semicolons.csv": text.replace(",", ";").replace(".", ",").encode(),
        "packed.csv.gz": gzip.compress(text.encode(), 1),
        "lines.jsonl": frame.write_ndjson().encode(),
    }


if __name__ == "__main__":
    rows, rng = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "group": rng.choice(["control", "treated"], rows),
            "id": np.arange(rows),
            "a": rng.normal(size=rows).round(6),
            "b": pl.Series(rng.normal(size=rows).round(6)).scatter(range(0, rows, 1000), None),
        }
    )
    print(f"{rows:,} synthetic rows\n{'file':16}{'seconds':>8}{'CPU':>8}{'target':>8}")
    with tempfile.TemporaryDirectory() as folder:
        root, files = Path(folder), files_of(frame)
        for name, content in files.items():
            (root / name).write_bytes(content)
        frame.write_parquet(root / "table.parquet")
        for name in [*files, "table.parquet"]:
            experiments = {"E": {"kind": "table", "data": "d"}}
            setup = setup_of(
                root, {"d": {"path": name}}, experiments=experiments, questions={"Q": QUESTION}
            )
            wall, cpu = time.perf_counter(), time.process_time()
            read = table.Reader(setup, "E").read(wanted_columns(context_of(setup.plan, "Q"))).frame
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            assert read.select(frame.columns).equals(frame)
            print(f"{name:16}{wall:8.2f}{cpu:8.2f}{TARGET:8.2f}")
