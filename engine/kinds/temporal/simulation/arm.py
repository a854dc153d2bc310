"""A cell as the loop reads it, and the draws of the slots that it evaluates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .....spec.kinds.temporal import TemporalExperiment
from ....data.streams import Stream
from ..draws import PRESENTED, QUERIED, RESERVED, at_ratio, generator, portion
from ..recipe import Recipe
from ..sharing import RowBlock, Shared
from ..timeline import Slot


class ArmFactors(NamedTuple):
    data: str
    model: str
    policy: str
    seed: int
    period: int = 0
    monitor: str = ""
    selector: str = "random"
    score: str = "probability"
    reserved: float = 0
    delay: int = 0
    budget: float = 0
    split: str = "time"

    def quota(self, slot: Slot) -> tuple[int, int]:
        """How many of the slot's rows are reserved, and how many selected."""
        queries = portion(self.budget, slot.evaluated, of=100)
        reserved = portion(self.reserved, queries)
        return reserved, queries - reserved

    def selected_calibrate(self, experiment: TemporalExperiment) -> bool:
        """Whether selected rows calibrate, which a plan may ask for to show the bias of that."""
        return bool(self.budget) and not self.reserved and experiment.zero_reserved == "calibrate"


class Sample:
    """A slot's evaluated rows in presented order, which reveals neither time nor class."""

    def __init__(self, slot: Slot, labels: np.ndarray, ratio: float | None, seed: int) -> None:
        self.slot, self.seed = slot, seed
        rows = np.arange(slot.rows.start, slot.rows.stop)
        kept = at_ratio(rows, labels[rows], ratio, seed, slot.id)
        self.rows = generator(seed, slot.id, PRESENTED).permutation(kept)
        self.block = RowBlock(self.rows)

    @cached_property
    def query_order(self) -> np.ndarray:
        return generator(self.seed, self.slot.id, QUERIED).permutation(len(self.rows))

    @cached_property
    def reserve_order(self) -> np.ndarray:
        return generator(self.seed, self.slot.id, RESERVED).permutation(len(self.rows))

    def unreserved(self, reserved: int) -> np.ndarray:
        """The positions of the rows that are not reserved, in the order of random queries."""
        if not reserved:
            return self.query_order
        free = np.ones(len(self.rows), bool)
        free[self.reserve_order[:reserved]] = False
        return self.query_order[free[self.query_order]]

    def reserved_rows(self, count: int) -> np.ndarray:
        return self.rows[self.reserve_order[:count]] if count else self.rows[:0]


@dataclass(frozen=True)
class TemporalArm:
    """What the parts of the loop may know. It holds no label."""

    factors: ArmFactors
    experiment: TemporalExperiment
    recipe: Recipe
    shared: Shared


def sample_of(arm: TemporalArm, stream: Stream, slot: Slot) -> Sample:
    ratio, seed = arm.experiment.ratio, arm.factors.seed
    return arm.shared.seed.get((slot, ratio), lambda: Sample(slot, stream.label, ratio, seed))
