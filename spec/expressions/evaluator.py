"""The one evaluator of expressions. The engine extends it from single values to arrays.

Logic has three values: 1, 0 and undefined (NaN). Whatever touches an undefined value is undefined,
except `and` beside a false value, `or` beside a true one, and `undefined()`.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

from .syntax import (
    ARITHMETIC,
    BadExpression,
    Name,
    function_of,
    is_statistic,
    name_of,
    operands,
    parse,
    spelled,
)

UNDEFINED = math.nan
TRUTHS: dict[Name, bool] = {("true",): True, ("false",): False}

_COMPARE = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_CALCULATE: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": math.pow,
    "mod": operator.mod,
    "abs": abs,
    "sqrt": math.sqrt,
    "log": math.log,
    "min": min,
    "max": max,
}


class Evaluator:
    def evaluate(self, node: ast.expr) -> Any:
        if name := name_of(node):
            return plain(TRUTHS[name]) if name in TRUTHS else self.lookup(name)
        if isinstance(node, ast.Constant):
            return plain(node.value)
        if is_statistic(node):
            return self.statistic(node)
        return self._combine(node, [self.evaluate(child) for child in operands(node)])

    def _combine(self, node: ast.expr, values: list[Any]) -> Any:
        match node:
            case ast.BinOp(op=op):
                return self.calculate(ARITHMETIC[type(op)], *values)
            case ast.UnaryOp(op=ast.Not()):
                return self._not(values[0])
            case ast.UnaryOp(op=op):
                return self.calculate(
                    "multiply", -1.0 if isinstance(op, ast.USub) else 1.0, *values
                )
            case ast.BoolOp(op=op):
                return reduce(self._and if isinstance(op, ast.And) else self._or, values)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op]):
                found = reduce(self._or, (self._is(ast.Eq(), values[0], v) for v in values[1:]))
                return found if isinstance(op, ast.In) else self._not(found)
            case ast.Compare(ops=ops):
                pairs = zip(ops, pairwise(values), strict=True)
                return reduce(self._and, (self._is(op, *pair) for op, pair in pairs))
        function = str(function_of(node))
        if function == "undefined":
            return self.choose(self.undefined(values[0]), 1.0, 0.0)
        if function in ("min", "max"):
            return reduce(lambda a, b: self.calculate(function, a, b), values)
        return self.calculate(function, *values)

    def _is(self, op: ast.cmpop, a: Any, b: Any) -> Any:
        truth = self.choose(self.compare(_COMPARE[type(op)], a, b), 1.0, 0.0)
        return self.choose(self.undefined(a) | self.undefined(b), UNDEFINED, truth)

    def _not(self, a: Any) -> Any:
        a = self.calculate("abs", a)
        return self.choose(a > 0, 0.0, 1.0 - a)

    def _and(self, a: Any, b: Any) -> Any:
        a, b = self.calculate("abs", a), self.calculate("abs", b)
        return self.choose((a == 0) | (b == 0), 0.0, self.choose((a > 0) & (b > 0), 1.0, UNDEFINED))

    def _or(self, a: Any, b: Any) -> Any:
        a, b = self.calculate("abs", a), self.calculate("abs", b)
        return self.choose((a > 0) | (b > 0), 1.0, a + b)

    # What follows is all that differs between single values and arrays.

    def lookup(self, name: Name) -> Any:
        raise NotImplementedError

    def statistic(self, node: ast.expr) -> Any:
        raise BadExpression(f"{function_of(node)}() needs rows, and this condition has none.")

    def undefined(self, value: Any) -> Any:
        return isinstance(value, float) and math.isnan(value)

    def choose(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return then if condition else otherwise

    def compare(self, comparison: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
        if self.undefined(a) or self.undefined(b):
            return False
        try:
            return comparison(a, b)
        except TypeError:
            raise BadExpression(f"Cannot order {a!r} and {b!r}: one is text.") from None

    def calculate(self, function: str, *values: Any) -> Any:
        if any(isinstance(value, str) for value in values):
            raise BadExpression("Text can be compared, but not calculated with.")
        if any(map(self.undefined, values)):
            return UNDEFINED
        try:
            return plain(_CALCULATE[function](*values))
        except (ArithmeticError, ValueError):
            return UNDEFINED


class Scalars(Evaluator):
    """Evaluates on single values, which `value_of` gives by name."""

    def __init__(self, value_of: Callable[[Name], Any]) -> None:
        self.value_of = value_of

    def lookup(self, name: Name) -> Any:
        return plain(self.value_of(name))

    def truth(self, text: str) -> bool | None:
        """None if the condition is undefined."""
        value = self.calculate("abs", self.evaluate(parse(text)))
        return None if self.undefined(value) else value > 0


def plain(value: Any) -> float | str:
    """Text as it is and all else as a float; None and infinity are undefined."""
    if isinstance(value, str):
        return value
    return UNDEFINED if value is None or math.isinf(value) else float(value)


def holds(text: str, values: Mapping[str, Any]) -> bool:
    """Whether a condition is true of `values`. An absent name is undefined, which is not true."""
    known = {spelled(name): value for name, value in values.items()}
    return Scalars(lambda name: known.get("_".join(name))).truth(text) is True
