"""Random splits of a window, with the size and class counts of its time-aware training set."""

import numpy as np

from .....spec.reasons import Private, Reason
from ....data.streams import Stream
from ....execution.work import CellFailed, Row
from ..draws import SPLIT, at_ratio, cap, generator
from ..sharing import RowBlock, Waits
from ..timeline import Window
from .arm import ArmFactors, TemporalArm
from .fit import model_of
from .labels import NOTHING, Batch, Pool
from .measures import Trace, confusion

NEVER_RETRAINED = {"queries": 0, "released": 0, "refit": 0, "noop": 0}


def random_split(
    factors: ArmFactors, labels: np.ndarray, window: Window, ratio: float | None
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rows to train on, and the rows behind each score."""
    stack = np.arange(window.initial.start, window.test[-1].rows.stop)
    rng, chosen = generator(factors.seed, window.key, SPLIT, 1), np.zeros(len(stack), bool)
    for label in (1, 0):
        positions = np.flatnonzero(labels[stack] == label)
        count = np.count_nonzero(positions < len(window.initial))
        chosen[rng.permutation(positions)[:count]] = True
    rest = stack[~chosen]
    parts = {f"e0-random-matched:{window.key}": rest}
    if factors.split == "random_per_slot":
        parts = {}
        for slot in window.test:
            start, stop = np.searchsorted(rest, [slot.rows.start, slot.rows.stop])
            parts[f"e1-random:{window.key}:{slot.id}"] = rest[start:stop]
    scored = [at_ratio(rows, labels[rows], ratio, factors.seed, key) for key, rows in parts.items()]
    if not all(0 < np.count_nonzero(labels[rows]) < len(rows) for rows in scored):
        reason = Reason(
            "failed",
            "data.{data}: with seed {seed}, the random split of {window} leaves a slot only one "
            "class to score. Use longer slots, or raise `min_positives`.",
            data=factors.data,
            seed=factors.seed,
            window=Private("data", f"the window from {window.id}", instead="a window"),
        )
        raise CellFailed(reason)
    return stack[chosen], scored


def compare(arm: TemporalArm, stream: Stream, window: Window) -> Waits[Trace]:
    experiment, labels = arm.experiment, stream.label
    train, scored = random_split(arm.factors, labels, window, experiment.ratio)
    pool = Pool(range(0), NOTHING.labels, Batch(train, labels[train]))
    model, blocks = model_of(arm.shared, arm.recipe, pool), [RowBlock(rows) for rows in scored]
    rows: list[Row] = []
    for position, block in enumerate(blocks):
        probability = yield from model.predict(block, blocks)
        row = confusion(probability > experiment.threshold, labels[block.rows]) | NEVER_RETRAINED
        most = cap(row["fp"] + row["tn"], experiment.ratio or 0)
        row["below_target"] = int(row["positives"] < most)
        row["not_converged"] = int(position == 0 and not model.fitted.converged)
        rows.append(row | {"position": position, "slot": window.test[position].id})
    model.retire()
    return Trace(rows, len(train), model.fitted.seconds, arm.factors.split == "random_per_slot")
