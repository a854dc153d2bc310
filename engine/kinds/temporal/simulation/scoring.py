"""Compares a slot's predictions with its true labels. Nothing here feeds back into the loop."""

import numpy as np

from ....data.streams import Stream
from ....execution.work import Row
from ..timeline import Window
from .arm import Sample, TemporalArm
from .conformal import PValues
from .labels import Pool
from .measures import confusion
from .selectors import Scored


class Scorer:
    def __init__(self, arm: TemporalArm, stream: Stream, window: Window) -> None:
        self.experiment, self.shared = arm.experiment, arm.shared
        self.stream, self.initial = stream, window.initial

    def score(self, slot: Scored, pool: Pool, model: str) -> Row:
        sample, experiment, memo = slot.sample, self.experiment, self.shared.family
        key = (model, sample, experiment.threshold)
        row = memo.get(key, lambda: self.counts(slot))
        row = row | memo.get((pool.key, sample), lambda: self.repeats(sample, pool))
        if (p_values := slot.p_values) and (alpha := experiment.set_alpha):
            row |= memo.get(
                (*key, p_values.calibration, alpha),
                lambda: prediction_sets(p_values, self.stream.label[sample.rows], alpha),
            )
        return row

    def counts(self, slot: Scored) -> Row:
        predicted = slot.probability > self.experiment.threshold
        facts = {"slot": slot.sample.slot.id, "below_target": int(slot.sample.slot.below_target)}
        return facts | confusion(predicted, self.stream.label[slot.sample.rows])

    def repeats(self, sample: Sample, pool: Pool) -> Row:
        new = self.shared.seed.get((self.initial, sample), lambda: self.new_vectors(sample))
        arrived = np.array(list(set(self.stream.vector[pool.arrived.rows].tolist())), new.dtype)
        later = np.searchsorted(new, arrived, "right") - np.searchsorted(new, arrived)
        initial = len(sample.rows) - len(new)
        return {"seen_in_initial_train": initial, "seen_in_pool": initial + int(later.sum())}

    def new_vectors(self, sample: Sample) -> np.ndarray:
        """The ids of the slot's feature vectors that no initial training row has, sorted."""
        vectors, rows = np.sort(self.stream.vector[sample.rows]), self.initial
        known = self.shared.stream.get(
            rows, lambda: np.sort(self.stream.vector[rows.start : rows.stop])
        )
        # Several times as quick as np.isin, which would sort the initial rows for every slot.
        return vectors[known.take(np.searchsorted(known, vectors), mode="clip") != vectors]


def prediction_sets(p_values: PValues, labels: np.ndarray, alpha: float) -> Row:
    negative, positive = sets = p_values.by_class > alpha
    counts = {
        "coverage": np.count_nonzero(np.where(labels, positive, negative)),
        "set_size": np.count_nonzero(sets),
        "empty_share": np.count_nonzero(~(negative | positive)),
        "credibility": p_values.credibility().sum(),
    }
    return {name: float(count) / len(labels) for name, count in counts.items()}
