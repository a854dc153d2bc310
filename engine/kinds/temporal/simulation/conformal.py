"""The calibration buffer, and the conformal p-values that it gives."""

from functools import cached_property

import numpy as np

from ..recipe import CENTROIDS, Recipe
from ..sharing import RowBlock, Waits
from ..timeline import Window
from .arm import Sample, TemporalArm
from .fit import Fit, model_of
from .labels import Batch

NO_P_VALUES = ("random", "uncertainty")  # selectors that read none
# Counts give many equal distances, which must tie however their sums were rounded.
DISTANCE_ROUNDING = 1e-12


def scores_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nonconformity with each class, from P or from the distances to the class means."""
    if values.ndim == 1:
        return values, 1 - values
    return values[:, 0], values[:, 1]


class Calibration:
    """Each class's own scores, sorted."""

    def __init__(self, values: np.ndarray, labels: np.ndarray) -> None:
        self.scores = [np.sort(own[labels == c]) for c, own in enumerate(scores_of(values))]

    def p_values(self, values: np.ndarray) -> np.ndarray:
        """One row per class."""
        lowered = values if values.ndim == 1 else values * (1 - DISTANCE_ROUNDING)
        pairs = zip(self.scores, scores_of(lowered), strict=True)
        return np.array([(1 + len(c) - np.searchsorted(c, s)) / (len(c) + 1) for c, s in pairs])


class PValues:
    """A slot's p-values, computed only if something reads them."""

    def __init__(self, calibration: Calibration, values: np.ndarray, predicted: np.ndarray) -> None:
        self.calibration, self.values, self.predicted = calibration, values, predicted

    @cached_property
    def by_class(self) -> np.ndarray:
        return self.calibration.p_values(self.values)

    def credibility(self) -> np.ndarray:
        return np.where(self.predicted, self.by_class[1], self.by_class[0])


class Calibrator:
    def __init__(
        self, arm: TemporalArm, window: Window, samples: list[Sample], holdout: Batch
    ) -> None:
        assert arm.experiment.buffer and arm.experiment.min_per_class, "validation requires both"
        self.arm, self.size, self.least = arm, arm.experiment.buffer, arm.experiment.min_per_class
        self.buffer = holdout.newest(self.size)
        self.is_read = bool(arm.experiment.set_alpha) or arm.factors.selector not in NO_P_VALUES
        self.reads_probability = self.is_read and arm.factors.score == "probability"
        key = (window.holdout, self.size, arm.factors.delay, *samples)
        self.forecast = arm.shared.family.get(key, lambda: self.foresee(samples))
        self.block = self.forecast[0]
        self.calibration: Calibration | None = None
        self.is_stale = True

    def foresee(self, samples: list[Sample]) -> list[RowBlock]:
        """The buffer to expect at each position. Only a hint of what to predict in one task."""
        factors, first = self.arm.factors, self.buffer.rows
        reserved = [sample.reserved_rows(factors.quota(sample.slot)[0]) for sample in samples]
        line = np.concatenate([first, *reserved])
        among = RowBlock(np.sort(line))
        ends = np.cumsum([len(first), *map(len, reserved)])
        arrived = (ends[max(position - factors.delay, 0)] for position in range(len(samples)))
        return [RowBlock(line[:end][-self.size :], among) for end in arrived]

    def receive(self, batch: Batch, position: int) -> None:
        if len(batch.rows):
            self.buffer, self.is_stale = self.buffer.join(batch).newest(self.size), True
            expected = self.forecast[position]
            foreseen = np.array_equal(expected.rows, self.buffer.rows)
            self.block = expected if foreseen else RowBlock(self.buffer.rows)

    def expected(self, positions: range) -> list[RowBlock]:
        foreseeable = not self.arm.factors.selected_calibrate(self.arm.experiment)
        return [self.forecast[position] for position in positions if foreseeable]

    def recalibrate(self, model: Fit) -> Waits[bool]:
        """Rebuild a stale calibration. True if that was skipped, for too few rows of a class."""
        is_due, self.is_stale = self.is_stale, False
        if not is_due:
            return False
        positives = int(np.count_nonzero(self.buffer.labels))
        if min(positives, len(self.buffer.rows) - positives) < self.least:
            return True
        if self.is_read:
            scorer = self.scorer(model)
            values = yield from scorer.predict(self.block)
            self.calibration = self.arm.shared.family.get(
                (scorer.key, self.block.key), lambda: Calibration(values, self.buffer.labels)
            )
        return False

    def p_values(self, model: Fit, slot: RowBlock, predicted: np.ndarray) -> Waits[PValues | None]:
        if self.calibration is None:
            return None
        values = yield from self.scorer(model).predict(slot)
        return PValues(self.calibration, values, predicted)

    def scorer(self, model: Fit) -> Fit:
        if self.arm.factors.score == "probability":
            return model
        return model_of(self.arm.shared, Recipe(CENTROIDS, scale=model.recipe.scale), model.pool)
