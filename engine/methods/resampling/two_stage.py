"""The two-stage bootstrap: moving blocks of one column, then the values of another within."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

from ....spec.errors import BadInput
from ....spec.methods.intervals import Interval
from ...analysis.selection.units import ArmName, Units
from ..base import Undefined
from .bootstrap import batches_of
from .draw import Draw
from .picks import places_of

KEPT = 2**21  # a grid's draws up to this size are kept for the next stratum


@dataclass(frozen=True)
class Grid:
    """The units of a two-stage bootstrap, as blocks x within x the rows of one such cell."""

    positions: np.ndarray
    block_length: int

    @property
    def is_coarse(self) -> bool:
        return len(self.positions) < 2 * self.block_length


def grid_of(units: Units, interval: Interval) -> Grid:
    blocks, within = (_ordered(units, str(name)) for name in (interval.blocks, interval.within))
    shape = (blocks.max(initial=-1) + 1, within.max(initial=-1) + 1)
    cells = blocks * shape[1] + within
    size = shape[0] * shape[1]
    if not 0 < size <= len(cells) or np.ptp(np.bincount(cells, minlength=size)):
        raise Undefined(
            f"A two-stage bootstrap needs every {interval.within} in every {interval.blocks}."
        )
    length = interval.block_length if interval.block_length != "overlap" else _overlap(units)
    return Grid(np.argsort(cells, kind="stable").reshape(*shape, -1), length)


def _ordered(units: Units, name: str) -> np.ndarray:
    first, labels = np.unique(units.labels(None, name), return_inverse=True)
    return places_of(units, name, first)[labels]


def _overlap(units: Units) -> int:
    plan, table = units.context.plan, units.table
    experiments = [plan.experiments[name] for name in units.context.question.experiments]
    names = {name for experiment in experiments for name in experiment.data_names()}
    if table.find("data"):
        rows = np.concatenate(
            [rows for arm, rows in units.rows.items() if arm] or [units.rows[None]]
        )
        names = names & set(table.cells("data", rows)) or names
    lengths = {windows.overlap() for name in names if (windows := plan.data[name].windows)}
    if len(lengths) != 1:
        raise BadInput(
            f"{table.label}: `block_length: overlap` needs data with one kind of `windows` in each "
            "stratum. Add `data` to `by`, or give the length as a number."
        )
    return lengths.pop()


def draws(units: Units, interval: Interval, _samples: Sequence[ArmName]) -> Iterator[Draw]:
    grid = grid_of(units, interval)
    blocks, within, depth = grid.positions.shape
    length = min(grid.block_length, blocks)
    if length == blocks and within == 1:
        raise Undefined("There is one block and nothing to draw within it, so nothing varies.")
    design = (blocks, within, length, interval.replicates, interval.seed)
    is_small = interval.replicates * blocks * within <= KEPT
    block, member, _ = np.indices(grid.positions.shape).reshape(3, -1)
    groups: dict[tuple[ArmName, str], tuple[np.ndarray, int]] = {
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
