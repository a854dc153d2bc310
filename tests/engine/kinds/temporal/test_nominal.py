"""On synthetic streams: error rates near their nominal level, and alarms on a planted shift."""

import polars as pl
import pytest
from temporal_study import MONITORED, Study, synthetic

WINDOWS, SLOTS = 40, 6


@pytest.fixture(scope="module")
def slots(tmp_path_factory):
    """Disjoint windows. In each, three evaluated slots are like the first two, and one is not."""
    count = WINDOWS * SLOTS
    frame = synthetic(count, rows=300, drift=[0, 0, 0, 0, 0, 2] * WINDOWS)
    cell = {"policy": "never", "monitor": list(MONITORED["monitors"]), "seed": 0}
    experiment = MONITORED | {"ratio": None, "holdout": 0.5, "buffer": 300, "cells": [cell]}
    data = {"windows": {"train": 2, "test": 4, "stride": SLOTS}}
    folder = tmp_path_factory.mktemp("nominal")
    return Study(folder, {"E": experiment}, frame, slots=count, data=data).run().rows("slots")


def test_coverage_is_nominal_until_the_shift(slots):
    assert slots.filter(pl.col("position") < 3)["coverage"].mean() == pytest.approx(0.9, abs=0.02)
    assert slots.filter(position=3)["coverage"].mean() < 0.8


@pytest.mark.parametrize("monitor", MONITORED["monitors"])
def test_a_monitor_alarms_at_its_level_and_on_the_shift(slots, monitor):
    watched = slots.filter(monitor=monitor)
    assert watched["undecided"].sum() == 0
    # Alpha is 0.1 and there are 120 quiet slots, so the standard error is about 0.03.
    assert 0.01 <= watched.filter(pl.col("position") < 3)["alarm"].mean() <= 0.19
    assert watched.filter(position=3)["alarm"].mean() >= 0.9
