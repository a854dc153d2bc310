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
from .arm import Sample, TemporalArm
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
        self.reference = RowBlock(
            self.holdout[self.draw(len(self.holdout), "reference", "holdout")]
        )

    def refer_to(self, sample: Sample) -> None:
        self.reference = RowBlock(
            sample.rows[self.draw(len(sample.rows), "reference", sample.slot.id)]
        )

    def entropy(self, *role: str) -> Entropy:
        return (self.arm.factors.seed, self.window.key, *role)

    def draw(self, rows: int, *role: str) -> np.ndarray:
        entropy, size = self.entropy(*role), self.monitor.sample
        return self.shared.seed.get(
            (entropy, rows, size), lambda: generator(*entropy).permutation(rows)[:size].copy()
        )

    def soon(self, buffers: list[RowBlock]) -> list[RowBlock]:
        """What it will ask the model for."""
        if isinstance(self.monitor, UniformityMonitor):
            return buffers
        return [self.reference] if isinstance(self.monitor, MmdMonitor | OwnMonitor) else []

    def p_value(self, model: Fit, slot: Scored, buffer: RowBlock) -> Waits[float | None]:
        """None when the slot is undecided."""
        id = slot.sample.slot.id
        picks = self.draw(len(slot.sample.rows), "sample", id)
        pair, probability = [self.reference.rows, slot.sample.rows[picks]], slot.probability[picks]
        match monitor := self.monitor:
            case KsMonitor():
                return (yield from self.ks(monitor, pair))
            case DomainMonitor():
                return (yield from self.domain(monitor, pair, id))
            case UniformityMonitor():
                both = [(yield from model.predict(buffer)), probability]
                threshold = self.arm.experiment.threshold
                return (yield from self.run("shifts.uniformity", monitor, threshold, both))
        both = [(yield from model.predict(self.reference)), probability]
        if isinstance(monitor, MmdMonitor):
            return (yield from self.mmd(monitor, pair, both, id))
        return (yield from self.run("own.watch", monitor, self.entropy("own", id), pair, both))

    def run(self, function: str, *arguments: object) -> Waits:
        return self.shared.seed.run(self.shared.task(function, *arguments))

    def ks(self, monitor: KsMonitor, pair: list[np.ndarray]) -> Waits[float]:
        ranking = self.shared.task("shifts.separating", self.initial, monitor.features)
        columns = yield from self.shared.stream.run(ranking)
        return (yield from self.run("shifts.ks", columns, pair))

    def mmd(
        self, monitor: MmdMonitor, pair: list[np.ndarray], both: list[np.ndarray], id: str
    ) -> Waits[float]:
        seed = self.arm.factors.seed
        axes = yield from self.run("shifts.axes", self.initial, monitor.components, seed)
        return (
            yield from self.run("shifts.mmd", monitor, self.entropy("mmd", id), axes, pair, both)
        )

    def domain(
        self, monitor: DomainMonitor, pair: list[np.ndarray], id: str
    ) -> Waits[float | None]:
        if min(len(self.holdout) // 2, *map(len, pair)) < monitor.folds:
            return None
        null = self.shared.task("shifts.null_aucs", monitor, self.window.key, self.window.holdout)
        nulls = yield from self.shared.stream.run(null)
        auc = yield from self.run("shifts.domain_auc", monitor, self.entropy("folds", id), pair)
        return exceeded(nulls, auc)
