"""Whose row each row is, and of which condition, where people are measured repeatedly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from ....spec.expressions.models.formula import coefficient_name
from ..base import Undefined


@dataclass(frozen=True)
class Repeated:
    people: np.ndarray  # each row's, from 0 and without gaps
    conditions: np.ndarray  # each row's combination of `levels`; the last factor runs fastest
    levels: Mapping[str, Sequence[str]]  # by repeated factor

    @property
    def shape(self) -> tuple[int, int]:
        """Count the people and the conditions."""
        return int(self.people.max()) + 1, prod(map(len, self.levels.values()))

    def names(self) -> list[str]:
        """Name each condition as a coefficient is named: `visit[w04]`."""
        combinations = product(*self.levels.values())
        return [coefficient_name(tuple(zip(self.levels, x, strict=True))) for x in combinations]

    def wide(self, values: np.ndarray) -> np.ndarray:
        """Lay rows out as people x conditions, with zeros where a person has no row."""
        found = np.zeros((*self.shape, *values.shape[1:]), values.dtype)
        found[self.people, self.conditions] = values
        return found

    def require_single_rows(self) -> None:
        people, conditions = self.shape
        cells, rows = np.unique(self.people * conditions + self.conditions, return_counts=True)
        doubled = len(np.unique(cells[rows > 1] // conditions))
        if doubled:
            raise Undefined(
                f"A condition of {self._factors} has several rows for {doubled:,} of {people:,} "
                "people. Give each person one row for each, with `summarise` or `first` in a "
                "sample."
            )

    def require_every_condition(self) -> None:
        people, conditions = self.shape
        lacking = np.count_nonzero(np.bincount(self.people) < conditions)
        if lacking:
            raise Undefined(
                f"A condition of {self._factors} has no row for {lacking:,} of {people:,} people. "
                f"Leave them out in a sample, with `keep: count(x, per=person) == {conditions}`, "
                "or use `method: mmrm`, which keeps them."
            )

    @property
    def _factors(self) -> str:
        return " by ".join(f"'{name}'" for name in self.levels)
