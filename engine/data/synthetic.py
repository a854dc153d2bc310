"""A synthetic stream that drifts: positives come in families that appear, spread and fade."""

import numpy as np
import polars as pl

POSITIVE_SHARE = 0.2
LIFETIME = 0.3  # a family's mean age, in intervals between the births of two families
SIGNATURE = 8.0  # how far a family stands out on its own feature, in standard deviations
LIKENESS = 2.0  # the same for the feature that all share, by which an old model catches some


def drifting_stream(start: str, days: int, rows: int, families: int, seed: int) -> pl.DataFrame:
    """`x0` is common to all positives. Each other feature gives one family away, once learnt."""
    rng = np.random.default_rng(seed)
    elapsed = np.sort(rng.random(rows))
    positive = rng.random(rows) < POSITIVE_SHARE
    family = np.maximum(elapsed * families - rng.exponential(LIFETIME, rows), 0).astype(int)
    features = rng.normal(size=(rows, 1 + families))
    features[positive, 0] += LIKENESS
    features[positive, 1 + family[positive]] += SIGNATURE
    time = np.datetime64(start, "ms") + (elapsed * days * 86_400).astype("timedelta64[s]")
    columns = {f"x{index}": values.round(2) for index, values in enumerate(features.T)}
    return pl.DataFrame({"time": time, "malicious": positive.astype(int), **columns})
