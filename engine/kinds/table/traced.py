"""The use of a sample's columns, traced back through its steps to the columns of the file."""

import ast
from collections.abc import Collection

from ....spec.expressions.evaluator import TRUTHS
from ....spec.expressions.names import Context, Place, fixed_value
from ....spec.expressions.steps import (
    PlacedStep,
    columns_read,
    constants_in,
    groups_of,
    steps_behind,
    unit_names,
)
from ....spec.expressions.syntax import function_of, name_of, operands, parse, spelled, walk
from ....spec.expressions.uses import columns_of
from ....spec.methods.statistics import STATISTICS
from ....spec.model.base import Location
from ....spec.model.plan import Plan
from ....spec.model.samples import (
    AddStep,
    FirstStep,
    FunctionStep,
    KeepStep,
    RecodeStep,
    StackStep,
    SummariseStep,
    chain_of,
)
from ....spec.spelling import loosely
from ...data.tables.typed import Usage
from .usage import Usages


class FileUsages(Usages):
    """Of all these questions, with or without a sample."""

    def __init__(self, plan: Plan, experiment: str, questions: Collection[str]) -> None:
        self.places: dict[str, Location] = {}  # where the plan names a column that must be there
        self.made: list[str] = []  # the columns that steps make
        self.every = False  # a function is given all columns
        super().__init__(plan, experiment, questions)

    def add(self, context: Context) -> None:
        if context.question.sample is None:
            super().add(context)
            named = {spelled(name): (*context.location, *at) for at, name in columns_of(context)}
            self.places = {key: named[key] for key in named if key in self.required} | self.places
            return
        traced = Traced(context)
        for key, name in traced.names.items():
            self.names.setdefault(key, name)
            merge(self.usage[key], traced.usage[key])
        if isinstance(context.question.start.experiment, str):
            self.required |= traced.places.keys()
            self.places = traced.places | self.places
        self.made += traced.made
        self.every |= traced.every


class Traced(Usages):
    """Goes from one question back over the steps. A column that a step makes is not the file's."""

    def __init__(self, context: Context) -> None:
        plan, question = context.plan, context.question
        self.context, self.in_steps, self.every = context, False, False
        super().__init__(plan, "", ())
        self.add(context)
        self.places: dict[str, Location] = {}
        for where, name in columns_of(context):
            self.note(name, (*context.location, *where))
        self.in_steps, steps = True, steps_behind(plan, question.sample)
        self.made = [name for each in steps for name in each.step.made()]
        for placed in reversed(steps):
            self.undo(placed)
        for name in unit_names(plan, question.sample) or question.units:  # for the flow
            if loosely(name) not in map(loosely, self.made):
                self.of(question, name).key = True
        for label, sample in () if self.every else chain_of(plan.samples, question.sample).items():
            for index, name in enumerate(sample.units):
                self.note(name, ("samples", label, "units", index))

    def named(self, context: Context, node: ast.expr, place: Place) -> Usage:
        if not self.in_steps:
            return super().named(context, node, place)
        name = name_of(node)
        if name and name not in TRUTHS and fixed_value(context.plan, node) is None:
            return self.column(name[0])
        return Usage()

    def note_arguments(self, context: Context, node: ast.expr) -> None:
        if not self.in_steps:
            super().note_arguments(context, node)
        elif (entry := STATISTICS.get(function_of(node) or "")) and entry.numeric:
            for child in operands(node):
                self.named(context, child, "row").computed = True

    def column(self, name: str) -> Usage:
        return self.of(self.context.question, name)

    def taken(self, name: str) -> Usage:
        """What was asked of a column after the step that makes it."""
        usage = Usage()
        for key in self.spellings.pop(loosely(name), ()):
            merge(usage, self.usage.pop(key, Usage()))
            del self.names[key]
            self.places.pop(key, None)
        return usage

    def undo(self, placed: PlacedStep) -> None:
        match step := placed.step:
            case KeepStep():
                self.read(step.keep).truth = True
            case AddStep():
                for name, text in reversed(step.add.items()):
                    later = self.taken(name)
                    merge(self.read(text), later)  # a plain copy is typed by its use
            case RecodeStep():
                for name in step.recode:
                    is_verbatim = self.taken(name).verbatim
                    self.column(name).words = labels_of(step)
                    self.column(name).verbatim = is_verbatim
            case SummariseStep():
                for name in step.made():
                    self.taken(name)
                for text in step.summarise.values():
                    self.read(text)
                self.keys(step.by)
            case StackStep():
                _, later = map(self.taken, step.into)
                for name in step.stack:
                    merge(self.column(name), later)
            case FirstStep():
                self.keys([*step.by, *step.per])
            case FunctionStep():
                for name in list(self.names):
                    self.taken(name)
                self.every = True
        for where, name in columns_read(self.context.plan, step):
            self.note(name, (*placed.location, *where))

    def read(self, text: str) -> Usage:
        """Notes an expression's uses. Gives that of the column, if it is no more than one."""
        node = parse(text)
        self.visit(self.context, node, "row")
        self.keys([name for part in walk(node) for name in groups_of(part)])
        for name in constants_in(self.context.plan, node):  # if it is there, for the step to refuse
            self.mention(name)
        return self.named(self.context, node, "row")

    def keys(self, names: list[str]) -> None:
        for name in names:
            self.column(name).key = True

    def note(self, name: str, location: Location) -> None:
        if spelled(name) in self.names:
            self.places[spelled(name)] = location


def labels_of(step: RecodeStep) -> set[str]:
    """None if all are numbers, so that `1` also recodes `1.0`."""
    try:
        [float(label) for label in step.values]
    except ValueError:
        return set(step.values)
    return set()


def merge(usage: Usage, other: Usage) -> None:
    for key, value in vars(other).items():
        setattr(usage, key, getattr(usage, key) | value)
