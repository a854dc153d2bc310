"""Stages: the experiments behind an experiment, and the cells that go with a later cell."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .cells import Cell
from .experiment import Factors, Need
from .plan import Plan


def needs_of(plan: Plan, experiments: Iterable[str]) -> Iterator[Need]:
    for name in experiments:
        yield from plan.experiments[name].earlier().values() if name in plan.experiments else ()


def sources_of(plan: Plan, need: Need) -> list[str]:
    """The experiments among whose cells the needed one is."""
    if need.experiment:
        return [need.experiment]
    return plan.questions[need.question].experiments if need.question in plan.questions else []


def with_sources(plan: Plan, experiments: Iterable[str]) -> list[str]:
    """These, and then all that hand something on to them."""
    names = list(dict.fromkeys(experiments))
    for name in names:
        found = (each for need in needs_of(plan, [name]) for each in sources_of(plan, need))
        names.extend(new for new in found if new not in names)
    return names


def data_behind(plan: Plan, cell: Cell) -> set[str]:
    """The entries that the cell reads, or that may reach it inside an artifact."""
    own, *earlier = (plan.experiments[name] for name in with_sources(plan, [cell.experiment]))
    return {*own.data_of(cell.factors), *(name for each in earlier for name in each.data_names())}


def as_text(value: Any) -> str:
    """A stratum spells 1 as 1.0, or as text, where other cells have fractions or words."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value)


def in_words(values: Factors | dict) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in values.items())


def agrees(one: Factors | dict, other: Factors | dict) -> bool:
    return all(as_text(one[name]) == as_text(other[name]) for name in one.keys() & other.keys())


class CellIndex:
    """Finds the cells that agree with some factors on all that they share."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.by_shape: dict[frozenset[str], list[Cell]] = defaultdict(list)
        for cell in cells:
            self.by_shape[frozenset(cell.factors)].append(cell)
        self.groups: dict[tuple, dict[tuple, list[Cell]]] = {}

    def matching(self, factors: Factors | dict) -> list[Cell]:
        return [cell for shape in self.by_shape for cell in self.of_shape(shape, factors)]

    def of_shape(self, shape: frozenset[str], factors: Factors | dict) -> list[Cell]:
        shared = tuple(sorted(shape & factors.keys()))
        if (shape, shared) not in self.groups:
            groups = self.groups[shape, shared] = defaultdict(list)
            for cell in self.by_shape[shape]:
                groups[tuple(as_text(cell.factors[name]) for name in shared)].append(cell)
        return self.groups[shape, shared].get(tuple(as_text(factors[n]) for n in shared), [])
