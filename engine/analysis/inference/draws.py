"""A stratum's units as the arrays of labels from which a bootstrap draws."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ....spec.errors import BadEntry
from ....spec.expressions.dates import period
from ....spec.methods.entry import listed
from ....spec.methods.intervals import INTERVALS, Interval
from ...methods.base import Undefined, implementation
from ...methods.labels import is_nested
from ...methods.resampling.bootstrap import Population, Urn
from ...methods.resampling.draw import Draw, Grouping, Inside
from ...methods.resampling.two_stage import Grid
from ..selection.units import ArmName, Units


def draws_of(units: Units, interval: Interval, samples: Sequence[ArmName]) -> Iterator[Draw]:
    """Draw the replicates of a bootstrap, in batches."""
    draw = implementation(INTERVALS[str(interval.method)])
    if interval.obeys("blocks"):
        yield from draw(interval, grid_of(units, interval))
    else:
        yield from draw(interval, _population(units, interval, samples))


def urn_of(units: Units, interval: Interval, samples: Sequence[ArmName]) -> Urn:
    sizes = [units.size(sample) for sample in samples]
    if min(sizes) < 2:
        raise Undefined("A bootstrap needs at least two units.")
    column = interval.cluster or interval.order
    labels = {}
    for sample, size in zip(samples, sizes, strict=True):
        labels[sample] = units.labels(sample, column) if column else np.arange(size)
    strata = np.split(strata_of(units, samples, listed(interval.within)), np.cumsum(sizes)[:-1])
    names = units.context.question.units
    unit = names[0] if len(names) == 1 else None
    return Urn(interval, labels, dict(zip(samples, strata, strict=True)), unit)


def _population(units: Units, interval: Interval, samples: Sequence[ArmName]) -> Population:
    urn = urn_of(units, interval, samples)
    arms = sorted(units.context.question.arms)
    streams = {sample: arms.index(sample) + 1 for sample in samples if sample is not None}
    places = {}
    if interval.block:
        places = {each: places_of(units, str(urn.column), urn.items[each]) for each in samples}
    return Population(urn, streams, places)


def holding(draw: Draw, units: Units, sample: ArmName, labels: np.ndarray) -> list[str]:
    """Find the drawn columns in whose groups these labels lie."""
    drawn = [column for each, column in draw.groups if each == sample]
    return [column for column in drawn if is_nested(labels, units.labels(sample, column))]


def nested_groups(draw: Draw, units: Units, groups: Mapping[Grouping, np.ndarray]) -> Inside:
    """Pick the groupings that lie inside drawn ones, each with the columns that hold it."""
    nested = {}
    for (sample, column), labels in groups.items():
        if (sample, column) in draw.groups:
            continue
        holders = holding(draw, units, sample, labels)
        if holders:
            nested[sample, column] = labels, holders
    return nested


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
        raise BadEntry(
            table.label,
            "`block_length: overlap` needs data with one kind of `windows` in each "
            "stratum. Add `data` to `by`, or give the length as a number.",
        )
    return lengths.pop()
