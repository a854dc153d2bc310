"""The dependent variables: what estimates are about, without what sorts the rows into groups."""

import ast
from collections.abc import Iterator

from ...spec.compiled.names import Context
from ...spec.compiled.shapes import arguments_of
from ...spec.compiled.specifications import specifications_of
from ...spec.expressions.models.fits import formula_of, reading_of
from ...spec.expressions.syntax import name_of, operands
from ...spec.plan.plan import Plan
from .answers import main_analyses


def outcomes(plan: Plan) -> Iterator[str]:
    for context in main_analyses(plan):
        nodes = (context.tree(name) for name in context.question.by_rank())
        if names := dict.fromkeys(name for node in nodes for name in measured(context, node)):
            yield f"{context.label}: {', '.join(names)}."


def measured(context: Context, node: ast.expr) -> Iterator[str]:
    if reading := reading_of(node, context.question.models):
        for specification in specifications_of(context):
            model = specification.question.models[reading.model]
            yield from filter(None, [formula_of(model).outcome, model.event])
    elif name_of(node):
        yield from (each.name for each in context.references(node, "unit") if each.kind == "column")
    else:
        # Both sides of a cross table are groups, and the second is taken for the outcome.
        groups = arguments_of(context, node, "g")[:1]
        for operand in (each for each in operands(node) if each not in groups):
            yield from measured(context, operand)
