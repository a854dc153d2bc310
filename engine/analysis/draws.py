"""Which units each bootstrap replicate holds. Batches read the same random numbers as one draw."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil

import numpy as np

from ...spec.errors import BadInput
from ...spec.methods import Interval
from .units import Arm, Units

BATCH = 2**16  # values per batch: few enough to stay in the processor's cache
KEPT = 2**21  # a grid's draws up to this size are kept for the next stratum
CLUSTER_BATCH = 2**21


class Undefined(Exception):
    """The data are all there, and they give no such number. The argument says why."""


@dataclass(frozen=True)
class Draw:
    replicates: slice | np.ndarray  # which replicates these are
    index: Mapping[Arm, np.ndarray]  # for each sample, replicates x the positions of its units
    # Labels and their number for `per=` on a drawn column, where each pick is a group of its own.
    groups: Mapping[tuple[Arm, str], tuple[np.ndarray, int]] = field(default_factory=dict)


def draws(units: Units, interval: Interval, samples: Sequence[Arm]) -> Iterable[Draw]:
    if interval.method == "two_stage_bootstrap":
        return _two_stage(units, interval)
    if any(units.size(sample) < 2 for sample in samples):
        raise Undefined("A bootstrap needs at least two units.")
    if interval.cluster:
        return _by_cluster(units, interval, samples, interval.cluster)
    return _by_unit(units, interval, samples)


def _batches(count: int, width: int, size: int = BATCH) -> Iterator[slice]:
    step = max(size // max(width, 1), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _generator(units: Units, seed: int, sample: Arm) -> np.random.Generator:
    arms = sorted(units.context.question.arms)
    return np.random.default_rng(seed if sample is None else [seed, arms.index(sample) + 1])


def _picks(generator: np.random.Generator, batch: slice, count: int) -> np.ndarray:
    return generator.integers(0, count, (batch.stop - batch.start, count))


def _by_unit(units: Units, interval: Interval, samples: Sequence[Arm]) -> Iterator[Draw]:
    generators = {sample: _generator(units, interval.seed, sample) for sample in samples}
    for batch in _batches(interval.replicates, sum(map(units.size, samples))):
        yield Draw(batch, {s: _picks(generators[s], batch, units.size(s)) for s in samples})


class Clusters:
    """One sample's units, by cluster."""

    def __init__(self, labels: np.ndarray, clusters: np.ndarray) -> None:
        labels = np.searchsorted(clusters, labels)
        self.order = np.argsort(labels, kind="stable")
        self.sizes = np.bincount(labels, minlength=len(clusters))
        self.starts = np.cumsum(self.sizes) - self.sizes

    def members(self, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The units of replicates that are equally long, and the pick that brought each."""
        sizes = self.sizes[picks].ravel()
        shifts = self.starts[picks].ravel() - (np.cumsum(sizes) - sizes)
        index = self.order[np.repeat(shifts, sizes) + np.arange(sizes.sum())]
        labels = np.repeat(np.tile(np.arange(picks.shape[1]), len(picks)), sizes)
        return index.reshape(len(picks), -1), labels.reshape(len(picks), -1)


def _by_cluster(
    units: Units, interval: Interval, samples: Sequence[Arm], column: str
) -> Iterator[Draw]:
    labels = {sample: units.labels(sample, column) for sample in samples}
    own = {sample: np.unique(each) for sample, each in labels.items()}
    every = np.unique(np.concatenate(list(own.values())))
    # A cluster with rows in two arms ties them together, so both then take the same picks.
    is_joint = len(every) < sum(map(len, own.values()))
    clusters = {s: Clusters(labels[s], every if is_joint else own[s]) for s in samples}
    if any(len(each) < 2 for each in own.values()):
        raise Undefined(f"A bootstrap by '{column}' needs at least two clusters.")
    generators = {s: _generator(units, interval.seed, None if is_joint else s) for s in samples}
    for batch in _batches(interval.replicates, len(every), CLUSTER_BATCH):
        picks = {s: _picks(generators[s], batch, len(clusters[s].sizes)) for s in samples}
        lengths = np.column_stack([clusters[s].sizes[picks[s]].sum(1) for s in samples])
        for alike in _equally_long(lengths):
            drawn = {s: clusters[s].members(picks[s][alike]) for s in samples}
            groups = {(s, column): (drawn[s][1], picks[s].shape[1]) for s in samples}
            yield Draw(batch.start + alike, {s: drawn[s][0] for s in samples}, groups)


def _equally_long(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Unequal clusters give replicates of many lengths; those of one length make a rectangle."""
    distinct, kinds, counts = np.unique(lengths, axis=0, return_inverse=True, return_counts=True)
    runs = np.split(np.argsort(kinds.ravel(), kind="stable"), np.cumsum(counts)[:-1])
    for length, alike in zip(distinct.sum(1), runs, strict=True):
        yield from (alike[batch] for batch in _batches(len(alike), length))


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
    """Labels from 0: ascending for numbers and numbered text, else in order of appearance."""
    first, labels = np.unique(units.labels(None, name), return_inverse=True)
    keys = units.table.cells(name, first)
    if keys and isinstance(keys[0], str):
        if len({re.sub(r"\d+", "0", key) for key in keys}) > 1:
            return labels
        keys = [[int(digits) for digits in re.findall(r"\d{1,99}", key)] for key in keys]
    return np.argsort(np.array(sorted(range(len(keys)), key=keys.__getitem__), int))[labels]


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


def _two_stage(units: Units, interval: Interval) -> Iterator[Draw]:
    grid = grid_of(units, interval)
    blocks, within, depth = grid.positions.shape
    length = min(grid.block_length, blocks)
    if length == blocks and within == 1:
        raise Undefined("There is one block and nothing to draw within it, so nothing varies.")
    design = (blocks, within, length, interval.replicates, interval.seed)
    is_small = interval.replicates * blocks * within <= KEPT
    block, member, _ = np.indices(grid.positions.shape).reshape(3, -1)
    groups: dict[tuple[Arm, str], tuple[np.ndarray, int]] = {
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
    batches = list(_batches(replicates, blocks * within))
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
