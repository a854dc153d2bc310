"""Weaknesses of a temporal design that show in the plan and the data, before any fit."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from .....spec.kinds.temporal.monitors import DomainMonitor, MmdMonitor
from .....spec.plan.data import Time
from .....spec.plan.plan import Plan
from ....execution.work import Setup
from ..grid import Planned
from .fit_count import is_fixed, refits
from .parameters import ignores_seed

PROBED_ROWS = 2000


def warnings_of(setup: Setup, cells: list[Planned]) -> Iterator[str]:
    by_data: dict[str, list[Planned]] = defaultdict(list)
    for cell in cells:
        by_data[cell.factors.data].append(cell)
    for name, of_data in by_data.items():
        found = (*equal_arms(of_data), *idle_seeds(setup, of_data), *leaks(setup.plan, of_data[0]))
        yield from (f"On {name}, {warning}" for warning in (*found, *thin_calibration(of_data[0])))
    yield from mute_monitors(cells)


def equal_arms(cells: list[Planned]) -> Iterator[str]:
    arms = {cell.factors._replace(seed=0, model=""): cell for cell in cells}
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for factors, cell in arms.items():
        if factors.policy != "never":
            schedule = tuple(refit for w in cell.timeline.windows for refit in refits(cell, w))
            groups[schedule if is_fixed(cell) or not schedule else factors].append(arm_name(cell))
    if idle := groups.pop((), None):
        yield (
            "these arms never refit, because no label joins the pool before a refit is due, so "
            f"they equal `policy: never` by construction: {'; '.join(idle)}."
        )
    for names in groups.values():
        if len(names) > 1:
            yield f"these arms make the same fits and cannot differ: {'; '.join(names)}."


def arm_name(cell: Planned) -> str:
    factors = cell.cell.factors.items()
    return " ".join(f"{k}={v}" for k, v in factors if k not in ("data", "model", "seed"))


def idle_seeds(setup: Setup, cells: list[Planned]) -> Iterator[str]:
    windows = cells[0].timeline.windows
    if any(slot.evaluated < len(slot.rows) for window in windows for slot in window.test):
        return
    arms: dict[Hashable, list[Planned]] = defaultdict(list)
    for cell in cells:
        arms[cell.factors._replace(seed=0)].append(cell)
    for cell, *others in arms.values():
        factors, model = cell.factors, cell.experiment.models[cell.factors.model]
        drawn = factors.split != "time" or factors.monitor or factors.reserved
        seeded = not ignores_seed(setup, model)
        if others and not (drawn or seeded or any(any(refits(cell, w)) for w in windows)):
            yield (
                f"the seeds of model={factors.model} {arm_name(cell)} change nothing: the model "
                "ignores them, no slot is sampled down, and no queried row is fitted. "
                "They are copies, not replicates."
            )


def leaks(plan: Plan, cell: Planned) -> Iterator[str]:
    stream, time = cell.stream, plan.data[cell.factors.data].time
    columns = time.model_dump().values() if isinstance(time, Time) else [time]
    dated = {column.casefold() for column in columns if column}
    for name in stream.names:
        if name.casefold() in dated:
            yield f"the feature '{name}' is a time column. Remove it from `features`."
    for index in label_copies(cell):
        yield (
            f"the feature '{stream.names[index]}' has one value for each class in the first "
            "training rows, so it looks like the label under another name."
        )


def label_copies(cell: Planned) -> np.ndarray:
    initial = cell.timeline.windows[0].initial
    rows = np.arange(initial.start, initial.stop)
    values = []
    for label in (0, 1):
        features = cell.stream.features(rows[cell.stream.label[rows] == label][:PROBED_ROWS])
        ends = (features.min(axis=0), features.max(axis=0))
        low, high = (end.toarray().ravel() if cell.stream.sparse else end for end in ends)
        values.append(np.where(low == high, low, np.nan))
    return np.flatnonzero(np.abs(values[0] - values[1]) > 0)


def thin_calibration(cell: Planned) -> Iterator[str]:
    size, least = cell.experiment.buffer, cell.experiment.min_per_class
    windows = cell.timeline.windows
    if size and least:
        buffers = (cell.stream.label[w.holdout.start : w.holdout.stop][-size:] for w in windows)
        if thin := sum(np.bincount(labels, minlength=2).min() < least for labels in buffers):
            yield (
                f"{thin} of {len(windows)} windows start without a calibration: their buffer has "
                f"fewer than {least} rows of a class."
            )


def mute_monitors(cells: list[Planned]) -> Iterator[str]:
    experiment = cells[0].experiment
    for name in dict.fromkeys(cell.factors.monitor for cell in cells):
        match experiment.monitors.get(name):
            case MmdMonitor(permutations=draws) | DomainMonitor(nulls=draws):
                if experiment.alarms and 1 / (draws + 1) > experiment.alarms.alpha:
                    yield (
                        f"The monitor {name} can never alarm: its smallest p is 1/{draws + 1}, "
                        f"and `alarms.alpha` is {experiment.alarms.alpha}."
                    )
