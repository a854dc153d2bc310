"""Guesses at each column's values, from the plan's use of it. They only word a draft scenario."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...spec.base import Scalar
from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.forms import method_of
from ...spec.compiled.joins import with_joined
from ...spec.compiled.names import Context, fixed_value
from ...spec.compiled.shapes import arguments_of
from ...spec.compiled.steps import columns_read, groups_of, person_columns, steps_behind
from ...spec.compiled.uses import columns_of, method_columns, uses_of
from ...spec.compiled.wanted import wanted_columns
from ...spec.expressions.evaluator import TRUTHS
from ...spec.expressions.models.fits import formula_of, reading_of
from ...spec.expressions.syntax import (
    grouping_of,
    is_condition,
    name_of,
    operands,
    sides_of,
    walk,
)
from ...spec.plan.samples import (
    AddStep,
    FirstStep,
    JoinStep,
    KeepStep,
    RecodeStep,
    SizeStep,
    SpreadStep,
    StackStep,
)
from ...spec.scenarios.reach import Origin, origin_of
from ...spec.spelling import name_key


@dataclass
class Guess:
    name: str
    labels: list[Scalar] = field(default_factory=list)  # that the plan names, in its order
    # `condition` of arms or a model, `stratum`, `key`, `order`, a `group` of rows that are alike,
    # a `cluster` that is assigned as a whole, `paired`, the `arrival` that orders people for
    # a `size`, a `person` and their `repeated` factor, `weights`, `trials`, or a model's kind
    # of outcome
    roles: set[str] = field(default_factory=set)


def columns_needed(context: Context) -> list[str]:
    """List those that a question reads, itself or through its sample, of its experiment's rows.

    One that either side of a join may have is taken for its own, unless a joined sample has it.
    """
    is_list = isinstance(context.question.start.experiment, list)
    wanted = wanted_columns(context)
    others = [wanted_columns(each) for each in with_joined(context)[1:]]
    joined = {name_key(name) for each in others for name in [*each.required, *each.made]}
    names = [*wanted.required, *(n for n in wanted.of_either if name_key(n) not in joined)]
    return [name for name in names if not (is_list and name == "experiment")]


def guesses(contexts: list[Context], origin: Origin) -> list[Guess]:
    found: dict[str, Guess] = {}
    for context in contexts:
        for source in with_joined(context):
            start = source.question.start
            if origin in [origin_of(context.plan, each, start.rows) for each in start.experiments]:
                for name in columns_needed(source):
                    found.setdefault(name_key(name), Guess(name))
        origins = _origins(context)
        for name, role, labels in (*_of_question(context), *_of_steps(context)):
            for key in origins.get(name_key(name), [name_key(name)]):
                if guess := found.get(key):
                    guess.roles.add(role)
                    guess.labels += [each for each in labels if each not in guess.labels]
    return list(found.values())


def _origins(context: Context) -> dict[str, list[str]]:
    """Map each column that a step copies or stacks to those whose values it has, by key."""
    origins: dict[str, list[str]] = {}
    for _, _, step in steps_behind(context.plan, context.question.sample):
        copies = {step.into[1]: step.stack} if isinstance(step, StackStep) else {}
        if isinstance(step, AddStep):
            added = step.new_columns()
            copies = {new: [step.add[new]] for new, tree in added.items() if name_of(tree)}
        for new, old in copies.items():
            keys = [name_key(name) for name in old]
            origins[name_key(new)] = [each for key in keys for each in origins.get(key, [key])]
    return origins


Hints = Iterator[tuple[str, str, list]]  # a column, a role, and labels


def _of_question(context: Context) -> Hints:
    question = context.question
    for name, wanted in (item for arm in question.arms.values() for item in arm.items()):
        yield name, "condition", wanted if isinstance(wanted, list) else [wanted]
    yield from ((name, "stratum", []) for name in question.by)
    yield from ((name, "paired", []) for name in question.units if question.arms)
    methods = [name for at, name in method_columns(question) if at[-1] != "shuffle"]
    keys = [*question.by, *question.units, *methods, *person_columns(context.plan, question)]
    for model in question.models.values():
        keys += [*formula_of(model).groups, *model.grouping_columns.values()]
    yield from ((name, "key", []) for name in keys)
    for condition in filter(None, [context.where, context.eligible]):
        yield from _truths([condition])
    yield from ((name, "equal", []) for name in question.equal)
    for model in question.models.values():
        outcome = formula_of(model).outcome
        yield outcome, model.outcome, []
        yield from ((name, "binary", []) for name in filter(None, [model.event]))
        yield from ((name, "predictor", []) for name in formula_of(model).predictors)
        yield from ((name, "group", []) for name in formula_of(model).groups)
        yield from ((name, "weights", []) for name in filter(None, [model.weights]))
        yield from ((name, "trials", []) for name in filter(None, [model.out_of]))
        for name in model.repeated or []:
            yield from [(name, "repeated", []), (name, "stratum", [])]
            yield from ((person, "person", []) for person in context.person)
        for cluster in model.clusters:
            yield from _clusters(context, cluster)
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
        if isinstance(step, KeepStep):
            yield from _truths([step.condition])
        for name in [*getattr(step, "by", ()), *getattr(step, "per", ())]:
            yield name, "key", []
        if isinstance(step, JoinStep):
            yield from ((name, "key", []) for name in step.pairs.values())
        if isinstance(step, SpreadStep):
            yield step.across, "condition", _labels_read(context, step)
        if isinstance(step, FirstStep):
            yield from ((name, "order", []) for name in step.by)
        if isinstance(step, SizeStep):
            yield from ((name, "arrival", []) for name in step.order)
            yield from ((name, "key", []) for name in step.person)
        for node in (node for tree in step.trees().values() for node in walk(tree)):
            yield from _compared(context, node)
            yield from ((name, "key", []) for name in groups_of(node))


def _labels_read(context: Context, step: SpreadStep) -> list[Scalar]:
    """Take the names that are read after a `spread`, and that nothing else gives, for labels."""
    steps = [each.step for each in steps_behind(context.plan, context.question.sample)]
    later = steps[steps.index(step) + 1 :]
    names = [name for each in later for _, name in columns_read(context.plan, each)]
    names += [name for _, name in columns_of(context)]
    given = {name_key(name) for name in [*step.by, *(n for each in later for n in each.made())]}
    labels: dict[Scalar, None] = {}
    for name in (name for name in names if name_key(name) not in given):
        prefix = next((f"{c}_" for c in step.columns if name.startswith(f"{c}_")), "")
        labels[name.removeprefix(prefix)] = None
    return list(labels)


def _of_node(context: Context, node: ast.expr) -> Hints:
    yield from _compared(context, node)
    for name in filter(None, map(name_of, arguments_of(context, node, "b"))):
        yield name[-1], "binary", []
    for name in filter(None, map(name_of, arguments_of(context, node, "g"))):
        yield name[-1], "key", []
    if grouping := grouping_of(node):
        yield grouping, "key", []
    if reading := reading_of(node, context.question.models):
        for name, setting in reading.settings.items():
            word = fixed_value(context.plan, setting)
            yield name, "", [word] if isinstance(word, str) else []


def _compared(context: Context, node: ast.expr) -> Hints:
    if isinstance(node, ast.BoolOp):
        yield from _truths(operands(node))
    if isinstance(node, ast.IfExp):
        yield from _truths([node.test])
    is_equality = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
    for side, other in sides_of(node):
        name, value = name_of(side), fixed_value(context.plan, other)
        if name and isinstance(value, str):
            yield name[-1], "", [value]
        elif name and (name_of(other) in TRUTHS or (is_equality and value in (0, 1))):
            yield name[-1], "binary", []


def _truths(nodes: list[ast.expr]) -> Hints:
    """Mark the columns that stand alone as conditions."""
    return ((name[-1], "binary", []) for name in map(name_of, nodes) if name)
