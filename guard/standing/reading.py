"""Which cells a question reads, and whether a verdict follows from some of them.

It goes by factors alone. Where they cannot tell, a cell counts as read.
"""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from ...spec.compiled.depends import labels_of
from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Context, Reference, contexts_of
from ...spec.compiled.steps import columns_read, functions_behind, steps_behind
from ...spec.compiled.uses import Use, columns_of, uses_of
from ...spec.expressions.evaluator import UNDEFINED, Rounded, Scalars
from ...spec.expressions.syntax import BadExpression, Name, function_of, names_in, spelled
from ...spec.plan.cells import Cell
from ...spec.plan.plan import Plan
from ...spec.plan.samples import JoinStep
from ...spec.spelling import name_key
from .cells.attempts import CellRecord

Reads = dict[tuple[str, str | None], list[CellRecord]]  # by question or part, and arm


def cells_read(plan: Plan, question: str, cells_of: Callable[[str], Sequence[CellRecord]]) -> Reads:
    reads: Reads = {}
    for context in deciding_contexts(plan, question):
        cells = [cell for name in context.question.experiments for cell in cells_of(name)]
        kinds = {
            (name, isinstance(v, str)) for each in cells for name, v in each.cell.factors.items()
        }
        # A factor with numbers and words is compared as text, which only the analysis does.
        mixed = {name for name, is_text in kinds if (name, not is_text) in kinds}
        own = {(each.cell.experiment, name) for each in cells for name in each.cell.factors}
        factors = {e: {name for of, name in own if of == e} - mixed for e, _ in own}
        kept = [
            r for r in cells if may_be_kept(context, r.cell, factors.get(r.cell.experiment, ()))
        ]
        for arm, wanted in (context.question.arms or {None: {}}).items():
            chosen = [cell for cell in kept if may_match(cell.cell, wanted)]
            # A step may rewrite a factor, and a summary carries any cell into any arm.
            is_clear = chosen and context.question.sample is None
            reads[context.label, arm] = chosen if is_clear else cells
    return reads


def deciding_contexts(plan: Plan, question: str) -> list[Context]:
    """The question, its parts and what it takes numbers from. A gate only says if it is asked."""
    known = {context.label: context for context in contexts_of(plan)}
    labels = labels_of(plan, question)
    for label in labels:
        context = known[label]
        uses = [use for use in uses_of(context) if use.role != "gate"]
        named = [r.owner for use in uses for r in reached(context, use) if r.kind != "column"]
        source = context.question.from_ and context.question.from_.question
        labels.extend(new for new in dict.fromkeys([source, *named]) if new and new not in labels)
    return [known[label] for label in labels]


def columns_behind(plan: Plan, question: str) -> set[str] | None:
    """Name those that the question and the steps of its samples read. None: it may be any."""
    names = []
    for context in deciding_contexts(plan, question):
        if functions_behind(plan, context.question.sample):
            return None
        steps = steps_behind(plan, context.question.sample)
        names += [*columns_of(context), *(n for s in steps for n in columns_read(plan, s.step))]
        joins = [each.step for each in steps if isinstance(each.step, JoinStep)]
        names += [((), name) for step in joins for name in step.pairs.values()]
    return {name_key(name) for _, name in names}


def reached(context: Context, use: Use) -> list[Reference]:
    return context.reached(use.tree, use.place)


def may_be_kept(context: Context, cell: Cell, factors: Collection[str]) -> bool:
    """`factors` are those whose values decide here; in a cell without one, it is undefined."""
    if context.where is None:
        return True
    values = {name: cell.factors.get(name) for name in factors} | context.plan.constants
    try:
        return BeforeMeasuring(values).truth(context.where) is not False
    except BadExpression:
        return True


class BeforeMeasuring(Scalars):
    """What only the rows can tell is undefined, and so is whether it is undefined."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.known: dict[Name, Any] = {(spelled(name),): value for name, value in values.items()}
        super().__init__(self.known.get)

    def rounded(self, node: ast.expr) -> Rounded:
        if function_of(node) == "undefined" and set(names_in(node)) - self.known.keys():
            return Rounded(UNDEFINED, 0.0)
        return super().rounded(node)

    def compare(self, comparison: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
        if self.is_text(a) != self.is_text(b) and not (self.undefined(a) or self.undefined(b)):
            raise BadExpression("Only the analysis compares a number with text.")
        return super().compare(comparison, a, b)


def may_match(cell: Cell, wanted: Mapping[str, Any]) -> bool:
    return all(
        any(
            cell.factors[name] == v or str(cell.factors[name]).lower() == str(v).lower()
            for v in (values if isinstance(values, list) else [values])
        )
        for name, values in wanted.items()
        if name in cell.factors
    )


def judged_inputs(context: Context, *, every: bool = False) -> list[list[Reference]]:
    """What each estimate reads that a verdict rests on; where there is no rule, what each reads."""
    question = context.question
    cases = [use for use in uses_of(context) if use.role in ("case", "count")]
    named = {
        r.name
        for use in cases
        for r in reached(context, use)
        if r.kind == "estimate" and not r.owner
    }
    judged = [
        name
        for name in context.expressions
        if name in named or (name in question.estimates and question.rule_of(name))
    ]
    names = list(question.estimates) if every or not judged else judged
    return [estimate_of(context, name).reached for name in names]


def follows(plan: Plan, question: str, seen_arms: Collection[tuple[str, str | None]]) -> bool:
    """Whether some verdict could be foreseen: each arm behind one of its estimates was seen."""
    contexts = {context.label: context for context in contexts_of(plan)}

    def is_seen(context: Context, reference: Reference) -> bool:
        if reference.kind != "column":
            return is_foreseen(contexts[str(reference.owner)], every=True)
        if source := context.question.from_:
            return is_foreseen(contexts[source.question], every=True)
        arms = [reference.owner] if reference.owner else context.question.arms or [None]
        return any((context.label, arm) in seen_arms for arm in arms)

    def is_foreseen(context: Context, every: bool = False) -> bool:
        estimates = judged_inputs(context, every=every)
        inputs = [[r for r in each if r.kind == "column" or r.owner] for each in estimates]
        # With no column to go by, as in `n`, any of its rows would tell.
        inputs = [each for each in inputs if each] or [[Reference("column", "")]]
        return any(all(is_seen(context, r) for r in each) for each in inputs)

    return any(is_foreseen(contexts[label]) for label in labels_of(plan, question))
