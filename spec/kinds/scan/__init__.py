"""The `scan` experiment: score each volume twice, from samples that share no shard."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations
from math import gcd
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from ...base import Model, Problem
from ...plan.data import Data
from ...plan.experiment import CellEntry, Experiment, Factors

Metric = Literal["nonzero", "saturation", "std", "range", "gradient", "dead"]
METRICS: tuple[Metric, ...] = get_args(Metric)
RUNS = ("A", "B", "pooled")
SKIPS = ("missing_shards", "malformed_shards", "sparse_shards", "undecodable_chunks")
MEASURES = {
    "runs": ("decoded", "score", "score_std", *METRICS, *SKIPS, "shared_chunks", "digest", "error"),
    "chunks": ("chunk", "score", *METRICS),
}


class Sampling(Model):
    spread: int = Field(ge=2, le=12, description="Candidate shards per axis, evenly spaced.")
    bases: list[Annotated[int, Field(ge=2, le=100)]] = Field(
        min_length=3, max_length=3, description="The Halton base of each axis, for the order."
    )
    min_present: float = Field(
        ge=0, le=1, description="A shard that stores a smaller share of its chunks is skipped."
    )
    tries: int = Field(ge=2, description="Evenly spaced positions to try in a shard.")
    per_shard: int = Field(ge=1, description="The most chunks to take from one shard.")


class Metrics(Model):
    saturated: int = Field(ge=0, le=255, description="The voxel value that `saturation` counts.")
    percentiles: list[Annotated[float, Field(ge=0, le=100)]] = Field(
        min_length=2, max_length=2, description="The lower and upper end of `range`."
    )
    dead_neighbours: float = Field(
        ge=0, le=1, description="An empty plane is dead between two with a larger nonzero share."
    )
    dead_chunk: float = Field(
        ge=0, le=1, description="Dead planes count only in a chunk with a larger nonzero share."
    )
    decimals: int = Field(ge=0, le=12, description="Decimals of a run's stored means.")


class Term(Model):
    """Adds `weight * min(1, metric / full_at)` to the score."""

    metric: Metric = Field(description="The metric that it weighs.")
    weight: float = Field(description="The most points that it adds; negative for a penalty.")
    full_at: float = Field(gt=0, description="The value at which the whole weight is reached.")


class Score(Model):
    terms: list[Term] = Field(min_length=1, description="The terms of the sum.")
    clamp: list[float] = Field(min_length=2, max_length=2, description="Lowest and highest score.")
    decimals: int = Field(ge=0, le=12, description="Decimals of a score.")


class ScanExperiment(Experiment):
    kind: Literal["scan"] = Field(description="The kind of experiment.")
    location: str = Field(
        min_length=1,
        description="What holds the volumes: an HTTP(S) address, or a folder from the study's.",
    )
    volumes: list[str] = Field(
        min_length=1, max_length=10_000, description="Each volume's path under `location`."
    )
    array: str = Field(
        description='The array to read in each volume, such as "0"; "" if the volume is the array.'
    )
    chunks: list[Annotated[int, Field(ge=1)]] = Field(
        min_length=1, max_length=20, description="Chunks per run, one number for each arm."
    )
    sampling: Sampling = Field(description="Which chunks a run reads.")
    metrics: Metrics = Field(description="What is measured in each chunk.")
    score: Score = Field(description="How a run's metrics become its score.")

    @property
    def is_remote(self) -> bool:
        return "://" in self.location

    def libraries(self) -> list[str]:
        return ["numcodecs", "numpy", "zarr"]

    def grid(self) -> list[CellEntry]:
        return [{"volume": [*self.volumes], "chunks": [*self.chunks]}]

    def levels(self) -> list[str]:
        return list(MEASURES)

    def columns(self, level: str) -> frozenset[str]:
        return frozenset(("volume", "chunks", "run", *MEASURES.get(level, ())))

    def settings(self, data: Mapping[str, Data], factors: Factors) -> dict[str, Any]:
        settings = super().settings(data, factors)
        return {key: settings[key] for key in settings if key not in ("volumes", "chunks")}

    def problems(self, data: Mapping[str, Data], constants: Factors) -> Iterator[Problem]:
        yield from self.location_problems()
        yield from self.volume_problems()
        if self.array and not is_plain_path(self.array):
            yield Problem(("array",), 'Give a path inside each volume, such as "0".')
        if any(gcd(a, b) > 1 for a, b in combinations(self.sampling.bases, 2)):
            yield Problem(("sampling", "bases"), "Give bases with no common factor: [2, 3, 5].")
        ranges = {
            ("metrics", "percentiles"): self.metrics.percentiles,
            ("score", "clamp"): self.score.clamp,
        }
        for at, (low, high) in ranges.items():
            if low >= high:
                yield Problem(at, "Give the lower number first, then a higher one.")

    def location_problems(self) -> Iterator[Problem]:
        if self.is_remote and not re.fullmatch(r"https?://[^/@?#\s]+(/[^?#\s]*)?", self.location):
            yield Problem(
                ("location",),
                "Give an http:// or https:// address with no password, query or space: "
                "the registration is public.",
            )
        if not self.is_remote and PureWindowsPath(self.location).anchor:
            yield Problem(("location",), "Give a path from the study's folder; it may be a link.")

    def volume_problems(self) -> Iterator[Problem]:
        seen = set()
        for at, volume in enumerate(self.volumes):
            if not is_plain_path(volume):
                yield Problem(("volumes", at), "Give a path under `location`, such as a/b.zarr.")
            elif volume in seen:
                yield Problem(("volumes", at), f"{volume} is listed twice. Remove one.")
            seen.add(volume)


def is_plain_path(path: str) -> bool:
    """With one spelling each, no volume can be counted twice."""
    parts = path.split("/")
    plain = all(part == part.strip() and part not in ("", ".", "..") for part in parts)
    return plain and path.isprintable() and "\\" not in path and not PureWindowsPath(path).anchor
