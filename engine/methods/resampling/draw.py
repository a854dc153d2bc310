"""The units that a batch of bootstrap replicates holds, and their groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...analysis.selection.units import ArmName, Units, is_nested

Grouping = tuple[ArmName, str]  # a sample and a column
Groupings = Mapping[Grouping, tuple[np.ndarray, int]]  # labels from 0, and how many there are
Inside = Mapping[Grouping, tuple[np.ndarray, list[str]]]  # labels, and the columns that hold them


@dataclass(frozen=True)
class Draw:
    replicates: slice | np.ndarray  # which replicates these are
    index: Mapping[ArmName, np.ndarray]  # for each sample, replicates x the positions of its units
    groups: Groupings = field(default_factory=dict)  # of drawn columns: each pick is its own group
    nested: Groupings = field(default_factory=dict)  # of columns whose groups lie inside those

    def holding(self, units: Units, sample: ArmName, labels: np.ndarray) -> list[str]:
        """The drawn columns in whose groups these lie."""
        drawn = [column for each, column in self.groups if each == sample]
        return [column for column in drawn if is_nested(labels, units.labels(sample, column))]

    def inside(self, units: Units, groups: Mapping[Grouping, np.ndarray]) -> Inside:
        others = {key: labels for key, labels in groups.items() if key not in self.groups}
        found = {key: (x, self.holding(units, key[0], x)) for key, x in others.items()}
        return {key: each for key, each in found.items() if each[1]}

    def apart(self, sample: ArmName, labels: np.ndarray, drawn: Sequence[str]) -> np.ndarray:
        """Labels from 0 in each replicate, where a group that came with two picks is two."""
        keys = labels[self.index[sample]]
        for picks, count in (self.groups[sample, column] for column in drawn):
            keys = keys * count + picks
        order, dense = np.argsort(keys, -1), np.empty_like(keys)
        ordered = np.take_along_axis(keys, order, -1)
        np.put_along_axis(dense, order, (np.diff(ordered, prepend=ordered[:, :1]) > 0).cumsum(1), 1)
        return dense

    def keeping(self, inside: Inside) -> Iterator["Draw"]:
        """With the nested groups, in parts whose replicates have equally many of them."""
        if not inside:
            yield self
            return
        labels = {key: self.apart(key[0], *each) for key, each in inside.items()}
        counts = {key: each.max(1, initial=-1) + 1 for key, each in labels.items()}
        for rows in equal_rows(np.column_stack(list(counts.values()))):
            yield Draw(
                np.r_[self.replicates][rows],
                {sample: index[rows] for sample, index in self.index.items()},
                {key: (x[rows] if x.ndim == 2 else x, n) for key, (x, n) in self.groups.items()},
                {key: (x[rows], int(counts[key][rows[0]])) for key, x in labels.items()},
            )


def equal_rows(rows: np.ndarray) -> list[np.ndarray]:
    """The numbers of the rows that are equal."""
    _, kinds, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    return np.split(np.argsort(kinds.ravel(), kind="stable"), np.cumsum(counts)[:-1])
