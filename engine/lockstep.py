"""Simulated runs go through the analysis together, along a first axis, while they take one path.

A column that differs by run is then runs x rows, and a figure or a verdict has one value per run.
Real data have no such axis, and for them nothing here is ever raised.
"""

import ast
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..spec.compiled.deciding import Decided, Unavailable, decide
from ..spec.expressions.evaluator import plain
from ..spec.expressions.syntax import Name
from ..spec.plan.questions import Rule
from ..spec.results.analysis import NOT_COMPUTED
from .arrays import Arrays, numbers

ValueOf = Callable[[Name], Any]


class Diverged(Exception):
    """The runs must start again: in two groups if `side` marks one, and else one by one."""

    def __init__(self, side: np.ndarray | None = None) -> None:
        self.side = side


def common(truth: Any) -> bool:
    """A condition to branch on."""
    if not isinstance(truth, np.ndarray):
        return bool(truth)
    if truth.any() and not truth.all():
        raise Diverged(truth.ravel())
    return bool(truth.any())


def per_run(value: np.ndarray) -> Any:
    """An expression's one value, as a figure."""
    return value[:, 0] if value.ndim == 2 else value.item()


def as_operand(figure: Any) -> Any:
    """The reverse of `per_run`."""
    return figure[:, None] if isinstance(figure, np.ndarray) else plain(figure)


class RunFigures(Arrays):
    def __init__(self, value_of: ValueOf) -> None:
        self.value_of = value_of

    def lookup(self, name: Name) -> Any:
        return as_operand(self.value_of(name))


def truth_by_run(condition: ast.expr, value_of: ValueOf) -> np.ndarray:
    """1, 0 or NaN."""
    return np.sign(abs(numbers(RunFigures(value_of).evaluate(condition)))).ravel()


def decide_each(name: str, rule: Rule, value_of: ValueOf) -> Decided:
    """Runs in which each condition comes out alike share a verdict, so one of each is decided."""
    truths = [np.zeros(1)]
    for condition in rule.conditions:
        with contextlib.suppress(Unavailable):  # in all runs; `decide` knows if that matters
            truths.append(np.nan_to_num(truth_by_run(condition, value_of), nan=-1))
    patterns = np.column_stack(np.broadcast_arrays(*truths))
    _, firsts, kinds = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
    found = np.array([decide(name, rule, _in_run(value_of, r)).verdict for r in firsts], object)
    verdicts: Any = found[kinds] if len(found) > 1 else found[0]
    if common(verdicts == NOT_COMPUTED):
        raise Diverged  # each has its own reason
    return Decided(verdicts)


def count_each(condition: ast.expr, strata: Sequence[ValueOf]) -> Any:
    counts = np.sum(np.broadcast_arrays(*(truth_by_run(condition, each) for each in strata)), 0)
    if common(np.isnan(counts)):
        raise Diverged
    return counts if len(counts) > 1 else counts.item()


def _in_run(value_of: ValueOf, run: int) -> ValueOf:
    def value(name: Name) -> Any:
        figure = value_of(name)
        return figure.item(run) if isinstance(figure, np.ndarray) else figure

    return value
