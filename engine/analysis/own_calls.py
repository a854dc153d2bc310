"""What a function of the study's own is given, and what it may return."""

import ast
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...spec.compiled.estimates import CompiledEstimate
from ...spec.compiled.names import Context
from ...spec.compiled.shapes import shape_of
from ...spec.expressions.syntax import function_of, operands
from ...spec.methods.entry import DETAILS
from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from ...spec.plan.questions import OwnStatistic
from ..arrays import undefined

RETURNED = ("value", "low", "high", "p", *DETAILS)


class OwnCall(NamedTuple):
    own: OwnStatistic
    columns: Sequence[str | None]  # each argument as written; None for one that is no column
    options: Mapping[str, Any] = {}

    def figures(self, function: Callable, arguments: Sequence[Any]) -> dict[str, float]:
        if not self.own.blanks and any(undefined(argument).any() for argument in arguments):
            return {"value": math.nan}
        result = function(*self._given(arguments), **self.options)
        if not isinstance(result, Mapping):
            return {"value": _number(result, "it must return one number")}
        if "value" not in result:
            raise KeyError("the mapping that it returns needs a 'value'")
        keys = [key for key in RETURNED if key == "value" or result.get(key) is not None]
        return {key: _number(result[key], f"its '{key}' must be one number") for key in keys}

    def _given(self, arguments: Sequence[Any]) -> list[Any]:
        """Copies, so that a function that sorts in place disturbs no other estimate."""
        pairs = list(zip(self.columns, arguments, strict=True))
        if not self.own.frame:
            return [np.array(x) if column else np.asarray(x).item() for column, x in pairs]
        import pandas as pd

        frame = pd.DataFrame({column: x for column, x in pairs if column}, copy=True)
        return [frame, *(np.asarray(x).item() for column, x in pairs if not column)]


def _number(result: Any, demand: str) -> float:
    if result is None or isinstance(result, str) or np.size(result) != 1:
        raise TypeError(f"{demand}, and gave a {type(result).__name__}")
    return float(np.asarray(result).item())


def call_of(context: Context, node: ast.expr) -> OwnCall:
    columns = [ast.unparse(x) if shape_of(context, x, "unit") else None for x in operands(node)]
    return OwnCall(context.question.own(str(function_of(node))), columns)


def options_of(estimate: CompiledEstimate, settings: Interval | Test) -> dict[str, Any]:
    """What the plan sets otherwise than by default, and the function must therefore be told."""
    found = settings.model_dump(include={"level", "alternative", "against"}, exclude_defaults=True)
    if isinstance(settings, Test) and "against" in found:
        found["against"] = estimate.null
    return found
