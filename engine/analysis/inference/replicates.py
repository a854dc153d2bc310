"""Evaluating a question's expressions on bootstrap replicates."""

import ast
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np

from ....spec.compiled.estimates import CompiledEstimate
from ....spec.compiled.names import Reference
from ....spec.compiled.shapes import shape_of
from ....spec.expressions.evaluator import Need, Rounded
from ....spec.expressions.models.fits import Reading
from ....spec.expressions.syntax import function_of, is_condition, is_statistic, per_of, walk
from ...arrays import finite
from ...methods.base import UnclearUnit, Undefined
from ...methods.resampling.draw import Draw
from ...rounding import settled
from ..models.refit import Refits
from ..scope import Observed
from ..selection.units import ArmName
from .draws import holding
from .own_ids import IdColumn, id_columns, renamed, require_same_value


class Replicated(Observed):
    """The common part of replicates: `C.value` stays as observed, and only a bare `C` varies."""

    def __init__(self, observed: Observed) -> None:
        super().__init__(observed.units, observed.code, observed.single)
        self.observed = observed

    def in_range(self, value: Any) -> np.ndarray:
        """Keep an infinite replicate: it lies in one tail. A unit's value must still be finite."""
        return finite(value) if self.place == "unit" else value

    def with_noise(self, value: Any, noise: Any = 0.0) -> Rounded:
        value, noise = super().with_noise(value, noise)
        is_endless = np.isinf(noise)  # an infinite value would then equal any other
        return Rounded(value, np.where(is_endless, 0.0, noise) if is_endless.any() else noise)

    def _combine(self, node: ast.expr, parts: list[Rounded]) -> Rounded:
        if self.place == "unit":
            return super()._combine(node, parts)
        if function_of(node) == "undefined" and not self.is_text(parts[0].value):
            parts = [parts[0]._replace(value=finite(parts[0].value))]  # as on the data
        value, noise = super()._combine(node, parts)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and np.isinf(value).any():
            # A denominator of zero is reached from the side on which the data have it.
            side = np.sign(self.observed.at(self.place).evaluate(node.right))
            with np.errstate(invalid="ignore"):
                value = np.where(self.cleaned(parts[1]) == 0, value * side, value)
        return Rounded(value, noise)

    def require_data(self, node: ast.expr) -> None:
        """An undefined replicate is only lost."""

    def require_ground(self, key: str, condition: ast.expr, is_kept: np.ndarray) -> None:
        """The data have shown that."""

    def require_equal(self, estimate: str) -> None:
        """The data have shown that."""

    def own_value(self, node: ast.expr) -> np.ndarray:
        return self.own(node, self.own_arguments(node))

    def left_out(self, node: ast.expr) -> Rounded:
        raise Undefined("Groups are not left out of replicates.")

    def carried_into(self, node: ast.expr, value: np.ndarray) -> Any:
        """A statistic has as much rounding error on a replicate as on the data."""
        return 0.0 if per_of(node) else self.observed.statistic(node).noise

    def modelled(self, reading: Reading) -> Rounded:
        noise = self.observed.fit(reading.model).noise(reading)
        return Rounded(self._refits(reading).read(reading), noise)

    def computed(self, estimate: CompiledEstimate) -> Rounded:
        """Where a model's figures have no finite sum one by one, read them as one contrast."""
        value, noise = self.rounded_number(estimate.computed)
        if not estimate.combination or len(estimate.combination[0]) < 2:
            return Rounded(value, noise)
        weighted, constant, is_ratio = estimate.combination
        refits, value = self._refits(weighted[0][1]), value.copy()
        for replicate in np.flatnonzero(np.isnan(value)).tolist():
            total = constant + refits.read_sum(weighted, replicate)
            value[replicate] = self.calculate("exp", total) if is_ratio else total
        return Rounded(value, noise)

    def _refits(self, reading: Reading) -> Refits:
        fit, is_test = self.observed.fit(reading.model), reading.is_of_whole_term
        return self.remembered(
            ("refits", reading.model, is_test),
            lambda: Refits(fit.used, self.rows_of, self.labels_of, has_errors=is_test),
        )

    def rows_of(self, column: str, values: np.ndarray) -> np.ndarray:
        """A model's column on these replicates, given its numbers or its levels on the data."""
        return values

    def labels_of(self, column: str, labels: np.ndarray) -> np.ndarray:
        """The same for a column that groups a model's rows."""
        return self.rows_of(column, labels)


class Resampled(Replicated):
    """What is worked out unit by unit is worked out once, and only then resampled."""

    def __init__(self, observed: Observed, draw: Draw) -> None:
        super().__init__(observed)
        self.draw, self.tracks_noise = draw, True

    def with_noise(self, value: Any, noise: Any = 0.0) -> Rounded:
        return super().with_noise(value, noise) if self.tracks_noise else Rounded(value, 0.0)

    def rounded(self, node: ast.expr) -> Rounded:
        if self.place != "unit" or _has_statistic(node):
            return super().rounded(node)
        return self._resampled(node, None)

    def operand(self, node: ast.expr, need: Need | None) -> Rounded:
        if self.place != "unit" or _has_statistic(node):
            return super().operand(node, need)
        return self._resampled(node, need)

    def column(self, arm: ArmName, name: str, need: Need | None = None) -> np.ndarray:
        sample = arm if self.context.is_independent else None
        return super().column(arm, name, need).take(self.draw.index[sample])

    def _resampled(self, node: ast.expr, need: Need | None) -> Rounded:
        values, noise = self.observed.on_units(node, need)
        return Rounded(
            self._drawn(node, values), self._drawn(node, noise) if self.tracks_noise else 0.0
        )

    def statistic(self, node: ast.expr) -> Rounded:
        if self.tracks_noise:
            return super().statistic(node)
        tracking = copy(self)  # what it remembers serves other expressions too
        tracking.tracks_noise = True
        return Rounded(tracking.statistic(node).value, 0.0)

    def argument(self, node: ast.expr, need: Need | None, *, is_settled: bool) -> Any:
        observed = self.observed.argument(node, need, is_settled=is_settled)
        if not _has_statistic(node):
            return self._drawn(node, observed)
        has_ties = is_settled and not np.array_equal(observed, self.observed.vector(node))
        inner = self.at("unit")
        inner.tracks_noise = has_ties or any(map(is_condition, walk(node)))  # else it is not read
        return settled(inner.rounded(node)) if has_ties else inner.evaluate(node)

    def _drawn(self, node: ast.expr, values: Any) -> Any:
        shape = shape_of(self.context, node, "unit")
        return values.take(self.draw.index[shape.sample]) if shape and np.ndim(values) else values

    def rows_of(self, column: str, values: np.ndarray) -> np.ndarray:
        return values.take(self.draw.index[None])

    def labels_of(self, column: str, labels: np.ndarray) -> np.ndarray:
        return self.draw.apart(None, labels, holding(self.draw, self.units, None, labels))

    def own_arguments(self, node: ast.expr) -> list[Any]:
        """Give each copy of a cluster its own name, in the columns that are ids."""
        arguments = super().own_arguments(node)
        for column in self._id_columns(node):
            labels = self.draw.apart(column.sample, column.codes, column.drawn)
            arguments[column.position] = renamed(arguments[column.position], labels)
        return arguments

    def _id_columns(self, call: ast.expr) -> list[IdColumn]:
        def work() -> list[IdColumn]:
            columns = id_columns(self.observed, call, self.draw)
            require_same_value(self.observed, call, columns)
            return columns

        return self.observed.remembered(("ids", call, *self.draw.groups), work)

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


class Permuted(Replicated):
    """`places` gives each arm's units as positions among all of theirs, one arm after the other.

    With `shuffle` only that column comes from there, and otherwise every column.
    """

    def __init__(
        self, observed: Observed, places: Mapping[ArmName, np.ndarray], shuffle: str | None
    ) -> None:
        super().__init__(observed)
        self.places, self.shuffle = places, shuffle and self.units.table.find(shuffle)

    def moves(self, column: str) -> bool:
        return self.shuffle is None or self.units.table.find(column) == self.shuffle

    def column(self, arm: ArmName, name: str, need: Need | None = None) -> np.ndarray:
        if not self.moves(name) or not self.places.keys() & {arm, None}:
            return super().column(arm, name, need)
        if None in self.places:
            return super().column(arm, name, need)[self.places[None]]
        pooled = np.concatenate([self.observed.column(each, name, need) for each in self.places])
        return pooled[self.places[arm]]

    def rows_of(self, column: str, values: np.ndarray) -> np.ndarray:
        return values[self.places[None]] if self.moves(column) else values

    def argument(self, node: ast.expr, need: Need | None, *, is_settled: bool) -> Any:
        read = [r.name for r in self.context.references(node, "unit") if r.kind == "column"]
        is_moved = _has_statistic(node) or any(map(self.moves, read))
        return (super() if is_moved else self.observed).argument(node, need, is_settled=is_settled)

    def groups(self, sample: ArmName, column: str) -> tuple[np.ndarray, int]:
        labels, count = self.observed.groups(sample, column)
        if (sample is not None or self.shuffle) and None not in self.places and self.moves(column):
            raise UnclearUnit(
                f"Shuffling would mix up the groups of '{column}'. Summarise by it in a sample."
            )
        return labels[self.places[None]] if self.shuffle and self.moves(column) else labels, count


class Inherited(Replicated):
    """With `from`, the replicates are those of the estimates that make the rows."""

    def column(self, arm: ArmName, name: str, need: Need | None = None) -> np.ndarray:
        if name != "value":
            return super().column(arm, name, need)
        found = [self.units.table.replicates[row] for row in self.units.complete(arm)]
        usable = [each for each in found if each is not None]
        if not found or len(usable) < len(found):
            raise Undefined("An estimate that it reads has no bootstrap replicates.")
        return np.column_stack(usable)


@lru_cache(maxsize=4096)
def _has_statistic(node: ast.expr) -> bool:
    return any(map(is_statistic, walk(node)))
