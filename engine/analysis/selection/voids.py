"""Follow the blanks that summaries leave, so that none becomes a ground for leaving a row out.

One blank score makes the mean of its whole site blank, and with it every z-score of that site.
Such a value is void, and so is whatever is worked out from it, `undefined(z)` included. A row's
own blank is not.
"""

import ast
from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from ....spec.expressions.evaluator import Evaluator
from ....spec.expressions.syntax import function_of, is_statistic, name_of, operands, spelled
from ....spec.loading.tree import PlanMistake
from ...arrays import numbers, undefined
from ...lockstep import Diverged


class VoidGround(PlanMistake):
    """A key leaves rows out for void values. `lock` refuses it; a locked plan gets no number."""


class Void(NamedTuple):
    rows: np.ndarray  # true where the value is void
    cause: str  # the summary, why it is blank, and the way out

    def at(self, rows: np.ndarray) -> "Void":
        return Void(self.rows[rows], self.cause)


def void_at(rows: np.ndarray, cause: str) -> Void | None:
    if not rows.any():
        return None
    if rows.ndim > 1:  # each simulated run has other blanks
        raise Diverged
    return Void(rows, cause)


def joined(voids: Iterable[Void | None]) -> Void | None:
    found = [void for void in voids if void is not None]
    if not found:
        return None
    return Void(reduce(np.logical_or, [void.rows for void in found]), found[0].cause)


def only(void: Void | None, rows: np.ndarray) -> Void | None:
    return None if void is None else void_at(void.rows & rows, void.cause)


def objection(void: Void | None, left_out: np.ndarray) -> str | None:
    """Say why these rows may not be left out, if any of them would be for a void value."""
    lost = only(void, left_out)
    if lost is None:
        return None
    count = int(lost.rows.sum())
    rows = "1 row" if count == 1 else f"{count:,} rows"
    return f"This would leave out {rows} for a blank summary. {lost.cause}"


def cause_of(summary: ast.expr, blank_column: str | None) -> str:
    call = ast.unparse(summary)
    if blank_column is None:
        return (
            f"{call} is undefined for a group that is too small or does not vary. "
            f"`undefined({call}) or ...` keeps such a group. To leave it out, test its count()."
        )
    is_there = f"not undefined({spelled(blank_column)})"
    return (
        f"{call} is undefined, since '{blank_column}' has blanks. Skip them with "
        f"`where={is_there}` in a summary, or leave those rows out first: `keep: {is_there}`."
    )


def traced(
    scope: Evaluator, node: ast.expr, source: Callable[[ast.expr], Void | None]
) -> Void | None:
    """Find the rows in which an expression is void. `source` answers for names and summaries."""
    if name_of(node) or is_statistic(node):
        return source(node)
    children = operands(node)
    voids = [traced(scope, child, source) for child in children]
    if all(void is None for void in voids):
        return None

    if isinstance(node, ast.IfExp):
        truth = _truth(scope, children[0])
        return joined([voids[0], only(voids[1], truth > 0), only(voids[2], truth == 0)])

    found = joined(voids)
    for child, void in zip(children, voids, strict=True):
        is_sound = True if void is None else ~void.rows
        found = only(found, ~(_settles(scope, node, child) & is_sound))
    return found


def _settles(scope: Evaluator, node: ast.expr, operand: ast.expr) -> np.ndarray:
    """Find the rows in which one operand decides the result, whatever the others are."""
    if isinstance(node, ast.BoolOp):
        truth = _truth(scope, operand)
        return truth == 0 if isinstance(node.op, ast.And) else truth > 0
    if function_of(node) == "undefined":
        return np.zeros((), bool)
    return undefined(scope.evaluate(operand))


def _truth(scope: Evaluator, node: ast.expr) -> np.ndarray:
    return np.asarray(abs(numbers(scope.operand(node, "truth").value)))
