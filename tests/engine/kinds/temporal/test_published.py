"""Figures that other implementations produced."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from prereg.engine.kinds.temporal.simulation.arm import ArmFactors
from prereg.engine.kinds.temporal.timeline import runs_of, timeline_of
from prereg.spec.loading.document import read_document
from support import shared
from temporal_study import Study, plan_of, registration

SLOTS = {
    "lamda": {"every": "1 month", "start": "2013-06-01", "end": "2025-02-01"},
    "bodmas": {"every": "2 weeks", "start": "2019-08-26", "end": "2020-10-05"},
}
LAMDA, BODMAS = {"train": 4, "test": 12, "stride": 3}, {"train": 3, "test": 6, "stride": 2}


def timeline(name, windows, ratio=0.1):
    """Of a stream with the published number of rows of each class in each slot."""
    counts = pl.read_csv(Path(__file__).parent / "published/slot_counts.csv").filter(dataset=name)
    experiment = {"ratio": ratio, "min_positives": 50, "cells": [{"policy": "never", "seed": 0}]}
    plan = plan_of(registration({"E": experiment}, data={"slots": SLOTS[name], "windows": windows}))
    data, times, labels = plan.data["s"], [], []
    for _, id, positives, negatives, placeholders in counts.iter_rows():
        start, size = (
            np.datetime64(id.partition(":")[2], "us"),
            positives + negatives - placeholders,
        )
        times.append(start + np.linspace(0, 13 * 86400, size).astype("timedelta64[s]"))
        labels.append(np.arange(size) < positives)
    stream = SimpleNamespace(time=np.concatenate(times), label=np.concatenate(labels))
    return timeline_of(stream, name, data, plan.experiments["E"])


@pytest.mark.parametrize(
    ("name", "windows", "runs", "count", "rows", "queries"),
    [
        (
            *("lamda", LAMDA, [1, 12, 3, 1, 4, 7, 3, 62, 2, 2], 16, 838_012),
            [21.82291667, 43.60416667, 87.34895833, 218.265625],
        ),
        (
            *("bodmas", BODMAS, [9, 17], 6, 101_247),
            [13.94444444, 28.05555556, 56.33333333, 140.72222222],
        ),
    ],
)
def test_driftwatch_slots_windows_and_queries(name, windows, runs, count, rows, queries):
    found = timeline(name, windows)
    slots = [slot for window in found.windows for slot in window.test]
    assert [len(run) for run in runs_of(found.slots)] == runs
    assert len(found.windows) == count
    assert sum(slot.evaluated for slot in slots) == rows
    arms = [ArmFactors(name, "lr", "periodic", 0, budget=budget) for budget in (0.5, 1, 2, 5)]
    means = [np.mean([sum(arm.quota(slot)) for slot in slots]) for arm in arms]
    assert means == pytest.approx(queries, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "windows", "ratio", "count"),
    [
        ("lamda", LAMDA | {"stride": 4}, 0.1, 12),
        ("bodmas", BODMAS | {"stride": 3}, 0.1, 4),
        ("lamda", LAMDA, 0.05, 11),
        ("bodmas", BODMAS, 0.05, 6),
        ("lamda", {"train": 4, "test": "rest"}, 0.1, 3),
        ("bodmas", {"train": 3, "test": "rest"}, 0.1, 2),
    ],
)
def test_driftwatch_window_variants(name, windows, ratio, count):
    assert len(timeline(name, windows, ratio).windows) == count


def test_lamda_gaps_and_slots_below_target():
    found = timeline("lamda", LAMDA)
    assert sum(slot.skipped == "gap" for slot in found.slots) == 20
    below = [slot.below_target for window in found.windows for slot in window.test]
    assert round(100 * np.mean(below), 1) == 45.3


def test_bookings_equal_an_independent_loop(tmp_path):
    folder = shared("examples/bookings")
    expected = json.loads((folder / "expected.json").read_text())
    plan = read_document("v1.yaml", (folder / "prereg/v1.yaml").read_bytes()).value
    seeds, never = [0, 1, 2, 3, 4], {"policy": "never"}
    cells = [
        never | {"model": "lgbm", "seed": 0},
        never | {"model": "lr", "seed": seeds},
        {"model": "lr", "policy": "periodic", "period": 3, "delay": [0, 3], "budget": 5}
        | {"seed": seeds},
    ]
    experiment = plan["experiments"]["E2"] | {"data": ["s"], "cells": cells}
    frame = pl.read_csv(folder / "data/hotel_bookings.csv.gz", null_values="NA")
    data = plan["data"]["bookings"] | {"path": "stream.parquet"}
    study = Study(tmp_path, {"E": experiment}, frame, data=data).run()

    boosted, arms = study.rows(model="lgbm"), expected["models"]["lr"]["a_aut"]
    assert boosted["window"].to_list() == expected["windows"]
    by_window = expected["models"]["lgbm"]["never_aut_seed0_by_window"]
    assert boosted["aut"].to_list() == pytest.approx(by_window, abs=1e-9)
    for name, factors in [
        ("never", never),
        *((f"delay={d},budget=5", {"delay": d}) for d in (0, 3)),
    ]:
        assert study.rows(model="lr", **factors)["aut"].mean() == pytest.approx(
            arms[name], abs=1e-3
        )
    slot, first = study.rows("slots").row(0, named=True), expected["first_evaluated_slot"]
    assert slot["slot"] == first["id"]
    assert slot["evaluated"] == first["rows_after_ratio"]
    assert slot["positives"] == first["positives_after_ratio"]
