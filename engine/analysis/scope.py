"""Evaluating a question's expressions on the data of one stratum."""

import ast
from collections.abc import Callable
from copy import copy
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from ...spec.compiled.deciding import Unavailable, Unhandled
from ...spec.compiled.estimates import CompiledEstimate, estimate_of
from ...spec.compiled.names import Place, Reference, constants_of
from ...spec.compiled.shapes import Vector, shape_of, way_of
from ...spec.expressions.evaluator import Need, Rounded, converted_value
from ...spec.expressions.models.fits import Reading, reading_of
from ...spec.expressions.syntax import (
    BadExpression,
    Name,
    function_of,
    left_out_of,
    name_of,
    operands,
    per_of,
    where_of,
)
from ...spec.methods.statistics import STATISTICS
from ...spec.reasons import Reason
from ..arrays import Arrays, finite, is_text, numbers, undefined
from ..lockstep import as_operand
from ..methods.base import implementation
from ..methods.summaries import per_group, per_group_where
from ..rounding import settled, settled_together
from .arguments import of_some, on_complete, typed
from .models.fit import StratumFit
from .own_calls import call_of
from .own_statistics import OwnCode
from .selection import voids
from .selection.equal import objection
from .selection.frame import ABSENT
from .selection.units import ArmName, Units

_spelling = lru_cache(maxsize=4096)(ast.dump)


class Observed(Arrays):
    """`single` gives each name that is not a column and not one of the stratum's own estimates."""

    def __init__(self, units: Units, code: OwnCode, single: Callable[[Reference], Any]) -> None:
        self.units, self.context, self.code, self.single = units, units.context, code, single
        self.place: Place = "stratum"
        self.known: dict[Any, Any] = {}
        self.void_grounds: list[tuple[str, str]] = []  # keys with their objections, for `lock`
        self.constants = constants_of(self.context.plan)

    def at(self, place: Place) -> Self:
        moved = copy(self)
        moved.place = place
        return moved

    def to_digits(self, digits: int) -> Self:
        other = copy(self)
        other.digits, other.known = digits, self.known if digits == self.digits else {}
        return other

    def remembered(self, key: Any, work: Callable[[], Any]) -> Any:
        if key not in self.known:
            self.known[key] = work()
        return self.known[key]

    def lookup(self, name: Name) -> Any:
        return self.referent(self.context.resolve(name, self.place))

    def convert(self, name: Name, need: Need) -> Any:
        reference = self.context.resolve(name, self.place)
        if reference.kind == "by":
            return converted_value(self.single(reference), need)
        if reference.kind == "column" and self.units.table.converts(reference.name, need):
            return self.column(reference.owner, reference.name, need)
        return None

    def named(self, name: Name) -> Rounded:
        kind, estimate, owner, key = self.context.resolve(name, self.place)
        if kind == "estimate" and not owner and not key:
            return self.with_noise(self.lookup(name), self.rounded_estimate(estimate).noise)
        return super().named(name)

    def referent(self, reference: Reference) -> Any:
        if reference.kind == "column":
            values = self.column(reference.owner, reference.name)
            return values if self.place == "unit" else _only(values, reference.owner)
        if reference.kind == "estimate" and not reference.owner and not reference.key:
            return self.estimate(reference.name)
        return as_operand(self.single(reference))

    def column(self, arm: ArmName, name: str, need: Need | None = None) -> np.ndarray:
        return self.units.column(arm, name, need)

    def estimate(self, name: str) -> np.ndarray:
        return self.rounded_estimate(name).value

    def rounded_estimate(self, name: str) -> Rounded:
        def work() -> Rounded:
            self.require_equal(name)
            return self.at("stratum").computed(estimate_of(self.context, name))

        return self.remembered(("estimate", name), work)

    def computed(self, estimate: CompiledEstimate) -> Rounded:
        """Work an estimate out. Two infinite marginal means can have a finite difference."""
        if not estimate.combination:
            return self.rounded_number(estimate.computed)
        weighted, constant, is_ratio = estimate.combination
        fit = self.fit(weighted[0][1].model)
        if fit.used.fitted.limit is None:
            return self.rounded_number(estimate.computed)
        total = self._calculated("add", fit.read_sum(weighted), Rounded(constant, 0.0))
        total = total._replace(value=self.cleaned(total))
        return self._calculated("exp", total) if is_ratio else total

    def require_equal(self, estimate: str) -> None:
        arms = estimate_of(self.context, estimate).arms if self.context.question.equal else []
        if why := objection(self.units, arms):
            raise Unavailable(why)

    def number(self, node: ast.expr) -> np.ndarray:
        return self.rounded_number(node).value

    def rounded_number(self, node: ast.expr) -> Rounded:
        value, noise = self.rounded(node)
        value = self.cleaned(Rounded(numbers(value), noise))
        if undefined(value).any():
            self.require_data(node)
        return Rounded(value, noise)

    def require_data(self, node: ast.expr) -> None:
        """An undefined result that comes of a hole in the data is missing, not merely undefined."""
        for kind, name, arm, _ in self.context.reached(node, self.place):
            if kind == "column" and (hole := self.units.hole(arm, name)):
                raise Unhandled(hole)

    def vector(self, node: ast.expr, need: Need | None = None) -> np.ndarray:
        """Evaluate an expression on units."""
        return self.on_units(node, need).value

    def on_units(self, node: ast.expr, need: Need | None = None) -> Rounded:
        key = ("vector", _spelling(node), need if name_of(node) else None)
        return self.remembered(key, lambda: self.at("unit").operand(node, need))

    def argument(self, node: ast.expr, need: Need | None, *, is_settled: bool) -> Any:
        if not is_settled:
            return self.vector(node, need)
        key = ("settled", _spelling(node), need if name_of(node) else None)
        return self.remembered(key, lambda: settled(self.on_units(node, need)))

    def statistic(self, node: ast.expr) -> Rounded:
        def work() -> Rounded:
            if reading := reading_of(node, self.context.question.models):
                result = self.with_noise(*self.modelled(reading))
            else:
                value = self._statistic(node)
                value = finite(value) if per_of(node) else self.at("stratum").in_range(value)
                result = self.with_noise(value, self.carried_into(node, value))
            return result._replace(value=self.cleaned(result))

        return self.remembered(
            _spelling(node), partial(self.left_out, node) if left_out_of(node) else work
        )

    def left_out(self, node: ast.expr) -> Rounded:
        """An extreme of an estimate, worked out afresh without each group in turn."""
        self.units.table.require_one_run()
        [estimate], found = operands(node), []
        self.at("stratum").rounded_number(estimate)  # a hole in the data is one here too
        for units in self.units.each_without(str(left_out_of(node))):
            value, noise = _Reduced(units, self.code, self.single).rounded_number(estimate)
            found.append((value.item(), np.max(noise)))
        values, noises = np.array(found).reshape(-1, 2).T
        extreme = implementation(STATISTICS[str(function_of(node))])(values)
        return Rounded(finite(extreme), noises.max(initial=0))

    def fit(self, model: str) -> StratumFit:
        return self.remembered(("fit", model), lambda: StratumFit(self.units, model))

    def modelled(self, reading: Reading) -> Rounded:
        return self.fit(reading.model).read(reading)

    def _statistic(self, node: ast.expr) -> np.ndarray:
        self._require_rows(node)
        if function_of(node) in self.context.question.functions:
            return self.own_value(node)
        return self._applied(node, *self.arguments(node))

    def arguments(self, call: ast.expr) -> list[Any]:
        """As the function of one of our statistics takes them."""
        entry, way = STATISTICS[str(function_of(call))], way_of(self.context, call)
        is_settled = entry.numeric and not entry.monotone
        given = list(zip(operands(call), self._needs(call), strict=True))
        found = [self.argument(node, need, is_settled=is_settled) for node, need in given]
        columns = given[: len(way.rstrip("k"))]
        if (entry.across or "s" in way) and not any(map(is_text, found)):
            found[: len(columns)] = settled_together([self.on_units(*each) for each in columns])
        return typed(call, way, found) if entry.numeric else found

    def _needs(self, call: ast.expr) -> list[Need | None]:
        """Say in which form one of our statistics takes each of its arguments."""
        entry, way = STATISTICS[str(function_of(call))], way_of(self.context, call)
        if not entry.numeric:
            return [None] * len(way)
        labels: Need | None = None
        if entry.across and "g" in way and any(is_text(self.vector(x)) for x in operands(call)):
            labels = frozenset()  # `Yes` and `No` are set against `Yes`, `No` and `Unsure`
        needs: dict[str, Need | None] = {"g": labels, "b": "truth"}
        return [needs.get(letter, "number") for letter in way]

    def _require_rows(self, node: ast.expr) -> None:
        """Absent is not zero, for a sum or a count either."""
        for child in operands(node) if self.units.empty else ():
            if (
                shape := shape_of(self.context, child, "unit")
            ) and shape.sample in self.units.empty:
                subject = (
                    f"The arm '{shape.sample}' has no row" if shape.sample else "No row is left"
                )
                raise Unavailable(f"{subject} in this stratum.")

    def carried_into(self, node: ast.expr, value: np.ndarray) -> Any:
        """The noise that a statistic has from its first argument."""
        entry = STATISTICS.get(str(function_of(node)))
        if not entry or not entry.monotone:
            return 0.0
        first, *rest = (self.on_units(child, "number") for child in operands(node))
        if not np.any(first.noise):
            return 0.0
        moved = self._applied(node, first.value + first.noise, *(each.value for each in rest))
        return np.fmax(abs(finite(moved) - value), 0)

    def _applied(self, node: ast.expr, *arguments: Any) -> np.ndarray:
        entry = STATISTICS[str(function_of(node))]
        function = implementation(entry)
        first, *rest = arguments
        shape = shape_of(self.context, operands(node)[0], "unit") or Vector(None)
        if entry.ties:
            rest.append(np.arange(first.shape[-1]) if shape.per else self.tie_order(shape.sample))
        with np.errstate(all="ignore"):
            if where_of(node) is not None:
                return self._of_chosen(node, shape.sample, first, rest)
            if per := per_of(node):
                labels, count = self.groups(shape.sample, per)
                return per_group(lambda x: function(x, *rest), first, labels, count)
            if entry.paired and not entry.ties:
                return on_complete(function, way_of(self.context, node), arguments)
            result = function(first, *rest)
        # With no unit eligible there are none to count, and nothing else can be said of them.
        return result * np.nan if entry.numeric and not self.units.size(shape.sample) else result

    def _of_chosen(self, node: ast.expr, sample: ArmName, values: Any, rest: list) -> np.ndarray:
        """Work out a summary of the values that meet its `where=`."""
        entry, per = STATISTICS[str(function_of(node))], per_of(node)
        function = implementation(entry)
        labels, count = self.groups(sample, per) if per else (np.zeros(1, np.intp), 1)

        def reduce(chosen: np.ndarray) -> np.ndarray:
            return of_some(entry, chosen, function(chosen, *rest))

        return per_group_where(reduce, values, labels, count, self.chosen(node))

    def chosen(self, summary: ast.expr) -> np.ndarray:
        """Mark the values that meet a summary's `where=`."""
        condition = where_of(summary)
        assert condition is not None
        is_chosen = abs(numbers(self.argument(condition, "truth", is_settled=False))) > 0
        self.require_ground("estimates", condition, is_chosen)
        return is_chosen

    def require_ground(self, key: str, condition: ast.expr, is_kept: np.ndarray) -> None:
        """Give no number if a condition would leave units out for a blank summary."""
        on_units = self.at("unit")
        void = voids.traced(on_units, condition, on_units._void_source)
        why = voids.objection(void, ~is_kept)
        if why:
            self.void_grounds.append((key, why))
            raise Unhandled(Reason("blank_summary", "{objection}", objection=why))

    def _void_source(self, node: ast.expr) -> voids.Void | None:
        table, found = self.units.table, []
        read = [each for each in self.context.references(node, "unit") if each.kind == "column"]
        for column in read:
            void, rows = table.void(column.name), self.units.rows[column.owner]
            if void is not None:
                found.append(voids.void_at(void.rows[rows] & (rows != ABSENT), void.cause))
        inherited = voids.joined(found)
        if name_of(node):
            return inherited
        blank = undefined(self.evaluate(node))
        if not blank.any():
            return None
        holes = (each.name for each in read if self.units.hole(each.owner, each.name))
        cause = inherited.cause if inherited else voids.cause_of(node, next(holes, None))
        return voids.void_at(blank, cause)

    def own_arguments(self, node: ast.expr) -> list[Any]:
        return [self.argument(child, None, is_settled=True) for child in operands(node)]

    def own(self, node: ast.expr, arguments: list[Any]) -> np.ndarray:
        return self.code.apply(call_of(self.context, node, self.units.table), arguments)

    def own_value(self, node: ast.expr) -> np.ndarray:
        return np.array([self.own_figures(node)["value"]])

    def own_figures(self, node: ast.expr, **options: Any) -> dict[str, float]:
        """One call serves the value, the interval and the test."""
        self.units.table.require_one_run()
        call = call_of(self.context, node, self.units.table)._replace(options=options)
        key = ("own", _spelling(node), *options.items())
        return self.remembered(key, lambda: self.code.figures(call, self.own_arguments(node)))

    def groups(self, sample: ArmName, column: str) -> tuple[np.ndarray, int]:
        return self.remembered(("per", sample, column), lambda: self.units.groups(sample, column))

    def tie_order(self, sample: ArmName) -> np.ndarray:
        return self.remembered(("ties", sample), lambda: self.units.tie_order(sample))


class _Reduced(Observed):
    def referent(self, reference: Reference) -> Any:
        if reference == Reference("stratum", "n"):
            return float(sum(map(self.units.size, self.units.samples)))
        return super().referent(reference)


def _only(values: np.ndarray, arm: ArmName) -> np.ndarray:
    if values.shape[-1] > 1:
        raise BadExpression(
            f"The arm '{arm}' has {values.shape[-1]} rows in one stratum, so it is not one number. "
            "Add the columns that tell them apart to `by`, or put a statistic around it."
        )
    if not values.shape[-1]:
        raise Unavailable(f"The arm '{arm}' has no row in this stratum.")
    return values
