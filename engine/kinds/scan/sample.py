"""One run's walk through its shards."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice

import numpy as np

from ....spec.kinds.scan import ScanExperiment
from .lattice import Point, pick
from .score import Values, measure
from .sources import Denied
from .volume import ABSENT, Volume


@dataclass
class Run:
    chunks: dict[str, Values] = field(default_factory=dict)  # by `<shard key>#<flat position>`
    skipped: Counter[str] = field(default_factory=Counter)
    read: list[tuple[str, str | None]] = field(default_factory=list)  # name and digest, in order
    error: str | None = None
    denied: Denied | None = None


class Sampler:
    """A shorter run is a prefix of a longer one, so nothing is read or measured twice."""

    def __init__(self, volume: Volume, scan: ScanExperiment) -> None:
        self.volume, self.sampling, self.metrics = volume, scan.sampling, scan.metrics
        self.index = cache(volume.index)
        self.chunk = cache(self.read_chunk)

    def run(self, shards: Sequence[Point], size: int) -> Run:
        run = Run(read=[("zarr.json", self.volume.digest)])
        visits = (islice(self.visit(shard, run), self.sampling.per_shard) for shard in shards)
        try:
            for name, values in islice(chain.from_iterable(visits), size):
                run.chunks[name] = values
        except Denied as denied:  # to go on without that shard would give another sample
            run.error, run.denied = str(denied), denied
        if not (run.chunks or run.error):
            skipped = [f"{name.replace('_', ' ')}: {n}" for name, n in run.skipped.items()]
            run.error = ", ".join(["no chunk decoded", *skipped])
        return run

    def visit(self, shard: Point, run: Run) -> Iterator[tuple[str, Values]]:
        """The shard's decodable chunks, each read only when it is asked for."""
        for position in self.positions(shard, run):
            name = f"{self.volume.key_of(shard)}#{position}"
            digest, values = self.chunk(shard, position)
            run.read.append((name, digest))
            if values is None:
                run.skipped["undecodable_chunks"] += 1
            else:
                yield name, values

    def positions(self, shard: Point, run: Run) -> list[int]:
        """The stored chunks to try, by flat position; none in a shard that is skipped."""
        digest, entries = self.index(shard)
        run.read.append((self.volume.key_of(shard), digest))
        if entries is None:
            run.skipped["malformed_shards" if digest else "missing_shards"] += 1
            return []
        present = entries[..., 0].ravel() != ABSENT
        if present.mean() < self.sampling.min_present:
            run.skipped["sparse_shards"] += 1
            return []
        return [at for at in pick(present.size, self.sampling.tries) if present[at]]

    def read_chunk(self, shard: Point, position: int) -> tuple[str | None, Values | None]:
        entries = self.index(shard).values
        assert entries is not None
        at = tuple(map(int, np.unravel_index(position, entries.shape[:-1])))
        digest, voxels = self.volume.chunk(shard, at, *entries[at].tolist())
        return digest, None if voxels is None else measure(voxels, self.metrics)
