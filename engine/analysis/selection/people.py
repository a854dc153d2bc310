"""Whose data each row holds. It follows the rows through every step, whatever their columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ....spec.results.analysis import FEWEST

NOBODY = -1


@dataclass(frozen=True, eq=False)
class People:
    """A row lists at most FEWEST people, which is enough to tell few from many in any rows."""

    of_rows: np.ndarray  # rows x places, filled up with NOBODY
    are_shown: bool = True  # if not, the plan does not tell, and each row stands for one
    # A column that is a group's `min` or `max` holds only the data of those who reach it.
    of_columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    def at(self, rows: np.ndarray) -> "People":
        columns = {name: each[rows] for name, each in self.of_columns.items()}
        return replace(self, of_rows=self.of_rows[rows], of_columns=columns)

    def among(self, rows: np.ndarray, column: str | None = None) -> list[int]:
        """List the people of these rows, up to FEWEST."""
        rest = self.of_columns.get(column or "", self.of_rows)[rows].ravel()
        rest, found = rest[rest != NOBODY], []
        while len(rest) and len(found) < FEWEST:
            found.append(int(rest[0]))
            rest = rest[rest != rest[0]]
        return found


def one_for_each(height: int, *, are_shown: bool) -> People:
    return People(np.arange(height)[:, None], are_shown)


def named_by(keys: pl.Series) -> People:
    """Take rows with the same key for one person's. A blank shows nobody."""
    codes = keys.rank("dense").cast(pl.Int64).fill_null(NOBODY)
    return People(codes.to_numpy()[:, None])


def in_groups(of_rows: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Gather the people of each group of rows."""
    groups, persons = np.repeat(labels, of_rows.shape[1]), of_rows.ravel()
    found = np.full((count, FEWEST), NOBODY)
    for place in range(FEWEST):
        is_left = persons != NOBODY
        groups, persons = groups[is_left], persons[is_left]
        np.maximum.at(found[:, place], groups, persons)
        persons = np.where(persons == found[groups, place], NOBODY, persons)
    return found
