"""Which units each bootstrap replicate holds. Batches read the same random numbers as one draw."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ....spec.methods.entry import listed
from ....spec.methods.intervals import Interval
from ...analysis.inference.samples import UnclearUnit
from ...analysis.selection.units import ArmName, Units, is_nested
from ..base import BATCH, Undefined
from .draw import Draw, equal_rows
from .picks import Picker, freely, in_blocks, places_of, strata_of, stratified

CLUSTER_BATCH = 2**21


def by_unit(units: Units, interval: Interval, samples: Sequence[ArmName]) -> Iterator[Draw]:
    urn = Urn(units, interval, samples)
    generators = {s: _generator(units, interval.seed, None if urn.is_joint else s) for s in samples}
    pickers = {sample: urn.picker(sample) for sample in samples}
    for batch in urn.batches(interval.replicates):
        count = batch.stop - batch.start
        yield from urn.draws(batch, {s: pickers[s](generators[s], count) for s in samples})


def batches_of(count: int, width: int, size: int = BATCH) -> Iterator[slice]:
    step = max(size // max(width, 1), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _generator(units: Units, seed: int, sample: ArmName) -> np.random.Generator:
    arms = sorted(units.context.question.arms)
    return np.random.default_rng(seed if sample is None else [seed, arms.index(sample) + 1])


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


class Urn:
    """What each sample's picks are numbers of: its units, its clusters, or its times."""

    def __init__(self, units: Units, interval: Interval, samples: Sequence[ArmName]) -> None:
        if any(units.size(sample) < 2 for sample in samples):
            raise Undefined("A bootstrap needs at least two units.")
        self.units, self.interval, self.column = units, interval, interval.cluster or interval.order
        column = self.column
        self.labels = {
            s: units.labels(s, column) if column else np.arange(units.size(s)) for s in samples
        }
        own = {sample: np.unique(each) for sample, each in self.labels.items()}
        if any(len(each) < 2 for each in own.values()):
            raise Undefined(f"A bootstrap by '{column}' needs at least two clusters.")
        self.every = np.unique(np.concatenate(list(own.values())))
        # A cluster with rows in two arms ties them together, so both then take the same picks.
        self.is_joint = bool(column) and len(self.every) < sum(map(len, own.values()))
        self.items = dict.fromkeys(samples, self.every) if self.is_joint else own
        self.clusters = {s: Clusters(self.labels[s], self.items[s]) for s in samples if column}

    def strata(self, sample: ArmName) -> np.ndarray:
        """The group of `within` that each item lies in."""
        arms = list(self.labels) if self.is_joint else [sample]
        items = np.searchsorted(self.items[sample], np.concatenate([self.labels[a] for a in arms]))
        within = strata_of(self.units, arms, listed(self.interval.within))
        if not is_nested(items, within):
            raise UnclearUnit(
                f"A '{self.column}' lies in several groups of `within`, so it cannot be drawn "
                "within one. Remove `within`, or name columns that hold whole clusters."
            )
        return within[np.unique(items, return_index=True)[1]]

    def picker(self, sample: ArmName) -> Picker:
        if self.interval.block:
            places = places_of(self.units, str(self.column), self.items[sample])
            return in_blocks(np.argsort(places), self.interval.block)
        return (
            stratified(self.strata(sample))
            if self.interval.within
            else freely(len(self.items[sample]))
        )

    def batches(self, count: int) -> Iterator[slice]:
        if self.column:
            return batches_of(count, len(self.every), CLUSTER_BATCH)
        return batches_of(count, sum(map(len, self.items.values())))

    def draws(self, batch: slice, picks: Mapping[ArmName, np.ndarray]) -> Iterator[Draw]:
        if not self.column:
            names, count = self.units.context.question.units, next(iter(picks.values())).shape[1]
            yield Draw(
                batch,
                picks,
                {(None, names[0]): (np.arange(count), count)} if len(names) == 1 else {},
            )
            return
        lengths = np.column_stack([self.clusters[s].sizes[picks[s]].sum(1) for s in picks])
        for alike in _equally_long(lengths):
            drawn = {s: self.clusters[s].members(picks[s][alike]) for s in picks}
            groups = {(s, self.column): (drawn[s][1], picks[s].shape[1]) for s in picks}
            yield Draw(batch.start + alike, {s: drawn[s][0] for s in picks}, groups)


def _equally_long(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Unequal clusters give replicates of many lengths; those of one length make a rectangle."""
    for alike in equal_rows(lengths):
        yield from (alike[batch] for batch in batches_of(len(alike), lengths[alike[0]].sum()))
