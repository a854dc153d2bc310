"""A synthetic stream that drifts: positives come in families that rise and fade in turn."""

import numpy as np
import polars as pl

FEATURES = 12
POSITIVE_SHARE = 0.2
LIFETIME = 2.5  # a family's spread in time, in intervals between two families


def drifting_stream(start: str, days: int, rows: int, families: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    age = np.sort(rng.random(rows))
    positive = rng.random(rows) < POSITIVE_SHARE
    family = np.round(age * families + rng.normal(0, LIFETIME, rows)).astype(int) % (2 * families)
    # What all families share lets an old model catch some of a new one.
    centres = 0.45 + rng.normal(0, 0.9, (2 * families, FEATURES))
    features = rng.normal(0, 1, (rows, FEATURES)) + positive[:, None] * centres[family]
    time = np.datetime64(start, "ms") + (age * days * 86_400).astype("timedelta64[s]")
    columns = {f"x{index}": values.round(3) for index, values in enumerate(features.T)}
    return pl.DataFrame({"time": time, "malicious": positive.astype(int), **columns})
