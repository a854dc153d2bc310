"""One stratum, from its rows to its verdicts."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...spec.compiled.deciding import Decided, Unavailable, decide
from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Context, Reference
from ...spec.compiled.shapes import Vector, shape_of
from ...spec.expressions.evaluator import Convertible
from ...spec.expressions.syntax import Name
from ...spec.reasons import prefixed, stated
from ...spec.results.analysis import FEWEST, NOT_COMPUTED, NOT_TESTED, Record
from ..arrays import numbers
from ..lockstep import Diverged, common, decide_each, per_run
from .covered import COVERS, behind_estimate
from .estimating import NUMBERS, Estimation, estimate_values, samples_of
from .own_statistics import OwnCode
from .scope import Observed
from .selection.frame import RowTable, records
from .selection.listing import MAX_LISTED, excluded
from .selection.strata import Selection
from .selection.units import ArmName, units_of
from .validity.flaws import flaws_of
from .validity.sight import Sight

# Gives what a name of another question stands for, in the stratum with these `by` values.
Elsewhere = Callable[[Reference, Record], Any]


class StratumAnalysis:
    def __init__(
        self, context: Context, table: RowTable, rows: Selection, code: OwnCode, other: Elsewhere
    ) -> None:
        self.context, self.question, self.selection = context, context.question, rows
        self.other, self.excluded = other, list(rows.excluded)
        self.scope = Observed(units_of(context, table, rows), code, self.single)
        self.estimations = {name: Estimation() for name in self.question.estimates}
        self.decided = Decided()
        self.shut: Decided | None = None  # the gate's verdict, unless it is open

    @property
    def n(self) -> int:
        return sum(map(self.scope.units.size, self.scope.units.samples))

    def single(self, reference: Reference) -> Any:
        """The value of a name that is not a column. Raises Unavailable if data are missing."""
        kind, name, owner, key = reference
        if owner is not None:
            return self.other(reference, self.selection.by)
        if kind == "constant":
            return self.context.plan.constants[name]
        if kind == "alpha":
            return self.context.alpha
        if key == COVERS:
            return FEWEST if self.shut else behind_estimate(self.scope, name)
        if kind == "by":
            return self._by_value(name)
        if key == "verdict" or (kind, name) == ("stratum", "verdict"):
            return verdict_of(self.estimations[name].decided if key else self.decided)
        if kind == "stratum":
            for arm in self.scope.units.gaps:
                self.scope.units.complete(arm)
            return self.n
        if self.shut:
            raise self.shut.unavailable()
        return (
            per_run(self.scope.estimate(name))
            if key in (None, "value")
            else self.estimations[name].number(key)
        )

    def _by_value(self, name: str) -> Any:
        table, row = self.scope.units.table, self.selection.first
        shown = self.selection.by[name]
        if row is None or table.find(name) not in table.schema:
            return shown
        return Convertible(shown, lambda need: table.series(name, need).item(row))

    def value_of(self, name: Name, estimate: str | None = None) -> Any:
        """A name in a rule or a flag, which may be about one estimate."""
        reference = self.context.resolve(name, "estimate" if estimate else "stratum")
        if reference.kind == "column":
            return per_run(self.scope.referent(reference))
        if reference.kind != "own" or estimate is None:
            return self.single(reference)
        if reference.name == "n":
            return sum(map(self.scope.units.size, samples_of(self.scope, estimate)))
        return self.estimations[estimate].number(reference.name)

    def apply_eligible(self) -> None:
        node, units = self.context.eligible, self.scope.units
        if node is None:
            return
        try:
            truth = numbers(self.scope.vector(node, "truth"))
            self.scope.require_ground("eligible", node, abs(truth) > 0)
        except Unavailable as error:  # with no telling who is eligible, no arm can be read
            units = replace(units, gaps=dict.fromkeys(units.rows, error.reason))
        else:
            if truth.ndim > 1:
                raise Diverged
            is_eligible = np.broadcast_to(abs(truth) > 0, units.size(None))
            left = np.flatnonzero(~is_eligible)
            listed = excluded(str(self.question.eligible), *self.listed(node, left), len(left))
            self.excluded += [each.model_copy(update={"of": "unit"}) for each in listed]
            units = units.only(is_eligible)
        grounds = self.scope.void_grounds
        self.scope = Observed(units, self.scope.code, self.single)
        self.scope.void_grounds = grounds

    def listed(self, node: ast.expr, positions: np.ndarray) -> tuple[list[Record], list[Record]]:
        """The first of these units, and the values that a condition read of them."""
        units, first = self.scope.units, positions[:MAX_LISTED]
        values = {
            f"{arm}.{name}" if arm else name: units.table.cells(name, units.rows[arm][first])
            for kind, name, arm, _ in self.context.references(node, "unit")
            if kind == "column" and (not self.context.is_independent or arm == self.sample_of(node))
        }
        return units.identities(self.sample_of(node), first), records(values, len(first))

    def sample_of(self, node: ast.expr) -> ArmName:
        return (shape_of(self.context, node, "unit") or Vector(None)).sample

    def estimate(self, *, gated: bool = True) -> None:
        self.shut = self.gate() if gated else None
        if self.shut is None:
            estimate_values(self.scope, self.estimations)
            return
        for estimation in self.estimations.values():
            estimation.give_up(NUMBERS, self.shut.unavailable())

    def gate(self) -> Decided | None:
        gate, condition = self.question.gate, self.context.gate
        try:
            truth = 1 if condition is None else per_run(self.scope.number(condition))
        except Unavailable as error:
            reason = prefixed(f"The gate '{gate}' cannot be evaluated.", error.reason)
            return Decided(NOT_COMPUTED, reason)
        if common(np.isnan(truth)):
            reason = stated("undefined_condition", f"The gate '{gate}' is undefined.")
            return Decided(NOT_COMPUTED, reason)
        if common(truth != 0):
            return None
        return Decided(NOT_TESTED, stated("gate_shut", f"The gate '{gate}' does not hold."))

    def judge(self) -> None:
        for name, estimation in self.estimations.items():
            if (rule := self.question.rule_of(name)) and "value" in estimation.missing:
                estimation.decided = self.shut or Decided(NOT_COMPUTED, estimation.missing["value"])
            elif rule:
                estimation.decided = self._decide(rule, name)
        if self.question.decide:
            self.decided = self.shut or self._decide(self.question.decide)

    def find_flaws(self) -> None:
        """Judge the intervals and tests that gave a number. No verdict depends on this."""
        for name, estimation in self.estimations.items():
            estimate = estimate_of(self.context, name)
            methods = {"low": estimate.interval, "p": estimate.test}
            used = [x for key, x in methods.items() if x and not np.isnan(estimation.numbers[key])]
            estimation.flaws = flaws_of(Sight(self.scope), estimate, used)

    def _decide(self, rule: str, estimate: str | None = None) -> Decided:
        judge = decide_each if self.scope.units.table.has_runs else decide
        return judge(rule, self.context.plan.rules[rule], lambda n: self.value_of(n, estimate))


def verdict_of(decided: Decided) -> str | None:
    if common(decided.verdict == NOT_COMPUTED):
        raise decided.unavailable()
    return decided.verdict
