"""When labels arrive and where they go. No model has a say in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....execution.work import CellFailed
from ..sharing import key_of


class Batch(NamedTuple):
    """Rows whose labels are known."""

    rows: np.ndarray
    labels: np.ndarray

    def join(self, other: Batch) -> Batch:
        if not len(other.rows):
            return self
        return Batch(*map(np.concatenate, zip(self, other, strict=True)))

    def newest(self, count: int) -> Batch:
        return Batch(self.rows[-count:], self.labels[-count:])


NOTHING = Batch(np.empty(0, np.int64), np.empty(0, np.int8))


class Arrival(NamedTuple):
    reserved: Batch = NOTHING
    selected: Batch = NOTHING
    queried_at: int = -1


class Oracle:
    """Holds back each label until its time.

    With delay 1:   position  0  1  2  3
                    queried   a  b  c  d
                    arrives   -  -  a  b
    """

    def __init__(self, labels: np.ndarray, delay: int) -> None:
        self._labels, self._delay = labels, delay
        self._waiting: dict[int, Arrival] = {}

    def query(self, position: int, reserved: np.ndarray, selected: np.ndarray) -> None:
        batches = [Batch(rows, self._labels[rows]) for rows in (reserved, selected)]
        self._waiting[position + 1 + self._delay] = Arrival(*batches, queried_at=position)

    def release(self, position: int) -> Arrival:
        return self._waiting.pop(position, Arrival())


def route(arrival: Arrival, in_pool: bool, selected_calibrate: bool) -> tuple[Batch, Batch]:
    """The rows that train, and the rows that calibrate."""
    calibrate = arrival.selected if selected_calibrate else arrival.reserved
    train = NOTHING if selected_calibrate else arrival.selected
    return calibrate.join(train) if in_pool else train, calibrate


@dataclass(frozen=True)
class Pool:
    """The rows of a fit, in order. It carries their labels, so that no task looks one up."""

    initial: range
    initial_labels: np.ndarray
    arrived: Batch = NOTHING

    @cached_property
    def key(self) -> str:
        return key_of(self.initial, self.arrived.rows)

    def __len__(self) -> int:
        return len(self.initial) + len(self.arrived.rows)

    def rows(self) -> np.ndarray:
        return np.concatenate([np.arange(self.initial.start, self.initial.stop), self.arrived.rows])

    def labels(self) -> np.ndarray:
        return np.concatenate([self.initial_labels, self.arrived.labels])

    def join(self, batch: Batch) -> Pool:
        if not len(batch.rows):
            return self
        return Pool(self.initial, self.initial_labels, self.arrived.join(batch))

    def require_older_than(self, time: np.ndarray, row: int) -> None:
        """Rows are stored in time order, so the last is the newest."""
        if time[self.arrived.rows.max(initial=self.initial[-1])] >= time[row]:
            raise CellFailed("the training pool holds a row that is not older than the scored slot")
