"""Evaluating a question's expressions on one stratum: on its data, or on bootstrap replicates."""

import ast
from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ...spec.expressions.deciding import Unavailable
from ...spec.expressions.evaluator import plain
from ...spec.expressions.names import Place, Reference
from ...spec.expressions.shapes import Vector, shape_of
from ...spec.expressions.syntax import (
    BadExpression,
    Name,
    function_of,
    is_statistic,
    operands,
    parse,
    per_of,
    walk,
)
from ...spec.methods.statistics import STATISTICS
from ..arrays import Arrays, finite, numbers, undefined
from ..methods.base import Undefined, implementation
from ..methods.bootstrap import Draw
from ..methods.summaries import per_group
from .own_statistics import OwnCode
from .selection.units import ArmName, Units

_spelling = lru_cache(maxsize=4096)(ast.dump)


class Observed(Arrays):
    """`single` gives each name that is not a column and not one of the stratum's own estimates."""

    def __init__(self, units: Units, code: OwnCode, single: Callable[[Reference], Any]) -> None:
        self.units, self.context, self.code, self.single = units, units.context, code, single
        self.place: Place = "stratum"
        self.known: dict[Any, Any] = {}

    def at(self, place: Place) -> Self:
        moved = copy(self)
        moved.place = place
        return moved

    def remembered(self, key: Any, work: Callable[[], Any]) -> Any:
        if key not in self.known:
            self.known[key] = work()
        return self.known[key]

    def lookup(self, name: Name) -> Any:
        return self.referent(self.context.resolve(name, self.place))

    def referent(self, reference: Reference) -> Any:
        if reference.kind == "column":
            values = self.column(reference.owner, reference.name)
            return values if self.place == "unit" else _only(values, reference.owner)
        if reference.kind == "estimate" and not reference.owner and not reference.key:
            return self.estimate(reference.name)
        return plain(self.single(reference))

    def column(self, arm: ArmName, name: str) -> np.ndarray:
        return self.units.column(arm, name)

    def estimate(self, name: str) -> np.ndarray:
        node = parse(self.context.expressions[name])
        return self.remembered(("estimate", name), lambda: self.at("stratum").number(node))

    def number(self, node: ast.expr) -> np.ndarray:
        """An undefined result that comes of a hole in the data is missing, not merely undefined."""
        value = numbers(self.evaluate(node))
        for reference in self.context.reached(node, self.place) if undefined(value).any() else ():
            kind, name, arm, _ = reference
            if kind == "column" and (hole := self.units.hole(arm, name)):
                raise Unavailable(hole)
        return value

    def vector(self, node: ast.expr) -> np.ndarray:
        """The value of an expression on units."""
        return self.remembered(("vector", _spelling(node)), lambda: self.at("unit").evaluate(node))

    def statistic(self, node: ast.expr) -> np.ndarray:
        return self.remembered(_spelling(node), lambda: finite(self._statistic(node)))

    def _statistic(self, node: ast.expr) -> np.ndarray:
        name, inner = str(function_of(node)), self.at("unit")
        arguments = [inner.evaluate(child) for child in operands(node)]
        shapes = [shape_of(self.context, child, "unit") for child in operands(node)]
        if target := self.context.question.functions.get(name):
            return self.code.apply(target, arguments, [shape is not None for shape in shapes])
        entry = STATISTICS[name]
        function = implementation(entry)
        first, *rest = map(numbers, arguments) if entry.numeric else arguments
        shape = shapes[0] or Vector(None)
        if entry.ties:
            rest.append(np.arange(first.shape[-1]) if shape.per else self.tie_order(shape.sample))
        with np.errstate(all="ignore"):
            if per := per_of(node):
                labels, count = self.groups(shape.sample, per)
                return per_group(lambda x: function(x, *rest), first, labels, count)
            return function(first, *rest)

    def groups(self, sample: ArmName, column: str) -> tuple[np.ndarray, int]:
        return self.remembered(("per", sample, column), lambda: self.units.groups(sample, column))

    def tie_order(self, sample: ArmName) -> np.ndarray:
        return self.remembered(("ties", sample), lambda: self.units.tie_order(sample))


class Replicated(Observed):
    """The common part of replicates: `C.value` stays as observed, and only a bare `C` varies."""

    def __init__(self, observed: Observed) -> None:
        super().__init__(observed.units, observed.code, observed.single)
        self.observed = observed

    def number(self, node: ast.expr) -> np.ndarray:
        return numbers(self.evaluate(node))


class Resampled(Replicated):
    def __init__(self, observed: Observed, draw: Draw) -> None:
        super().__init__(observed)
        self.draw = draw

    def evaluate(self, node: ast.expr) -> Any:
        """What is worked out unit by unit is worked out once, and only then resampled."""
        if self.place != "unit" or _has_statistic(node):
            return super().evaluate(node)
        values, shape = self.observed.vector(node), shape_of(self.context, node, "unit")
        return values.take(self.draw.index[shape.sample]) if shape else values

    def referent(self, reference: Reference) -> Any:
        value = super().referent(reference)
        if reference == Reference("stratum", "n"):  # clusters differ in size
            return value + sum(i.shape[1] - self.units.size(s) for s, i in self.draw.index.items())
        return value

    def groups(self, sample: ArmName, column: str) -> tuple[np.ndarray, int]:
        if (sample, column) in self.draw.groups:
            return self.draw.groups[sample, column]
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


def _only(values: np.ndarray, arm: ArmName) -> np.ndarray:
    if values.shape[-1] > 1:
        raise BadExpression(
            f"The arm '{arm}' has {values.shape[-1]} rows in one stratum, so it is not one number. "
            "Add the columns that tell them apart to `by`, or put a statistic around it."
        )
    if not values.shape[-1]:
        raise Unavailable(f"The arm '{arm}' has no row in this stratum.")
    return values
