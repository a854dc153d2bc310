"""A chunk's metrics, and the score of a run."""

from collections.abc import Mapping, Sequence
from math import fsum
from statistics import fmean

import numpy as np

from ....spec.kinds.scan import METRICS, Metrics, Score

Values = Mapping[str, float]


def measure(voxels: np.ndarray, metrics: Metrics) -> Values:
    """Zeros are masked background, and count in every metric."""
    ordered = np.sort(voxels, axis=None, kind="stable")  # a radix sort, quicker than selection
    low, high = np.percentile(ordered, metrics.percentiles)
    nonzero = np.count_nonzero(voxels) / voxels.size
    signed = voxels.astype(np.int16)
    return {
        "nonzero": float(nonzero),
        "saturation": float(np.count_nonzero(voxels == metrics.saturated) / voxels.size),
        "std": float(voxels.std()),
        "range": float(high - low),
        "gradient": fmean(mean_step(signed, axis) for axis in range(voxels.ndim)),
        "dead": dead_planes(voxels, metrics.dead_neighbours) if nonzero > metrics.dead_chunk else 0,
    }


def mean_step(voxels: np.ndarray, axis: int) -> float:
    steps = np.abs(np.diff(voxels, axis=axis))
    return float(steps.mean()) if steps.size else 0.0


def dead_planes(voxels: np.ndarray, neighbours: float) -> int:
    share = np.array([np.count_nonzero(plane) / plane.size for plane in voxels])
    live = share > neighbours
    return int(np.count_nonzero((share[1:-1] == 0) & live[:-2] & live[2:]))


def combine(parts: Sequence[Values]) -> Values:
    """Chunks into a run, or two runs into their pool: means, but the sum of dead planes."""
    return {
        name: (sum if name == "dead" else fmean)([part[name] for part in parts]) for name in METRICS
    }


def points(values: Values, score: Score) -> float:
    """The score before rounding."""
    total = fsum(term.weight * min(1, values[term.metric] / term.full_at) for term in score.terms)
    low, high = score.clamp
    return float(min(high, max(low, total)))


def rounded_score(values: Values, score: Score) -> float:
    return round(points(values, score), score.decimals)
