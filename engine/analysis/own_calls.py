"""What a function of the study's own is given, and what it may return."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...spec.compiled.estimates import CompiledEstimate
from ...spec.compiled.names import Context
from ...spec.compiled.shapes import shape_of
from ...spec.expressions.syntax import function_of, operands
from ...spec.methods.entry import DETAILS
from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from ...spec.plan.questions import OwnStatistic

RETURNED = ("value", "low", "high", "p", *DETAILS)


class OwnCall(NamedTuple):
    own: OwnStatistic
    columns: Sequence[str | None]  # each argument as written; None for one that is no column
    options: Mapping[str, Any] = {}

    def request(self) -> dict[str, Any]:
        """Say how the function takes its arguments, and which figures it may return."""
        taken = {"columns": self.columns, "frame": self.own.frame, "options": dict(self.options)}
        return taken | {"figures": RETURNED}


def call_of(context: Context, node: ast.expr) -> OwnCall:
    columns = [ast.unparse(x) if shape_of(context, x, "unit") else None for x in operands(node)]
    return OwnCall(context.question.own(str(function_of(node))), columns)


def options_of(estimate: CompiledEstimate, settings: Interval | Test) -> dict[str, Any]:
    """What the plan sets otherwise than by default, and the function must therefore be told."""
    found = settings.model_dump(include={"level", "alternative", "against"}, exclude_defaults=True)
    if isinstance(settings, Test) and "against" in found:
        found["against"] = estimate.null
    return found
