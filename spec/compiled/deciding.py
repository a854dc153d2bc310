"""Applying a rule. A condition that cannot be evaluated never falls through to the next case."""

import ast
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..base import Scalar
from ..expressions.evaluator import TRUTHS, Convertible, Scalars, Unbounded, plain
from ..expressions.syntax import Name, names_in
from ..plan.questions import Case, Rule
from ..reasons import Explained, Reason, stated
from ..results.analysis import INFINITIES, NOT_COMPUTED, Ruling


class Unavailable(Explained):
    """A value that cannot be had, because data are missing. The argument says which.

    Unlike an undefined value it cannot be handled by a case, or `undefined(rho)` would turn a
    failed cell into a verdict.
    """

    code = "unavailable"


class Unhandled(Unavailable):
    """The data hold what the plan does not provide for, such as a blank. No fit is to blame."""


class Decided(NamedTuple):
    verdict: str | None = None
    reason: Reason | None = None
    ruling: Ruling | None = None

    def unavailable(self) -> Unavailable:
        """Make the error for whatever needs a verdict that was not reached."""
        return Unavailable(self.reason or "There is no verdict.")


def first_case(rule: Rule, scope: Scalars) -> tuple[int, bool]:
    """The first case that is not false, and whether it holds: it may be undefined."""
    truths = (case.condition is None or scope.truth(case.condition) for case in rule.cases)
    return next((index, bool(truth)) for index, truth in enumerate(truths) if truth is not False)


def decide(name: str, rule: Rule, value_of: Callable[[Name], Any]) -> Decided:
    try:
        index, holds = first_case(rule, Scalars(value_of))
    except Unavailable as missing:
        return Decided(NOT_COMPUTED, missing.reason)
    case = rule.cases[index]
    if not holds:
        return Decided(NOT_COMPUTED, _why_undefined(case, value_of))
    given = {".".join(each): _shown(value_of, each) for each in names_read(rule)}
    figures = {label: _figure(tree, value_of) for label, tree in case.figures.items()}
    ruling = Ruling(
        rule=name, case=index, given=given, then=case.then, publish=case.publish, figures=figures
    )
    return Decided(case.verdict, None, ruling)


def _figure(tree: ast.expr, value_of: Callable[[Name], Any]) -> Scalar | None:
    """The verdict does not rest on it, and stands without it."""
    try:
        value = Scalars(value_of).evaluate(tree)
    except Unavailable:
        return None
    if isinstance(value, str):
        return value
    return float(value) + 0.0 if math.isfinite(value) else None


def names_read(rule: Rule) -> list[Name]:
    names = (name for condition in rule.conditions for name in names_in(condition))
    return [name for name in dict.fromkeys(names) if name not in TRUTHS]


def _why_undefined(case: Case, value_of: Callable[[Name], Any]) -> Reason:
    assert case.condition, "the last case always holds"
    names = [name for name in names_in(case.condition) if name not in TRUTHS]
    undefined = [".".join(name) for name in names if _shown(value_of, name) is None]
    subject = " and ".join(undefined) or "a value in it"
    verb = "are" if len(undefined) > 1 else "is"
    text = f"'{case.when}' cannot be evaluated, because {subject} {verb} undefined."
    return stated("undefined_condition", text)


def _shown(value_of: Callable[[Name], Any], name: Name) -> Scalar | None:
    try:
        value = value_of(name)
    except Unavailable:
        return None
    if isinstance(value, Convertible):
        value = value.shown
    if isinstance(value, Unbounded):
        return INFINITIES[value]
    return value if plain(value) == plain(value) else None
