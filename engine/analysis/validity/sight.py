"""What may be counted of a stratum: everything in a run, and before the lock only its design."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.errors import BadInput
from ...methods.base import Undefined
from ..scope import Observed

T = TypeVar("T")


@dataclass(frozen=True)
class Sight:
    scope: Observed
    has_outcomes: bool = True
    has_all_rows: bool = True  # a program that has not run may write any number for a cell

    def require_known(self, column: str) -> None:
        table = self.scope.units.table
        if table.find(column) is None or (table.is_pooled(column) and not self.has_outcomes):
            raise Unavailable(f"'{column}' is not known yet.")

    def labels(self, *columns: str) -> np.ndarray:
        """Number each unit's combination of values in a model's columns, from 0."""
        units = self.scope.units
        for column in columns:
            self.require_known(column)
        rows = units.complete(None)
        if not len(rows) or any(units.table.nulls(column)[rows].any() for column in columns):
            raise Unavailable("A value is missing.")
        if not columns:
            return np.zeros(len(rows), int)
        return np.unique(units.table.codes(*columns, need=None)[rows], return_inverse=True)[1]


def if_known(count: Callable[[], T]) -> T | None:
    """Give None for what these rows cannot tell. The analysis itself reports why."""
    try:
        return count()
    except (Unavailable, Undefined, BadInput):
        return None


def distinct(labels: np.ndarray) -> int:
    """Count labels that are whole numbers from 0, without sorting them."""
    return int(np.count_nonzero(np.bincount(labels)))
