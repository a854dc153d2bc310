"""Which columns are made from several rows. Until a look is on record, their values are unknown."""

import ast

from ....spec.compiled.steps import columns_in
from ....spec.expressions.syntax import is_statistic, walk
from ....spec.plan.plan import Plan
from ....spec.plan.samples import AddStep, AnyStep, StackStep, SummariseStep
from ....spec.spelling import name_key

Pooled = frozenset[str]  # the `name_key` of each such column


def has_summary(tree: ast.expr) -> bool:
    return any(map(is_statistic, walk(tree)))


def is_pooled(plan: Plan, tree: ast.expr, pooled: Pooled) -> bool:
    """Tell whether a step's expression takes a summary, or a column that was made of one."""
    return has_summary(tree) or any(name_key(name) in pooled for name in columns_in(plan, tree))


def lists_pooled(step: AnyStep, pooled: Pooled) -> bool:
    """Tell whether a step lists such a column, other than to spread its values."""
    return any(name_key(name) in pooled for at, name in step.listed() if at != ("spread",))


def pooled_after(plan: Plan, step: AnyStep, pooled: Pooled) -> Pooled:
    if isinstance(step, StackStep) and lists_pooled(step, pooled):
        return pooled | {name_key(step.into[1])}
    if isinstance(step, AddStep | SummariseStep):
        for name, tree in step.new_columns().items():
            if is_pooled(plan, tree, pooled):
                pooled |= {name_key(name)}
    return pooled
