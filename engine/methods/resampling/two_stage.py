"""The two-stage bootstrap: moving blocks of one column, then the values of another within."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

from ....spec.methods.intervals import Interval
from ..base import Undefined
from .bootstrap import batches_of
from .draw import Draw, SampleName

KEPT = 2**21  # a grid's draws up to this size are kept for the next stratum


@dataclass(frozen=True)
class Grid:
    """The units of a two-stage bootstrap, as blocks x within x the rows of one such cell."""

    positions: np.ndarray
    block_length: int

    @property
    def is_coarse(self) -> bool:
        return len(self.positions) < 2 * self.block_length


def draws(interval: Interval, grid: Grid) -> Iterator[Draw]:
    blocks, within, depth = grid.positions.shape
    length = min(grid.block_length, blocks)
    if length == blocks and within == 1:
        raise Undefined("There is one block and nothing to draw within it, so nothing varies.")
    design = (blocks, within, length, interval.replicates, interval.seed)
    is_small = interval.replicates * blocks * within <= KEPT
    block, member, _ = np.indices(grid.positions.shape).reshape(3, -1)
    groups: dict[tuple[SampleName, str], tuple[np.ndarray, int]] = {
        (None, str(interval.blocks)): (block, blocks),
        (None, str(interval.within)): (member, within),
    }
    for batch, cells in _kept_cells(*design) if is_small else _cells(*design):
        index = grid.positions.reshape(-1, depth).take(cells, 0)
        yield Draw(batch, {None: index.reshape(len(cells), -1)}, groups)


def _cells(
    blocks: int, within: int, length: int, replicates: int, seed: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """All block starts come first in the stream, and blocks are not circular."""
    batches = list(batches_of(replicates, blocks * within))
    first, second = np.random.default_rng(seed), np.random.default_rng(seed)

    def starts(generator: np.random.Generator, batch: slice) -> np.ndarray:
        shape = (batch.stop - batch.start, ceil(blocks / length), 1)
        return generator.integers(0, blocks - length + 1, shape)

    for batch in batches:  # winds the second generator past the starts, without holding them all
        starts(second, batch)
    for batch in batches:
        runs = starts(first, batch) + np.arange(length)
        picked = runs.reshape(len(runs), -1, 1)[:, :blocks]
        cells = picked * within + second.integers(0, within, (len(runs), blocks, within))
        yield batch, cells.reshape(len(runs), -1)


@lru_cache(maxsize=4)
def _kept_cells(*design: int) -> list[tuple[slice, np.ndarray]]:
    return list(_cells(*design))
