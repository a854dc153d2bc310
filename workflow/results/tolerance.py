"""When a figure that was computed again counts as the same."""

import ast
import math
from typing import NamedTuple

from ...spec.compiled.depends import questions_for
from ...spec.compiled.names import contexts_of
from ...spec.expressions.models.fits import is_mixed
from ...spec.expressions.syntax import walk
from ...spec.methods.models import MIXED_TOLERANCE
from ...spec.plan.plan import Plan

# Sums come out in another order on another processor.
ROUNDING = {"rel_tol": 1e-9, "abs_tol": 1e-12}


class Tolerance(NamedTuple):
    """An iterative fit stops at another point on another machine. Verdicts are always exact."""

    relative: float = 0.0
    thresholds: frozenset[float] = frozenset()  # sizes that a figure may not cross even so

    def is_same(self, stored: object, fresh: object) -> bool:
        if not (isinstance(stored, float) and isinstance(fresh, float)):
            return stored == fresh
        if math.isclose(stored, fresh, **ROUNDING):
            return True
        low, high = sorted((stored, fresh))
        crosses = any(low <= sign * each <= high for each in self.thresholds for sign in (1, -1))
        return math.isclose(low, high, rel_tol=self.relative) and not crosses


EXACT = Tolerance()


def tolerance_for(plan: Plan, question: str) -> Tolerance:
    read = questions_for(plan, question)
    models = [m for c in contexts_of(plan) if c.root in read for m in c.question.models.values()]
    needed = (MIXED_TOLERANCE if is_mixed(model) else model.entry.tolerance for model in models)
    return Tolerance(max(needed, default=0.0), _thresholds(plan))


def _thresholds(plan: Plan) -> frozenset[float]:
    """Every number that a rule could compare a figure with."""
    conditions = (each for rule in plan.rules.values() for each in rule.conditions)
    written = (n.value for tree in conditions for n in walk(tree) if isinstance(n, ast.Constant))
    return frozenset(x for x in (*written, *plan.constants.values()) if isinstance(x, int | float))
