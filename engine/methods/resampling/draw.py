"""The units that a batch of bootstrap replicates holds, and their groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

SampleName = str | None  # an independent arm, or None for units that all arms share
Grouping = tuple[SampleName, str]  # a sample and a column
Groupings = Mapping[Grouping, tuple[np.ndarray, int]]  # labels from 0, and how many there are
Inside = Mapping[Grouping, tuple[np.ndarray, list[str]]]  # labels, and the columns that hold them


@dataclass(frozen=True)
class Draw:
    replicates: slice | np.ndarray  # which replicates these are
    index: Mapping[
        SampleName, np.ndarray
    ]  # for each sample, replicates x the positions of its units
    groups: Groupings = field(default_factory=dict)  # of drawn columns: each pick is its own group
    nested: Groupings = field(default_factory=dict)  # of columns whose groups lie inside those

    def apart(self, sample: SampleName, labels: np.ndarray, drawn: Sequence[str]) -> np.ndarray:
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
