"""What the plan's use of a column says about its values."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...spec.expressions.estimates import estimate_of
from ...spec.expressions.forms import method_of
from ...spec.expressions.models.fits import formula_of
from ...spec.expressions.names import Context, fixed_value
from ...spec.expressions.shapes import arguments_of
from ...spec.expressions.steps import steps_behind
from ...spec.expressions.syntax import is_condition, name_of, parse, sides_of, walk
from ...spec.expressions.uses import uses_of
from ...spec.model.base import Scalar
from ...spec.model.samples import FirstStep, RecodeStep
from ...spec.spelling import loosely
from ..kinds.table.traced import Traced


@dataclass
class Guess:
    name: str
    labels: list[Scalar] = field(default_factory=list)  # that the plan names, in its order
    # `condition` of arms or a model, `stratum`, `key`, `order`, a `group` of rows that are alike,
    # a `cluster` that is assigned as a whole, `paired`, or a model's kind of outcome
    roles: set[str] = field(default_factory=set)


def columns_needed(context: Context) -> list[str]:
    """Those that a question reads, itself or through its sample, of its experiment's rows."""
    traced, is_list = Traced(context), isinstance(context.question.start.experiment, list)
    return [traced.names[key] for key in traced.places if not (is_list and key == "experiment")]


def guesses(contexts: list[Context]) -> list[Guess]:
    found: dict[str, Guess] = {}
    for context in contexts:
        traced = Traced(context)
        for name in columns_needed(context):
            found.setdefault(loosely(name), Guess(name))
        for name, role, labels in (*_of_question(context), *_of_steps(context), *_of_use(traced)):
            if guess := found.get(loosely(name)):
                guess.roles.add(role)
                guess.labels += [each for each in labels if each not in guess.labels]
    return list(found.values())


Hints = Iterator[tuple[str, str, list]]  # a column, a role, and labels


def _of_question(context: Context) -> Hints:
    question = context.question
    for name, wanted in (item for arm in question.arms.values() for item in arm.items()):
        yield name, "condition", wanted if isinstance(wanted, list) else [wanted]
    yield from ((name, "stratum", []) for name in question.by)
    yield from ((name, "paired", []) for name in question.units if question.arms)
    yield from ((name, "equal", []) for name in question.equal)
    for model in question.models.values():
        outcome = formula_of(model).outcome
        yield outcome, model.entry.outcome, []
        yield from ((name, "binary", []) for name in filter(None, [model.event]))
        yield from ((name, "predictor", []) for name in formula_of(model).predictors)
        yield from ((name, "group", []) for name in formula_of(model).groups)
        yield from _clusters(context, model.cluster)
        for name, levels in model.levels.items():
            yield name, "" if name == outcome else "condition", levels
    for name in question.estimates:
        yield from _of_estimate(context, name)
    for node in (node for use in uses_of(context) for node in walk(use.tree)):
        yield from _of_node(context, node)


def _of_estimate(context: Context, name: str) -> Hints:
    question, nodes = context.question, walk(context.tree(name))
    yield from _clusters(context, getattr(question.interval_of(name), "cluster", None))
    yield from _clusters(context, getattr(question.test_of(name), "per", None))
    methods = (x for x in (question.interval_of(name), question.test_of(name)) if x and x.method)
    if any(method_of(x).binary for x in methods) and not any(map(is_condition, nodes)):
        yield from ((each.name, "binary", []) for each in estimate_of(context, name).columns)


def _clusters(context: Context, name: str | None) -> Hints:
    if name and name not in context.question.units:
        yield from [(name, "group", []), (name, "cluster", [])]


def _of_steps(context: Context) -> Hints:
    for _, _, step in steps_behind(context.plan, context.question.sample):
        if isinstance(step, RecodeStep):
            yield from ((name, "", [*step.values]) for name in step.recode)
        if isinstance(step, FirstStep):
            yield from ((name, "order", []) for name in step.by)
        for node in (node for _, text in step.expressions() for node in walk(parse(text))):
            yield from _compared(context, node)


def _of_node(context: Context, node: ast.expr) -> Hints:
    yield from _compared(context, node)
    for name in filter(None, map(name_of, arguments_of(context, node, "b"))):
        yield name[-1], "binary", []


def _compared(context: Context, node: ast.expr) -> Hints:
    is_equality = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
    for side, other in sides_of(node) if is_equality else ():
        if (name := name_of(side)) and fixed_value(context.plan, other) in (0, 1):
            yield name[-1], "binary", []


def _of_use(traced: Traced) -> Hints:
    for key, usage in traced.usage.items():
        yield key, "key" if usage.key else "binary" if usage.truth else "", sorted(usage.words)
