"""The one evaluator of expressions. The engine extends it from single values to arrays.

Logic has three values: 1, 0 and undefined (NaN). Whatever touches an undefined value is undefined,
except `and` beside a false value, `or` beside a true one, and `undefined()`.

Each value carries its noise: how far it could move if the numbers that it was worked out from
changed after their 13th digit. Values within that of each other are equal but for rounding.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from .dates import aligned, is_dated
from .syntax import (
    ARITHMETIC,
    BadExpression,
    Name,
    function_of,
    is_condition,
    is_statistic,
    name_of,
    operands,
    parse,
    spelled,
)

UNDEFINED = math.nan
DIGITS = 13
EXACT = 2**53  # whole numbers below it have no rounding error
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
    "exp": math.exp,
    "min": min,
    "max": max,
}
_STEEP_AT_ZERO = ("divide", "power", "sqrt", "log")  # these would make a number of mere noise
EQUALITIES = (operator.eq, operator.ne)


class Rounded(NamedTuple):
    value: Any
    noise: Any


# What an operation takes of a column, whatever its type: numbers to calculate with, truths for a
# condition, the names of groups, or labels to compare with the given words of the plan.
Need = Literal["number", "truth", "group"] | frozenset[str]


class Unbounded(float):
    """An infinite end of an interval. It can be compared, and any other infinity is undefined."""


class Convertible(NamedTuple):
    """One value of a column, such as the one that names a stratum."""

    shown: Any
    convert: Callable[[Need], Any]


class Evaluator:
    digits = DIGITS
    constants: Mapping[Name, Any] = MappingProxyType({})

    def evaluate(self, node: ast.expr) -> Any:
        return self.rounded(node).value

    def rounded(self, node: ast.expr) -> Rounded:
        if name := name_of(node):
            return self.with_noise(plain(TRUTHS[name])) if name in TRUTHS else self.named(name)
        if isinstance(node, ast.Constant):
            return self.with_noise(plain(node.value))
        if is_statistic(node):
            return self.statistic(node)
        return self._combine(node, self._operands(node))

    def operand(self, node: ast.expr, need: Need | None) -> Rounded:
        """Evaluate a node, and convert it if it names a column that is of another type."""
        return self._converted(node, need) or self.rounded(node)

    def _converted(self, node: ast.expr, need: Need | None) -> Rounded | None:
        name = name_of(node)
        if need is None or name is None or name in TRUTHS:
            return None
        value = self.convert(name, need)
        return None if value is None else self.with_noise(value)

    def _operands(self, node: ast.expr) -> list[Rounded]:
        children = operands(node)
        match node:
            case ast.Compare():
                return self._sides(children)
            case ast.IfExp():
                needs: list[Need | None] = ["truth", "number", "number"]
            case ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                needs = ["truth"] * len(children)
            case _ if function_of(node) == "undefined":
                needs = [None]
            case _:
                needs = ["number"] * len(children)
        return [self.operand(child, need) for child, need in zip(children, needs, strict=False)]

    def _sides(self, sides: list[ast.expr]) -> list[Rounded]:
        """Evaluate the sides of a comparison: as truths, as labels beside text, else as numbers."""
        parts = [self.rounded(side) for side in sides]

        def converted(need: Need) -> list[Rounded]:
            pairs = zip(sides, parts, strict=True)
            return [self._converted(side, need) or part for side, part in pairs]

        if any(name_of(side) in TRUTHS for side in sides):
            return converted("truth")
        if not any(self.is_text(part.value) for part in parts):
            return converted("number")
        labelled = converted(self._words(sides))
        if all(self.is_text(part.value) for part in labelled):
            return labelled
        has_date = any(self.is_date(part.value) for part in parts)
        if has_date and any(isinstance(part.value, float) for part in parts):
            return parts  # to be refused: `day > 2020` would hold for every day
        return converted("number")

    def _words(self, sides: list[ast.expr]) -> frozenset[str]:
        """Collect the text that the plan itself writes among these."""
        literals = [side.value for side in sides if isinstance(side, ast.Constant)]
        named = [self.constants.get(name_of(side) or ()) for side in sides]
        return frozenset(value for value in literals + named if isinstance(value, str))

    def named(self, name: Name) -> Rounded:
        return self.with_noise(self.lookup(name))

    def with_noise(self, value: Any, noise: Any = 0.0) -> Rounded:
        return Rounded(value, self.larger(noise, self.size(value) * 10.0**-self.digits))

    def cleaned(self, rounded: Rounded) -> Any:
        """Zero where the value is zero but for rounding."""
        value = self.calculate("abs", rounded.value)
        return self.choose(value <= rounded.noise, 0.0, rounded.value)

    def _combine(self, node: ast.expr, parts: list[Rounded]) -> Rounded:
        match node:
            case _ if is_condition(node):
                return Rounded(self._truth(node, parts), 0.0)
            case ast.BinOp(op=op):
                return self._calculated(ARITHMETIC[type(op)], *parts)
            case ast.IfExp():
                return self._either(*parts)
            case ast.UnaryOp(op=op):
                sign = Rounded(-1.0 if isinstance(op, ast.USub) else 1.0, 0.0)
                return self._calculated("multiply", sign, *parts)
        if len(parts) > 1:
            return reduce(lambda a, b: self._calculated(str(function_of(node)), a, b), parts)
        return self._calculated(str(function_of(node)), *parts)

    def _either(self, condition: Rounded, *branches: Rounded) -> Rounded:
        """A blank in the branch that is not taken does no harm, so this can fill one."""
        truth = self.calculate("abs", condition.value)
        then, otherwise = (self.calculate("add", each.value, 0.0) for each in branches)
        value = self.choose(truth > 0, then, self.choose(truth == 0, otherwise, UNDEFINED))
        return Rounded(value, self.choose(truth > 0, *(each.noise for each in branches)))

    def _calculated(self, function: str, *parts: Rounded) -> Rounded:
        values = [self.cleaned(p) if function in _STEEP_AT_ZERO else p.value for p in parts]
        value, noise = self.calculate(function, *values), 0.0
        for i, part in enumerate(parts if function != "mod" else ()):  # a remainder jumps
            if not isinstance(part.noise, float) or part.noise:
                moved = self.calculate(
                    function, *values[:i], values[i] + part.noise, *values[i + 1 :]
                )
                noise = self.larger(noise, abs(moved - value))
        return self.with_noise(value, noise)

    def _truth(self, node: ast.expr, parts: list[Rounded]) -> Any:
        values = [part.value for part in parts]
        match node:
            case ast.UnaryOp():
                return self._not(values[0])
            case ast.BoolOp(op=op):
                return reduce(self._and if isinstance(op, ast.And) else self._or, values)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op]):
                found = reduce(self._or, (self._is(ast.Eq(), parts[0], p) for p in parts[1:]))
                return found if isinstance(op, ast.In) else self._not(found)
            case ast.Compare(ops=ops):
                pairs = zip(ops, pairwise(parts), strict=True)
                return reduce(self._and, (self._is(op, *pair) for op, pair in pairs))
        return self.choose(self.undefined(values[0]), 1.0, 0.0)

    def _is(self, op: ast.cmpop, first: Rounded, second: Rounded) -> Any:
        a, b, noise = first.value, second.value, self.larger(first.noise, second.noise)
        if not self.is_text(a) and not self.is_text(b):
            b = self.choose(abs(a - b) <= noise, a, b)
        truth = self.choose(self.compare(_COMPARE[type(op)], a, b), 1.0, 0.0)
        return self.choose(
            self.undefined(first.value) | self.undefined(second.value), UNDEFINED, truth
        )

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

    def convert(self, name: Name, need: Need) -> Any:
        """Look a name up in another form. None where `lookup` serves as it is."""
        return None

    def statistic(self, node: ast.expr) -> Rounded:
        raise BadExpression(f"{function_of(node)}() needs rows, and this condition has none.")

    def undefined(self, value: Any) -> Any:
        return isinstance(value, float) and math.isnan(value)

    def is_text(self, value: Any) -> bool:
        return isinstance(value, str)

    def is_date(self, value: Any) -> bool:
        return isinstance(value, str) and is_dated(value)

    def size(self, value: Any) -> Any:
        """Zero for what is exact: text, whole numbers and infinity."""
        if isinstance(value, float) and math.isinf(value):
            return 0.0
        return 0.0 if self.is_text(value) or (not value % 1 and abs(value) < EXACT) else abs(value)

    def larger(self, noise: Any, other: Any) -> Any:
        return other if other > noise else noise

    def choose(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return then if condition else otherwise

    def compare(self, comparison: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
        if self.undefined(a) or self.undefined(b):
            return False
        if isinstance(a, str) and isinstance(b, str):
            return comparison(*aligned(a, b, comparison not in EQUALITIES))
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

    def convert(self, name: Name, need: Need) -> Any:
        return converted_value(self.value_of(name), need)

    def truth(self, condition: ast.expr) -> bool | None:
        """None if the condition is undefined."""
        value = self.calculate("abs", self.evaluate(condition))
        return None if self.undefined(value) else value > 0


def plain(value: Any) -> float | str:
    """Text as it is and all else as a float; None and infinity are undefined."""
    if isinstance(value, Convertible):
        value = value.shown
    if isinstance(value, str | Unbounded):
        return value
    return UNDEFINED if value is None or math.isinf(value) else float(value)


def converted_value(value: Any, need: Need) -> float | str | None:
    return plain(value.convert(need)) if isinstance(value, Convertible) else None


def truth_of(text: str, values: Mapping[str, Any]) -> bool | None:
    """Whether a condition is true of `values`. None if that rests on a name that is absent."""
    known = {spelled(name): value for name, value in values.items()}
    return Scalars(lambda name: known.get("_".join(name))).truth(parse(text))
