"""Cases of a rule that can never be reached.

A name that is compared with fixed numbers matters only by which side of each it lies on, so a few
trial values cover all there are. Any other comparison is taken to be free to go either way. That
can miss a dead case, but it never accuses a live one.
"""

import ast
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise, product
from typing import Any

from ..compiled.deciding import first_case
from ..compiled.names import Context
from ..compiled.uses import rule_constants
from ..expressions.dates import is_dated
from ..expressions.evaluator import TRUTHS, UNDEFINED, Rounded, Scalars
from ..expressions.syntax import BadExpression, Name, name_of, names_in, operands

MAX_TRIALS = 20_000

Trial = Mapping[Any, Any]  # a name, or the spelling of a free comparison -> its value


class TrialScope(Scalars):
    def __init__(self, constants: Trial, trial: Trial) -> None:
        super().__init__(lambda name: constants[name] if name in constants else trial[name])
        self.trial = trial

    def rounded(self, node: ast.expr) -> Rounded:
        return Rounded(self.trial[node], 0.0) if node in self.trial else super().rounded(node)


def dead_cases(context: Context, name: str) -> list[str]:
    rule, constants = context.plan.rules[name], rule_constants(context, name) | TRUTHS
    choices = _choices(rule.conditions, constants)
    if math.prod(map(len, choices.values())) > MAX_TRIALS:
        return []
    unreached = set(range(len(rule.cases)))
    for values in product(*choices.values()):
        if unreached and _is_possible(trial := dict(zip(choices, values, strict=True))):
            with suppress(BadExpression):  # a trial value of text met a number
                index, holds = first_case(rule, TrialScope(constants, trial))
                unreached -= {index} if holds else set()
    return [
        f"Rule '{name}': case {index + 1} ({rule.cases[index].verdict}) can never be reached, "
        "whatever the results. Move it up, or change the conditions."
        for index in sorted(unreached)
    ]


def _fixed(node: ast.expr, constants: Trial) -> Any:
    """The value of an expression of constants; otherwise None."""
    is_fixed = all(name in constants for name in names_in(node))
    return TrialScope(constants, {}).evaluate(node) if is_fixed else None


def _comparisons(condition: ast.expr, constants: Trial) -> Iterator[tuple[ast.expr, Any, list]]:
    """Each comparison, with its one name and the fixed values that it meets; or with None."""
    if isinstance(condition, ast.Compare):
        fixed = [_fixed(child, constants) for child in operands(condition)]
        free = [c for c, value in zip(operands(condition), fixed, strict=True) if value is None]
        names = [name_of(child) for child in free]
        # In `low <= 0 <= high` no two names meet.
        meet = any(a is None and b is None for a, b in pairwise(fixed)) or len(
            condition.ops
        ) == 1 < len(free)
        if meet or None in names or any(isinstance(v, str) and is_dated(v) for v in fixed):
            yield condition, None, []
        else:
            yield from ((condition, name, [v for v in fixed if v is not None]) for name in names)
    elif isinstance(condition, ast.BoolOp | ast.UnaryOp):
        for child in operands(condition):
            yield from _comparisons(child, constants)
    elif isinstance(condition, ast.Call) and (name := name_of(operands(condition)[0])):
        is_test = getattr(condition.func, "id", "") == "undefined" and name not in constants
        yield condition, name if is_test else None, []
    elif _fixed(condition, constants) is None:
        yield condition, None, []


def _choices(conditions: list[ast.expr], constants: Trial) -> dict[Any, list]:
    marks: dict[Name, set] = {}
    free = {}
    for node, name, values in (c for each in conditions for c in _comparisons(each, constants)):
        if name is None:
            free[node] = [0.0, 1.0, UNDEFINED]
        else:
            marks.setdefault(name, set()).update(value for value in values if value == value)
    for name in marks:  # the two ends of an interval share their marks, so that they can be ordered
        if name[-1] == "low" and (high := (*name[:-1], "high")) in marks:
            marks[name] = marks[high] = marks[name] | marks[high]
        if name[-1] in ("p", "p_adjusted", "lost") and marks[name]:
            marks[name] |= {0.0, 1.0}
    return {name: _around(each) for name, each in marks.items()} | free


def _around(marks: set) -> list:
    words = sorted(mark for mark in marks if isinstance(mark, str))
    numbers = sorted(mark for mark in marks if not isinstance(mark, str))
    if words and not numbers:
        return [*words, "", *(word + "\0" for word in words), UNDEFINED]
    ends = (
        [numbers[0] - abs(numbers[0]) - 1, numbers[-1] + abs(numbers[-1]) + 1] if numbers else [0]
    )
    return [*words, *numbers, *((a + b) / 2 for a, b in pairwise(numbers)), *ends, UNDEFINED]


def _is_possible(trial: Trial) -> bool:
    numbers = {k: v for k, v in trial.items() if isinstance(k, tuple) and not isinstance(v, str)}
    for name, value in numbers.items():
        if name[-1] == "low" and value > numbers.get((*name[:-1], "high"), math.inf):
            return False
        if name[-1] in ("p", "p_adjusted", "lost") and (value < 0 or value > 1):
            return False
    return True
