"""The columns of a table that the plan's questions use, and how."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator

from ....spec.expressions.evaluator import TRUTHS
from ....spec.expressions.models.fits import reading_of
from ....spec.expressions.models.formula import parse_formula
from ....spec.expressions.names import Context, Place, contexts_of, fixed_value, inside
from ....spec.expressions.shapes import arguments_of, entry_of
from ....spec.expressions.syntax import (
    function_of,
    grouping_of,
    name_of,
    operands,
    sides_of,
    spelled,
)
from ....spec.expressions.uses import bare_constants, method_columns, references_of, uses_of
from ....spec.methods.models import Regression
from ....spec.model.plan import Plan
from ....spec.model.questions import Question
from ....spec.spelling import loosely
from ...data.tables.typed import Usage

CALCULATING = (ast.BinOp, ast.UnaryOp, ast.IfExp)
ON_NUMBERS = {"abs", "sqrt", "log", "exp", "min", "max"}


class Usages:
    def __init__(self, plan: Plan, experiment: str, questions: Collection[str]) -> None:
        self.usage: dict[str, Usage] = defaultdict(Usage)  # by the name as expressions write it
        self.names: dict[str, str] = {}  # and as keys such as `by` write it
        self.spellings: dict[str, set[str]] = defaultdict(set)  # the keys of `names` that are alike
        self.required: set[str] = set()  # a question on several experiments may use another's
        for context in contexts_of(plan):
            if context.root in questions and experiment in context.question.experiments:
                self.add(context)

    def add(self, context: Context) -> None:
        question = context.question
        for name in bare_constants(context):  # read if it is there, for the analysis to refuse
            self.mention(name)
        for name in question.verbatim:
            self.usage[spelled(name)].verbatim = True
        for name in question.equal:
            self.of(question, name)
        for name in keys_of(question):
            self.of(question, name).key = True
        for name, wanted in (item for arm in question.arms.values() for item in arm.items()):
            for value in wanted if isinstance(wanted, list) else [wanted]:
                compared(self.of(question, name), value)
        for model in question.models.values():
            self.add_model(question, model)
        for use in uses_of(context):
            self.visit(context, use.tree, use.place)
            if use.role in ("where", "eligible"):
                self.named(context, use.tree, use.place).truth = True
        for reference in references_of(context):
            if reference.kind == "estimate" and not reference.owner:  # perhaps the parent's
                self.visit(context, context.tree(reference.name), "stratum")

    def add_model(self, question: Question, model: Regression) -> None:
        for formula in map(parse_formula, model.formulas):
            is_number = model.entry.outcome not in ("binary", "ordered")
            self.of(question, formula.outcome).computed |= is_number
            for name in formula.predictors:
                self.of(question, name)
            for name in formula.groups:
                self.of(question, name).key = True
        for key, name in model.named_columns.items():
            self.of(question, name).key |= key in model.grouping_columns
            self.of(question, name).computed |= key in ("offset", "se")
        for name, levels in model.levels.items():
            for level in levels:
                compared(self.of(question, name), level)

    def mention(self, name: str) -> None:
        self.names.setdefault(spelled(name), name)
        self.spellings[loosely(spelled(name))].add(spelled(name))

    def of(self, question: Question, name: str) -> Usage:
        self.mention(name)
        if name != spelled(name):
            self.names[spelled(name)] = name
        if isinstance(question.experiment, str):
            self.required.add(spelled(name))
        return self.usage[spelled(name)]

    def named(self, context: Context, node: ast.expr, place: Place) -> Usage:
        """That of the column which a node names; one that is kept nowhere if it names none."""
        if (name := name_of(node)) and name not in TRUTHS:
            reference = context.resolve(name, place)
            if reference.kind in ("column", "by"):
                return self.of(context.question, reference.name)
        return Usage()

    def visit(self, context: Context, node: ast.expr, place: Place) -> None:
        if reading := reading_of(node, context.question.models):
            for name, setting in reading.settings.items():  # 'yes' makes a column one of labels
                if isinstance(word := fixed_value(context.plan, setting), str):
                    self.usage[spelled(name)].words.add(word)
            return
        self.named(context, node, place)
        if per := grouping_of(node):
            self.of(context.question, per).key = True
        for side, other in sides_of(node):
            usage = self.named(context, side, place)
            compared(usage, fixed_value(context.plan, other))
            usage.truth |= name_of(other) in TRUTHS
            usage.computed |= isinstance(other, ast.BinOp | ast.UnaryOp | ast.Call)
        self.note_arguments(context, node)
        for child in operands(node):
            if isinstance(node, ast.BoolOp) or child is getattr(node, "test", None):
                self.named(context, child, place).truth = True
            elif isinstance(node, CALCULATING) or function_of(node) in ON_NUMBERS:
                self.named(context, child, inside(node, place)).computed = True
            self.visit(context, child, inside(node, place))

    def note_arguments(self, context: Context, node: ast.expr) -> None:
        entry = entry_of(context, node)
        for child in arguments_of(context, node, "xkbs") if entry and entry.numeric else ():
            self.named(context, child, "unit").computed = True
        for child in arguments_of(context, node, "g"):
            self.named(context, child, "unit").key = True


def keys_of(question: Question) -> Iterator[str]:
    groups = (name for at, name in method_columns(question) if at[-1] != "shuffle")
    return filter(None, [*question.by, *question.units, *groups])


def compared(usage: Usage, value: object) -> None:
    if isinstance(value, str):
        usage.words.add(value)
    elif value is not None:
        usage.computed = True
