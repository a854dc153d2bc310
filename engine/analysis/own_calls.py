"""What a function of the study's own is given, and what it may return."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from ...spec.compiled.estimates import CompiledEstimate
from ...spec.compiled.names import Context
from ...spec.compiled.shapes import shape_of
from ...spec.expressions.evaluator import TRUTHS
from ...spec.expressions.syntax import function_of, is_condition, name_of, operands
from ...spec.methods.entry import DETAILS
from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from ...spec.plan.questions import OwnStatistic
from .selection.frame import RowTable

RETURNED = ("value", "low", "high", "p", *DETAILS, "df2")


class OwnCall(NamedTuple):
    own: OwnStatistic
    columns: Sequence[str | None]  # each argument as written; None for one that is no column
    options: Mapping[str, Any] = {}
    logical: Sequence[int] = ()  # the positions of arguments that are true or false

    def request(self) -> dict[str, Any]:
        """Say how the function takes its arguments, and which figures it may return."""
        taken = {"columns": self.columns, "frame": self.own.frame, "options": dict(self.options)}
        return taken | {"figures": RETURNED}


def call_of(context: Context, node: ast.expr, table: RowTable) -> OwnCall:
    columns = [ast.unparse(x) if shape_of(context, x, "unit") else None for x in operands(node)]
    logical = [at for at, x in enumerate(operands(node)) if _is_logical(context, x, table)]
    return OwnCall(context.question.own(str(function_of(node))), columns, logical=logical)


def _is_logical(context: Context, node: ast.expr, table: RowTable) -> bool:
    name = name_of(node)
    if not name:
        return is_condition(node)
    if name in TRUTHS:
        return True
    reference = context.resolve(name, "unit")
    column = table.find(reference.name) if reference.kind == "column" else None
    return column is not None and table.dtype(column) == pl.Boolean


def options_of(estimate: CompiledEstimate, settings: Interval | Test) -> dict[str, Any]:
    """What the plan sets otherwise than by default, and the function must therefore be told."""
    found = settings.model_dump(include={"level", "alternative", "against"}, exclude_defaults=True)
    if isinstance(settings, Test) and "against" in found:
        found["against"] = estimate.null
    return found
