"""Which units each bootstrap replicate holds. Batches read the same random numbers as one draw."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ....spec.methods.intervals import Interval
from ...analysis.selection.units import ArmName, Units, is_nested
from ..base import BATCH, Undefined

CLUSTER_BATCH = 2**21

Grouping = tuple[ArmName, str]  # a sample and a column
Groupings = Mapping[Grouping, tuple[np.ndarray, int]]  # labels from 0, and how many there are
Inside = Mapping[Grouping, tuple[np.ndarray, list[str]]]  # labels, and the columns that hold them


@dataclass(frozen=True)
class Draw:
    replicates: slice | np.ndarray  # which replicates these are
    index: Mapping[ArmName, np.ndarray]  # for each sample, replicates x the positions of its units
    groups: Groupings = field(default_factory=dict)  # of drawn columns: each pick is its own group
    nested: Groupings = field(default_factory=dict)  # of columns whose groups lie inside those

    def holding(self, units: Units, sample: ArmName, labels: np.ndarray) -> list[str]:
        """The drawn columns in whose groups these lie."""
        drawn = [column for each, column in self.groups if each == sample]
        return [column for column in drawn if is_nested(labels, units.labels(sample, column))]

    def inside(self, units: Units, groups: Mapping[Grouping, np.ndarray]) -> Inside:
        others = {key: labels for key, labels in groups.items() if key not in self.groups}
        found = {key: (x, self.holding(units, key[0], x)) for key, x in others.items()}
        return {key: each for key, each in found.items() if each[1]}

    def apart(self, sample: ArmName, labels: np.ndarray, drawn: Sequence[str]) -> np.ndarray:
        """Labels from 0 in each replicate, where a group that came with two picks is two."""
        keys = labels[self.index[sample]]
        for picks, count in (self.groups[sample, column] for column in drawn):
            keys = keys * count + picks
        order, dense = np.argsort(keys, -1), np.empty_like(keys)
        ordered = np.take_along_axis(keys, order, -1)
        np.put_along_axis(dense, order, (np.diff(ordered, prepend=ordered[:, :1]) > 0).cumsum(1), 1)
        return dense

    def keeping(self, inside: Inside) -> Iterator["Draw"]:
        """With the nested groups, in parts whose replicates have equally many of them."""
        if not inside:
            yield self
            return
        labels = {key: self.apart(key[0], *each) for key, each in inside.items()}
        counts = {key: each.max(1, initial=-1) + 1 for key, each in labels.items()}
        for rows in _alike(np.column_stack(list(counts.values()))):
            yield Draw(
                np.r_[self.replicates][rows],
                {sample: index[rows] for sample, index in self.index.items()},
                {key: (x[rows] if x.ndim == 2 else x, n) for key, (x, n) in self.groups.items()},
                {key: (x[rows], int(counts[key][rows[0]])) for key, x in labels.items()},
            )


def by_unit(units: Units, interval: Interval, samples: Sequence[ArmName]) -> Iterable[Draw]:
    if any(units.size(sample) < 2 for sample in samples):
        raise Undefined("A bootstrap needs at least two units.")
    if interval.cluster:
        return _by_cluster(units, interval, samples, interval.cluster)
    return _one_by_one(units, interval, samples)


def batches_of(count: int, width: int, size: int = BATCH) -> Iterator[slice]:
    step = max(size // max(width, 1), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _generator(units: Units, seed: int, sample: ArmName) -> np.random.Generator:
    arms = sorted(units.context.question.arms)
    return np.random.default_rng(seed if sample is None else [seed, arms.index(sample) + 1])


def _picks(generator: np.random.Generator, batch: slice, count: int) -> np.ndarray:
    return generator.integers(0, count, (batch.stop - batch.start, count))


def _one_by_one(units: Units, interval: Interval, samples: Sequence[ArmName]) -> Iterator[Draw]:
    generators = {sample: _generator(units, interval.seed, sample) for sample in samples}
    names, groups = units.context.question.units, {}
    if len(names) == 1:
        groups[None, names[0]] = np.arange(units.size(None)), units.size(None)
    for batch in batches_of(interval.replicates, sum(map(units.size, samples))):
        index = {s: _picks(generators[s], batch, units.size(s)) for s in samples}
        yield Draw(batch, index, groups)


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
    units: Units, interval: Interval, samples: Sequence[ArmName], column: str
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
    for batch in batches_of(interval.replicates, len(every), CLUSTER_BATCH):
        picks = {s: _picks(generators[s], batch, len(clusters[s].sizes)) for s in samples}
        lengths = np.column_stack([clusters[s].sizes[picks[s]].sum(1) for s in samples])
        for alike in _equally_long(lengths):
            drawn = {s: clusters[s].members(picks[s][alike]) for s in samples}
            groups = {(s, column): (drawn[s][1], picks[s].shape[1]) for s in samples}
            yield Draw(batch.start + alike, {s: drawn[s][0] for s in samples}, groups)


def _equally_long(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Unequal clusters give replicates of many lengths; those of one length make a rectangle."""
    for alike in _alike(lengths):
        yield from (alike[batch] for batch in batches_of(len(alike), lengths[alike[0]].sum()))


def _alike(rows: np.ndarray) -> list[np.ndarray]:
    """The numbers of the rows that are equal."""
    _, kinds, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    return np.split(np.argsort(kinds.ravel(), kind="stable"), np.cumsum(counts)[:-1])
