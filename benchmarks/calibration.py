"""Conformal coverage and the monitors' alarm rates, on synthetic streams with a known answer.

    python benchmarks/calibration.py [WINDOWS]

Each of the disjoint windows (50 by default) has 10 evaluated slots without drift, then one whose
features have moved. The monitors' settings are DriftWatch's.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

from prereg.engine.execution.workers import open_workers
from temporal_study import Study, synthetic

TRAIN, QUIET, SHIFT, ALPHA, SET_ALPHA = 5, 10, 0.5, 0.01, 0.1
MONITORS = {
    "ks": {"method": "ks", "sample": 500, "features": 20},
    "mmd": {"method": "mmd", "sample": 200, "components": 16, "permutations": 199, "clip": 1e-6},
    "domain": {"method": "domain", "sample": 500, "nulls": 99, "null_seed": 0, "folds": 5}
    | {"C": 1.0, "max_iter": 200},
    "p_uniformity": {"method": "p_uniformity", "sample": 500, "min_per_class": 20},
}
EXPERIMENT = {
    "ratio": None,  # sampling positives down would itself shift the evaluated slots
    **{"holdout": 0.2, "buffer": 1000, "min_per_class": 20, "set_alpha": SET_ALPHA},
    "alarms": {"alpha": ALPHA},
    "monitors": MONITORS,
    "cells": [{"policy": "never", "monitor": list(MONITORS), "seed": 0}],
}


def slots_of(windows):
    length = TRAIN + QUIET + 1
    frame = synthetic(windows * length, rows=1000, drift=([0] * (length - 1) + [SHIFT]) * windows)
    data = {"windows": {"train": TRAIN, "test": QUIET + 1, "stride": length}}
    with tempfile.TemporaryDirectory() as folder:
        study = Study(Path(folder), {"E": EXPERIMENT}, frame, slots=windows * length, data=data)
        with open_workers(study.setup) as workers:
            return study.run(workers).rows("slots")


def report(name, slots, measure, nominal):
    """Slots of one window share a reference, so the error is taken over windows."""
    by_window = slots.filter(pl.col("position") < QUIET).group_by("window")
    quiet = by_window.agg(pl.col(measure).mean())[measure]
    error, shifted = quiet.std() / len(quiet) ** 0.5, slots.filter(position=QUIET)[measure].mean()
    print(f"{name:24}{nominal:9.3f}{quiet.mean():10.4f}{error:12.4f}{shifted:9.3f}")
    return quiet.mean(), error, shifted


def main(windows):
    slots = slots_of(windows)
    print(
        f"Synthetic data: {windows * QUIET} slots without drift, {windows} shifted by {SHIFT} SD."
    )
    print(f"{'':24}{'nominal':>9}{'no drift':>10}{'std. error':>12}{'shifted':>9}")
    covered, error, _ = report("coverage", slots.filter(monitor="ks"), "coverage", 1 - SET_ALPHA)
    passed = [abs(covered - (1 - SET_ALPHA)) <= 3 * error]
    for name in MONITORS:
        rate, error, fired = report(f"alarms, {name}", slots.filter(monitor=name), "alarm", ALPHA)
        passed.append(rate <= ALPHA + 3 * error and fired >= 0.5)
    return 0 if all(passed) else "A rate is off its level, or a monitor missed most shifts."


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 50))
