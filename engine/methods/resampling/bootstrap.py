"""Which units each bootstrap replicate holds. Batches read the same random numbers as one draw."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ....spec.methods.intervals import Interval
from ..base import BATCH, UnclearUnit, Undefined
from ..labels import codes_of, is_nested
from .draw import Draw, SampleName, equal_rows
from .picks import Picker, freely, in_blocks, stratified

CLUSTER_BATCH = 2**21


def batches_of(count: int, width: int, size: int = BATCH) -> Iterator[slice]:
    step = max(size // max(width, 1), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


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

    def __init__(
        self,
        interval: Interval,
        labels: Mapping[SampleName, np.ndarray],
        within: Mapping[SampleName, np.ndarray],
        unit: str | None,
    ) -> None:
        """Take each unit's item and its group of `within`, and the one column that names units."""
        self.interval, self.labels, self.within, self.unit = interval, labels, within, unit
        column = self.column = interval.cluster or interval.order
        samples = list(labels)
        own = {sample: np.unique(each) for sample, each in self.labels.items()}
        if any(len(each) < 2 for each in own.values()):
            raise Undefined(f"A bootstrap by '{column}' needs at least two clusters.")
        self.every = np.unique(np.concatenate(list(own.values())))
        # A cluster with rows in two arms ties them together, so both then take the same picks.
        self.is_joint = bool(column) and len(self.every) < sum(map(len, own.values()))
        self.items = dict.fromkeys(samples, self.every) if self.is_joint else own
        self.clusters = {s: Clusters(self.labels[s], self.items[s]) for s in samples if column}

    def strata(self, sample: SampleName) -> np.ndarray:
        """The group of `within` that each item lies in."""
        arms = list(self.labels) if self.is_joint else [sample]
        items = np.searchsorted(self.items[sample], np.concatenate([self.labels[a] for a in arms]))
        within = codes_of(np.concatenate([self.within[arm] for arm in arms]))
        if not is_nested(items, within):
            raise UnclearUnit(
                f"A '{self.column}' lies in several groups of `within`, so it cannot be drawn "
                "within one. Remove `within`, or name columns that hold whole clusters."
            )
        return within[np.unique(items, return_index=True)[1]]

    def batches(self, count: int) -> Iterator[slice]:
        if self.column:
            return batches_of(count, len(self.every), CLUSTER_BATCH)
        return batches_of(count, sum(map(len, self.items.values())))

    def draws(self, batch: slice, picks: Mapping[SampleName, np.ndarray]) -> Iterator[Draw]:
        if not self.column:
            count = next(iter(picks.values())).shape[1]
            each_alone = np.arange(count), count
            yield Draw(batch, picks, {(None, self.unit): each_alone} if self.unit else {})
            return
        lengths = np.column_stack([self.clusters[s].sizes[picks[s]].sum(1) for s in picks])
        for alike in _equally_long(lengths):
            drawn = {s: self.clusters[s].members(picks[s][alike]) for s in picks}
            groups = {(s, self.column): (drawn[s][1], picks[s].shape[1]) for s in picks}
            yield Draw(batch.start + alike, {s: drawn[s][0] for s in picks}, groups)


class Population(NamedTuple):
    urn: Urn
    streams: Mapping[str, int]  # the number of each independent arm's own random stream
    places: Mapping[SampleName, np.ndarray]  # for blocks: each item's place in time


def by_unit(interval: Interval, population: Population) -> Iterator[Draw]:
    urn = population.urn
    generators, pickers = {}, {}
    for sample in urn.items:
        if sample is None or urn.is_joint:
            generators[sample] = np.random.default_rng(interval.seed)
        else:
            generators[sample] = np.random.default_rng([interval.seed, population.streams[sample]])
        pickers[sample] = _picker(interval, population, sample)
    for batch in urn.batches(interval.replicates):
        count = batch.stop - batch.start
        yield from urn.draws(batch, {s: pickers[s](generators[s], count) for s in urn.items})


def _picker(interval: Interval, population: Population, sample: SampleName) -> Picker:
    if interval.block:
        return in_blocks(np.argsort(population.places[sample]), interval.block)
    if interval.within:
        return stratified(population.urn.strata(sample))
    return freely(len(population.urn.items[sample]))


def _equally_long(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Unequal clusters give replicates of many lengths; those of one length make a rectangle."""
    for alike in equal_rows(lengths):
        yield from (alike[batch] for batch in batches_of(len(alike), lengths[alike[0]].sum()))
