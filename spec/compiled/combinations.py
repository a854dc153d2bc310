"""What an estimate makes of its models: whether it is linear in them."""

import ast
from functools import lru_cache
from typing import NamedTuple

from ..expressions.models.fits import Reading, reading_of
from ..expressions.syntax import function_of, is_statistic, name_of, operands
from .names import Context, fixed_value

MAX_NAMED = 20  # estimates that name estimates; validation refuses longer chains and circles


class Combination(NamedTuple):
    """`constant` plus a weighted sum of coefficients and marginal means."""

    weighted: list[tuple[float, Reading]]
    constant: float = 0.0
    is_exponential: bool = False  # the estimate is `exp` of that

    def times(self, factor: float) -> "Combination":
        return Combination([(factor * w, r) for w, r in self.weighted], factor * self.constant)

    def plus(self, other: "Combination") -> "Combination":
        both = self.weighted + other.weighted
        distinct = [r for at, (_, r) in enumerate(both) if all(r != x for _, x in both[:at])]
        weighted = [(sum(w for w, each in both if each == r), r) for r in distinct]
        return Combination(weighted, self.constant + other.constant)


def setting_value(context: Context, node: ast.expr) -> object:
    """That of a literal or a constant; None for anything else."""
    match node:
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            value = fixed_value(context.plan, operand)
            return -value if isinstance(value, int | float) else None
        case ast.Name(id="true" | "false" as truth):
            return truth == "true"
    return fixed_value(context.plan, node)


def combination_in(context: Context, node: ast.expr) -> Combination | None:
    """None unless it is linear in one model, or `exp` of such."""
    found = _combined(context, node, MAX_NAMED)
    return found if found and len({r.model for _, r in found.weighted}) == 1 else None


@lru_cache(maxsize=4096)
def _combined(context: Context, node: ast.expr, depth: int) -> Combination | None:
    if reading := reading_of(node, context.question.models):
        return Combination([(1.0, reading)]) if reading.function in ("coef", "marginal") else None
    if is_statistic(node):  # the names inside it are columns
        return None
    if isinstance(value := fixed_value(context.plan, node), int | float):
        return Combination([], float(value))
    if name := name_of(node):
        return _named(context, name, depth)
    parts = [_combined(context, child, depth) for child in operands(node)]
    linear = [part for part in parts if part and not part.is_exponential]
    return _operated(node, *linear) if linear and len(linear) == len(parts) else None


def _named(context: Context, name: tuple[str, ...], depth: int) -> Combination | None:
    if name in (("true",), ("false",)) or not depth:
        return None
    kind, estimate, owner, key = context.resolve(name, "stratum")
    if kind != "estimate" or owner or key:
        return None
    return _combined(context, context.tree(estimate), depth - 1)


def _operated(node: ast.expr, first: Combination, *others: Combination) -> Combination | None:
    last = others[-1] if others else first
    match getattr(node, "op", function_of(node)):
        case "exp" if first.weighted:
            return first._replace(is_exponential=True)
        case ast.UAdd():
            return first
        case ast.USub():
            return first.times(-1)
        case ast.Add():
            return first.plus(last)
        case ast.Sub():
            return first.plus(last.times(-1))
        case ast.Mult() if not first.weighted:
            return last.times(first.constant)
        case ast.Mult() if not last.weighted:
            return first.times(last.constant)
        case ast.Div() if not last.weighted and last.constant:
            return first.times(1 / last.constant)
    return None
