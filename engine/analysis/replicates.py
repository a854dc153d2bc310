"""Evaluating a question's expressions on bootstrap replicates."""

import ast
import math
from functools import lru_cache
from typing import Any

import numpy as np

from ...spec.expressions.evaluator import Rounded
from ...spec.expressions.names import Reference
from ...spec.expressions.shapes import shape_of
from ...spec.expressions.syntax import is_statistic, name_of, operands, per_of, walk
from ..arrays import is_text
from ..methods.base import Undefined
from ..methods.bootstrap import Draw
from .scope import Observed
from .selection.units import ArmName


class Replicated(Observed):
    """The common part of replicates: `C.value` stays as observed, and only a bare `C` varies."""

    def __init__(self, observed: Observed) -> None:
        super().__init__(observed.units, observed.code, observed.single)
        self.observed = observed

    def require_data(self, node: ast.expr) -> None:
        """An undefined replicate is only lost."""

    def carried_into(self, node: ast.expr, value: np.ndarray) -> Any:
        """A statistic has as much rounding error on a replicate as on the data."""
        return 0.0 if per_of(node) else self.observed.statistic(node).noise


class Resampled(Replicated):
    """What is worked out unit by unit is worked out once, and only then resampled."""

    def __init__(self, observed: Observed, draw: Draw) -> None:
        super().__init__(observed)
        self.draw = draw

    def rounded(self, node: ast.expr) -> Rounded:
        if self.place != "unit" or _has_statistic(node):
            return super().rounded(node)
        return Rounded(*(self._drawn(node, each) for each in self.observed.on_units(node)))

    def argument(self, node: ast.expr, *, is_settled: bool) -> Any:
        observed = self.observed.argument(node, is_settled=is_settled)
        if _has_statistic(node):
            has_ties = is_settled and not np.array_equal(observed, self.observed.vector(node))
            return super().argument(node, is_settled=has_ties)
        return self._drawn(node, observed)

    def _drawn(self, node: ast.expr, values: Any) -> Any:
        shape = shape_of(self.context, node, "unit")
        return values.take(self.draw.index[shape.sample]) if shape and np.ndim(values) else values

    def own_arguments(self, node: ast.expr) -> list[Any]:
        """A cluster that was drawn twice gets two names, and so does each group inside it."""
        arguments = super().own_arguments(node)
        for position, child in enumerate(operands(node)):
            shape = shape_of(self.context, child, "unit")
            if shape and name_of(child) and self.draw.groups:
                labels = self._apart(node, position, shape.sample)
                if labels is not None:
                    arguments[position] = _renamed(arguments[position], labels)
        return arguments

    def _apart(self, node: ast.expr, position: int, sample: ArmName) -> np.ndarray | None:
        def inside() -> tuple[np.ndarray, list[str]] | None:
            values = self.observed.vector(operands(node)[position])
            if not is_text(values) and (values % 1).any():
                return None
            codes = _codes(values)
            drawn = self.draw.holding(self.units, sample, codes)
            is_label = drawn and _is_label(self.observed, node, position, codes, drawn)
            return (codes, drawn) if is_label else None

        found = self.observed.remembered(("label", node, position, *self.draw.groups), inside)
        return self.draw.apart(sample, *found) if found else None

    def referent(self, reference: Reference) -> Any:
        value = super().referent(reference)
        if reference == Reference("stratum", "n"):  # clusters differ in size
            return value + sum(i.shape[1] - self.units.size(s) for s, i in self.draw.index.items())
        return value

    def groups(self, sample: ArmName, column: str) -> tuple[np.ndarray, int]:
        if (sample, column) in self.draw.groups:
            return self.draw.groups[sample, column]
        if (sample, column) in self.draw.nested:
            return self.draw.nested[sample, column]
        labels, count = self.observed.groups(sample, column)
        return labels[self.draw.index[sample]], count

    def tie_order(self, sample: ArmName) -> np.ndarray:
        return self.observed.tie_order(sample)[self.draw.index[sample]]


class Inherited(Replicated):
    """With `from`, the replicates are those of the estimates that make the rows."""

    def column(self, arm: ArmName, name: str) -> np.ndarray:
        if name != "value":
            return super().column(arm, name)
        found = [self.units.table.replicates[row] for row in self.units.complete(arm)]
        usable = [each for each in found if each is not None]
        if not found or len(usable) < len(found):
            raise Undefined("An estimate that it reads has no bootstrap replicates.")
        return np.column_stack(usable)


@lru_cache(maxsize=4096)
def _has_statistic(node: ast.expr) -> bool:
    return any(map(is_statistic, walk(node)))


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values.astype(str) if is_text(values) else values, return_inverse=True)[1]


def _renamed(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if not is_text(values):
        return labels.astype(float)
    return values + np.array([f"#{label}" for label in range(labels.max() + 1)], object)[labels]


def _is_label(
    observed: Observed, node: ast.expr, position: int, codes: np.ndarray, drawn: list[str]
) -> bool:
    """Whether other names for a column's values leave the function's result as it is.

    A year or an age can tell clusters apart as an id does, and must keep its values.
    """
    arguments, count = observed.own_arguments(node), codes.max() + 1
    values, seen = arguments[position], observed.statistic(node).value.item()

    def result(labels: np.ndarray) -> float:
        renamed = [*arguments[:position], _renamed(values, labels), *arguments[position + 1 :]]
        return observed.own(node, [x[None] if np.ndim(x) else x for x in renamed]).item()

    shuffled = np.random.default_rng(0).permutation(count)[codes]
    if not math.isclose(result(shuffled), seen, rel_tol=1e-6):
        return False
    if is_text(values) or math.isclose(
        spread := result((shuffled + count) ** 2), seen, rel_tol=1e-6
    ):
        return True
    # A function that indexes by the cluster fails on numbers with gaps.
    column = observed.context.resolve(name_of(operands(node)[position]) or (), "unit").name
    return math.isnan(spread) and observed.units.table.find(column) in map(
        observed.units.table.find, drawn
    )
