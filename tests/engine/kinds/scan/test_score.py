"""Metrics and scores, against the published figures and a plain computation."""

import csv
from pathlib import Path

import numpy as np
import pytest
import scan_reference as reference
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from prereg.engine.kinds.scan.score import combine, measure, points, rounded_score
from scan_volumes import STUDIES, experiment

SCAN = experiment()
PUBLISHED_NAMES = {
    "nonzero": "nonzero_frac",
    "saturation": "sat_frac",
    "std": "std",
    "range": "dyn_range",
    "gradient": "grad_energy",
    "dead": "dead_slices",
}


def by_run(path):
    rows = csv.DictReader(path.read_text().splitlines())
    return {(row["volume"], row["run"]): row for row in rows}


def means(row):
    return {ours: float(row[theirs]) for ours, theirs in PUBLISHED_NAMES.items()}


RUNS = by_run(Path(__file__).parent / "published" / "v2_metrics.csv")


def test_published_scores_recompute_from_their_means():
    assert len(RUNS) == 59
    for row in RUNS.values():
        tenths = round(10 * rounded_score(means(row), SCAN.score))
        assert abs(tenths - round(10 * float(row["score"]))) <= 1  # the means were stored rounded


def test_published_pooled_scores_recompute_exactly():
    scores = by_run(STUDIES / "stability" / "data" / "scores.csv")
    full = [v for (v, run), row in RUNS.items() if run == "A" and row["decoded"] == "48"]
    assert len(full) == 26
    for volume in full:
        pooled = combine([means(RUNS[volume, run]) for run in "AB"])
        assert rounded_score(pooled, SCAN.score) == float(scores[volume, "pooled"]["score"])


@given(
    arrays(
        np.uint8,
        array_shapes(min_dims=3, max_dims=3, max_side=6),
        elements=st.sampled_from([0, 255]) | st.integers(0, 255),
    ),
    st.sets(st.integers(0, 5), max_size=2),
)
def test_metrics_match_the_plain_computation(chunk, empty):
    chunk[[plane for plane in empty if plane < len(chunk)]] = 0
    ours, plain = measure(chunk, SCAN.metrics), reference.metrics(chunk)
    assert ours == pytest.approx(plain, abs=1e-4)  # the reference is float32
    assert points(ours, SCAN.score) == pytest.approx(reference.score(plain), abs=1e-4)


@pytest.mark.parametrize(
    ("shares", "dead"),
    [
        ([4, 0, 4, 4, 0, 4], 2),
        ([0, 4, 4, 4, 0], 0),  # first and last
        ([4, 4, 0, 0, 4, 4], 0),  # each has an empty neighbour
        ([4, 4, 2, 0, 4], 0),  # a neighbour of exactly half
        ([4, 0, 4, 0], 0),  # a chunk of exactly half
    ],
)
def test_dead_planes(shares, dead):
    chunk = np.array([[[9] * n + [0] * (4 - n)] for n in shares], np.uint8)
    assert measure(chunk, SCAN.metrics)["dead"] == dead


def test_dead_planes_add_up_and_cost_15_each_up_to_30():
    best = {"nonzero": 1, "saturation": 0, "std": 9, "range": 255, "gradient": 50, "dead": 1}
    assert [points(combine([best] * n), SCAN.score) for n in (1, 2, 3)] == [75, 60, 60]
