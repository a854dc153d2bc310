"""The names and labels of a step against the rows that it meets."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ....spec.compiled.names import Context, fixed_value
from ....spec.compiled.steps import columns_read, constants_in, groups_of, values_in
from ....spec.expressions.dates import is_dated
from ....spec.expressions.syntax import is_ordering, name_of, parse, sides_of, walk
from ....spec.plan.plan import Plan
from ....spec.plan.samples import AddStep, AnyStep, RecodeStep, SpreadStep, StackStep
from ..selection.spellings import check_columns, check_constants, check_types, no_such_value
from ..selection.strata import matching
from .stage import Stage


def check_step(context: Context, stage: Stage, step: AnyStep) -> list[str]:
    """Refuses labels that nearly collide. Returns, as warnings, those that never occur."""
    table, plan = stage.table, stage.plan
    trees = list(step.trees().values())
    check_constants(table, [name for tree in trees for name in constants_in(plan, tree)])
    nodes, labels = [node for tree in trees for node in walk(tree)], defaultdict(set)
    for name, word in (pair for node in nodes for pair in _words(plan, node)):
        if column := table.find(name):
            labels[column].add(word)
    check_types(table, _taken_as_typed(plan, step, nodes))
    groups = [*getattr(step, "by", ()), *getattr(step, "per", ())]
    if isinstance(step, SpreadStep):
        groups.append(step.across)
    check_columns(context, table, labels, [*groups, *(n for x in nodes for n in groups_of(x))])
    return [
        f"{table.label}: {no_such_value(table, column, word)}"
        for column, words in labels.items()
        for word in sorted(words)
        if not table.is_pooled(column)
        and not table.nulls(column).all()
        and not matching(table, {column: word}).any()
    ]


def _taken_as_typed(plan: Plan, step: AnyStep, nodes: list[ast.expr]) -> list[str]:
    """List the columns that a step neither compares with text nor merely hands on."""
    if isinstance(step, RecodeStep | StackStep):
        return []
    exempt = {name for node in nodes for name, _ in _words(plan, node)}
    if isinstance(step, SpreadStep):
        exempt.update(step.columns)
    if isinstance(step, AddStep):
        copies = [tree for tree in map(parse, step.add.values()) if name_of(tree)]
        exempt.update(name for tree in copies for name in values_in(plan, tree))
    return [name for _, name in columns_read(plan, step) if name not in exempt]


def _words(plan: Plan, node: ast.expr) -> Iterator[tuple[str, str]]:
    for side, other in () if is_ordering(node) else sides_of(node):
        word = fixed_value(plan, other)
        if name_of(side) and isinstance(word, str) and not is_dated(word):
            yield from ((name, word) for name in values_in(plan, side))
