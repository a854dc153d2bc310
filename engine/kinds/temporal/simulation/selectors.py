"""Which rows to query. A selector gives each row a priority, and the smallest go first."""

from typing import NamedTuple

import numpy as np

from ..sharing import Waits
from .arm import Sample, TemporalArm
from .conformal import PValues


class Scored(NamedTuple):
    """All that selectors and monitors are shown of a slot."""

    sample: Sample
    probability: np.ndarray
    p_values: PValues | None


def select(arm: TemporalArm, window: str, slot: Scored) -> Waits[tuple[np.ndarray, np.ndarray]]:
    """The reserved rows and the selected rows."""
    sample = slot.sample
    reserved, selected = arm.factors.quota(sample.slot)
    if not selected:
        return sample.reserved_rows(reserved), sample.rows[:0]
    order = sample.unreserved(reserved)
    priority = yield from priority_of(arm, window, slot)
    picks = order[:selected] if priority is None else order[smallest(priority[order], selected)]
    return sample.reserved_rows(reserved), sample.rows[picks]


def priority_of(arm: TemporalArm, window: str, slot: Scored) -> Waits[np.ndarray | None]:
    """None leaves the random order as it is."""
    match name := arm.factors.selector:
        case "random":
            return None
        case "uncertainty":
            return np.abs(slot.probability - arm.experiment.threshold)
        case "credibility":
            return slot.p_values.credibility() if slot.p_values else None
    entropy = (arm.factors.seed, window, "own", slot.sample.slot.id)
    shown = (slot.sample.block, slot.probability, slot.p_values and slot.p_values.by_class)
    task = arm.shared.task("own.select", arm.experiment.selectors[name], entropy, *shown)
    (priority,) = yield [task]
    return priority


def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The start of a stable argsort, without sorting the rest."""
    near = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return near[np.argsort(values[near], kind="stable")[:count]]
