"""Where a draft puts its effect: on the treated rows, and the way that the hypothesis has it."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...spec.base import Scalar
from ...spec.compiled.combinations import setting_value
from ...spec.compiled.names import Context
from ...spec.expressions.models.fits import Reading, formula_of, reading_of
from ...spec.expressions.syntax import is_statistic, name_of, operands, sides_of, walk

UNTREATED = ("control", "placebo", "baseline", "sham", "usual", "old", "before", "pre")


class Effect(NamedTuple):
    outcome: str
    factor: str
    label: Scalar
    sign: int  # of the change in the outcome
    bound: float = 0.0  # what the rule wants the estimate to exceed


def effects(contexts: list[Context], factors: Collection[str]) -> Iterator[Effect]:
    for context in contexts:
        for name in context.question.by_rank():
            wanted, bound = _hoped_for(context, name)
            found = _moving(context, context.tree(name), wanted)
            ranked = sorted(found, key=lambda each: str(each.label).lower() in UNTREATED)
            yield from (e._replace(bound=bound) for e in ranked if e.factor in factors)


def _hoped_for(context: Context, name: str) -> tuple[int, float]:
    """The side of a bound on which a rule's first case wants the estimate, and that bound."""
    question = context.question
    rule, test = question.rule_of(name) or question.decide, question.test_of(name)
    condition = context.plan.rules[rule].cases[0].condition if rule else None
    nodes = walk(condition) if condition else ()
    for node in (node for node in nodes if isinstance(node, ast.Compare)):
        for side, other in sides_of(node)[:2]:
            if name_of(side) in [
                (*of, key) for of in ((), (name,)) for key in ("low", "high", "value")
            ]:
                is_above = isinstance(node.ops[0], ast.Gt | ast.GtE) == (side is node.left)
                sign, bound = 1 if is_above else -1, setting_value(context, other)
                return sign, sign * bound if isinstance(bound, int | float) else 0.0
    return -1 if test and test.alternative == "less" else 1, 0.0


def _moving(context: Context, node: ast.expr, sign: int) -> Iterator[Effect]:
    """The changes that move an expression this way. A difference's first term comes first."""
    if reading := reading_of(node, context.question.models):
        yield from _of_model(context, reading, sign)
    elif (name := name_of(node)) and name[1:] and name[0] in context.question.arms:
        yield from _of_arm(context, name[0], name[1], sign)
    children, operator = operands(node), getattr(node, "op", None)
    is_contrast = isinstance(operator, ast.Sub | ast.Div) or (is_statistic(node) and children[1:])
    for at, child in enumerate(children):
        is_against = isinstance(operator, ast.USub) or (is_contrast and at == 1)
        yield from _moving(context, child, -sign if is_against else sign)


def _of_arm(context: Context, arm: str, outcome: str, sign: int) -> Iterator[Effect]:
    arms = context.question.arms
    for factor, wanted in arms[arm].items():
        if len(arms) == 1 or any(other.get(factor) != wanted for other in arms.values()):
            yield Effect(outcome, factor, wanted[-1] if isinstance(wanted, list) else wanted, sign)


def _of_model(context: Context, reading: Reading, sign: int) -> Iterator[Effect]:
    """The first level is the reference. A higher hazard is a shorter time."""
    model = context.question.models[reading.model]
    outcome = formula_of(model).outcome
    sign *= -1 if model.entry.outcome == "time" else 1
    named = [(name, setting_value(context, x)) for name, x in reading.settings.items()]
    term = reading.term if reading.arguments else ""
    for factor, levels in model.levels.items():
        for label in reversed(levels[1:]):
            if (factor, label) in named or term == factor or f"{factor}[{label}]" in term:
                yield Effect(outcome, factor, label, sign)
