"""Which rows a monitor compares. Its statistics, in `shifts`, are tasks that arms share."""

from typing import NamedTuple

import numpy as np

from .....spec.kinds.temporal.monitors import (
    DomainMonitor,
    KsMonitor,
    MmdMonitor,
    OwnMonitor,
    UniformityMonitor,
)
from ..draws import Entropy, generator
from ..sharing import RowBlock, Waits
from ..timeline import Window
from .arm import TemporalArm
from .fit import Fit
from .labels import Pool
from .selectors import Scored

TIE = 1e-12  # a null statistic that differs only by rounding counts as equal


class Axes(NamedTuple):
    """MMD's projection."""

    key: str  # spares hashing it for every slot
    components: np.ndarray


def exceeded(nulls: np.ndarray, observed: float) -> float:
    """The p-value of a statistic among draws from its null."""
    return (1 + int(np.count_nonzero(nulls >= observed - TIE))) / (len(nulls) + 1)


class Watcher:
    def __init__(self, arm: TemporalArm, window: Window, initial: Pool) -> None:
        self.arm, self.window, self.initial, self.shared = arm, window, initial, arm.shared
        self.monitor = arm.experiment.monitors[arm.factors.monitor]
        self.holdout = np.arange(window.holdout.start, window.holdout.stop)
        self.refer_to(self.holdout, "holdout")

    def refer_to(self, rows: np.ndarray, name: str) -> None:
        """From now on, compare slots with a sample of these rows."""
        self.reference = RowBlock(rows[self.draw(len(rows), "reference", name)])

    def entropy(self, *role: str) -> Entropy:
        return (self.arm.factors.seed, self.window.key, *role)

    def draw(self, rows: int, *role: str) -> np.ndarray:
        entropy, size = self.entropy(*role), self.monitor.sample
        return self.shared.seed.get(
            (entropy, rows, size), lambda: generator(*entropy).permutation(rows)[:size].copy()
        )

    def soon(self, buffers: list[RowBlock]) -> list[RowBlock]:
        """The rows that the monitor will ask the model to predict."""
        if isinstance(self.monitor, UniformityMonitor):
            return buffers
        return [self.reference] if isinstance(self.monitor, MmdMonitor | OwnMonitor) else []

    def p_value(self, model: Fit, slot: Scored, buffer: RowBlock) -> Waits[float | None]:
        """None when the slot is undecided."""
        id, run = slot.sample.slot.id, self.shared.run
        picks = self.draw(len(slot.sample.rows), "sample", id)
        pair, probability = [self.reference.rows, slot.sample.rows[picks]], slot.probability[picks]
        match monitor := self.monitor:
            case KsMonitor():
                ranking = self.shared.task("shifts.separating", self.initial, monitor.features)
                columns = yield from self.shared.stream.run(ranking)
                return (yield from run("shifts.ks", columns, pair))
            case DomainMonitor():
                return (yield from self.domain(monitor, pair, id))
            case UniformityMonitor():
                both = [(yield from model.predict(buffer)), probability]
                threshold = self.arm.experiment.threshold
                return (yield from run("shifts.uniformity", monitor, threshold, both))
        both = [(yield from model.predict(self.reference)), probability]
        if isinstance(monitor, MmdMonitor):
            seed, entropy = self.arm.factors.seed, self.entropy("mmd", id)
            axes = yield from run("shifts.axes", self.initial, monitor.components, seed)
            return (yield from run("shifts.mmd", monitor, entropy, axes, pair, both))
        return (yield from run("own.watch", monitor, self.entropy("own", id), pair, both))

    def domain(
        self, monitor: DomainMonitor, pair: list[np.ndarray], id: str
    ) -> Waits[float | None]:
        if min(len(self.holdout) // 2, *map(len, pair)) < monitor.folds:
            return None
        null = self.shared.task("shifts.null_aucs", monitor, self.window.key, self.window.holdout)
        nulls = yield from self.shared.stream.run(null)
        entropy = self.entropy("folds", id)
        auc = yield from self.shared.run("shifts.domain_auc", monitor, entropy, pair)
        return exceeded(nulls, auc)
