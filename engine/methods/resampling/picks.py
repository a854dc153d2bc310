"""Ways to pick among items that are numbered from 0: freely, by stratum, or in runs."""

import re
from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from ....spec.expressions.dates import period
from ...analysis.selection.units import ArmName, Units
from ..base import Undefined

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


def strata_of(units: Units, samples: Sequence[ArmName], columns: Sequence[str]) -> np.ndarray:
    """Labels from 0 for the units of these samples, one sample after the other."""
    found = np.zeros(sum(map(units.size, samples)), int)
    for column in columns:
        labels = np.concatenate([units.labels(sample, column) for sample in samples])
        found = np.unique(found * units.table.frame.height + labels, return_inverse=True)[1]
    return found


def places_of(units: Units, name: str, rows: np.ndarray) -> np.ndarray:
    """From 0: ascending for numbers, dates and numbered text, else in order of appearance."""
    keys = units.table.cells(name, rows)
    if keys and all(isinstance(key, str) and period(key) for key in keys):
        keys = [str(period(key)) for key in keys]
    elif keys and isinstance(keys[0], str):
        if len({re.sub(r"\d+", "0", key) for key in keys}) > 1:
            return np.arange(len(keys))
        keys = [[int(digits) for digits in re.findall(r"\d{1,99}", key)] for key in keys]
    return np.argsort(np.array(sorted(range(len(keys)), key=keys.__getitem__), int))
