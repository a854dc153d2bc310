"""Ways to pick among items that are numbered from 0: freely, by stratum, or in runs."""

from collections.abc import Callable
from math import ceil

import numpy as np

from ..base import Undefined
from ..labels import codes_of

MOST_ALONE = 0.1  # the share of items that may have a stratum to themselves, and so add no variance

Picker = Callable[[np.random.Generator, int], np.ndarray]  # so many replicates x their picks


def freely(count: int) -> Picker:
    return lambda generator, replicates: generator.integers(0, count, (replicates, count))


def stratified(strata: np.ndarray) -> Picker:
    """Each item is replaced by one of its own stratum."""
    order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    if (alone := (sizes == 1).sum()) > MOST_ALONE * len(strata):
        raise Undefined(
            f"{alone:,} of {len(strata):,} are alone in their group of `within`, and never vary."
        )
    starts, bounds = (np.cumsum(sizes) - sizes)[strata], sizes[strata]
    return lambda generator, n: order[starts + generator.integers(0, bounds, (n, len(strata)))]


def in_blocks(order: np.ndarray, length: int) -> Picker:
    """Runs wrap around the end, so that every item is drawn equally often."""
    count = len(order)
    if count < 2 * length:
        raise Undefined(f"{count:,} values of `order` hold fewer than two blocks of {length:,}.")

    def picks(generator: np.random.Generator, replicates: int) -> np.ndarray:
        starts = generator.integers(0, count, (replicates, ceil(count / length), 1))
        return order[(starts + np.arange(length)).reshape(replicates, -1)[:, :count] % count]

    return picks


def shuffled(strata: np.ndarray) -> Picker:
    """Each item goes to the place of one of its own stratum, and none is picked twice."""
    places = np.argsort(np.argsort(strata, kind="stable"))
    return lambda generator, n: np.argsort(strata + generator.random((n, len(strata))))[:, places]


def swapped(strata: np.ndarray, groups: np.ndarray | None) -> Picker:
    """Paired arms change places within each unit, and alike for all units of a group."""
    arms, size = strata.shape
    groups = np.arange(size) if groups is None else groups
    first = np.unique(groups, return_index=True)[1]
    of_groups = shuffled(codes_of(strata[:, first] * len(first) + np.arange(len(first))).ravel())

    def picks(generator: np.random.Generator, count: int) -> np.ndarray:
        sources = of_groups(generator, count).reshape(count, arms, -1) // len(first)
        return (sources[..., groups] * size + np.arange(size)).reshape(count, -1)

    return picks
