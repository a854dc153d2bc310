"""The design matrix of a formula, with R's columns. Replicates may lie along a first axis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from math import prod

import numpy as np

from ....spec.expressions.models.formula import Parts, Term

Coder = Callable[[str, np.ndarray], np.ndarray]  # a column and its contrasts -> ... x rows x k
NUMERIC = np.ones((1, 1))


@dataclass(frozen=True)
class Coding:
    terms: Sequence[Term]
    levels: Mapping[str, Sequence[str]]  # of the categorical columns, the reference first
    is_centred: bool = False  # contrasts sum to zero, so lower terms are averages over levels

    @cached_property
    def first_levels(self) -> list[dict[str, int]]:
        """For each term's categories: 1 where a lower term stands for the reference, else 0."""
        found = [
            {name: int(self._has_margin(at, name)) for name in term if name in self.levels}
            for at, term in enumerate(self.terms)
        ]
        if () not in self.terms and (first := next(filter(None, found), None)):
            first[next(iter(first))] = 0
        return found

    def _has_margin(self, at: int, name: str) -> bool:
        margin = set(self.terms[at]) - {name}
        return not margin or any(margin <= set(term) for term in self.terms[:at])

    @cached_property
    def width(self) -> int:
        sizes = ([len(self.levels[n]) - k for n, k in each.items()] for each in self.first_levels)
        return sum(map(prod, sizes))

    @cached_property
    def parts(self) -> list[Parts]:
        """What each column of the matrix stands for. As in R, a term's first name runs fastest."""
        found = []
        for term, first in zip(self.terms, self.first_levels, strict=True):
            choices = [self.levels[n][first[n] :] if n in first else [None] for n in term[::-1]]
            found += [tuple(zip(term, each[::-1], strict=True)) for each in product(*choices)]
        return found

    def term_at(self, position: int) -> Term:
        return tuple(name for name, _ in self.parts[position])

    def matrix(self, values: Mapping[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        """`values` holds numbers, or the positions of levels."""
        return self.built(lambda name, contrasts: self.coded(name, contrasts, values[name]), shape)

    def coded(self, name: str, contrasts: np.ndarray, values: np.ndarray) -> np.ndarray:
        return contrasts.take(values, 0) if name in self.levels else values[..., None]

    def built(self, coder: Coder, shape: tuple[int, ...]) -> np.ndarray:
        blocks = [np.empty((*shape, 0))]
        for term, first in zip(self.terms, self.first_levels, strict=True):
            factors = [coder(name, self._contrasts(name, first.get(name))) for name in term]
            block = reduce(_crossed, factors or [np.ones(1)])
            blocks.append(np.broadcast_to(block, (*shape, block.shape[-1])))
        return np.concatenate(blocks, -1)

    def _contrasts(self, name: str, first: int | None) -> np.ndarray:
        if first is None:
            return NUMERIC
        dummies = np.eye(len(self.levels[name]))[:, first:]
        return dummies - dummies.mean(0) if self.is_centred and first else dummies


def _crossed(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    both = right[..., :, None] * left[..., None, :]
    return both.reshape(*both.shape[:-2], -1)
