"""The compiled question: its parsed expressions, and what each name in them stands for."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from ..base import Location, Scalar
from ..expressions.evaluator import TRUTHS
from ..expressions.models.fits import model_columns, reading_of
from ..expressions.syntax import (
    BadExpression,
    Name,
    children_of,
    is_statistic,
    left_out_of,
    name_of,
    parse,
    spelled,
    walk,
)
from ..methods.entry import DETAILS
from ..plan.plan import Plan
from ..plan.questions import Question
from ..spelling import nearest
from .steps import person_columns

# Where an expression stands decides what its bare names mean.
#   row: `where`                          unit: `eligible`, tables, and inside a statistic
#   stratum: estimates, `decide`, gates   estimate: `rule`        overall: the rule over strata
Place = Literal["row", "unit", "stratum", "estimate", "overall"]
ReferenceKind = Literal["constant", "column", "by", "estimate", "own", "stratum", "count", "alpha"]

FIELDS = ("value", "low", "high", "p", "p_adjusted", "lost", "verdict")
STRATUM_FIELDS = ("n", "verdict")


class Reference(NamedTuple):
    kind: ReferenceKind
    name: str  # as registered
    owner: str | None = None  # a column's arm; the other question of an estimate or a stratum
    key: str | None = None  # None for a bare estimate, which is resampled


ALPHA = Reference("alpha", "alpha")


@dataclass(frozen=True, eq=False)
class Context:
    """A question or one of its parts, compiled. It depends on the plan, and never on data.

    Get it from `context_of`, and its estimates from `estimate_of`. Each attribute is worked out
    when first read, so that validation meets every mistake at its own place.
    """

    plan: Plan
    label: str  # `RQ4`, or `RQ4.matched`
    # Only of one specification of a question with `vary`:
    choices: Mapping[str, Scalar] = field(default_factory=dict)
    sampler: Context | None = None  # makes its sample, and that of others whose steps agree
    _resolved: dict[tuple[Name, Place], Reference] = field(default_factory=dict)
    _vocabularies: dict[Place, dict[Name, set[Reference]]] = field(default_factory=dict)
    _model_columns: dict[str, list[tuple[Location, str]]] = field(default_factory=dict)
    _flag_places: dict[str, Place] = field(default_factory=dict)

    @cached_property
    def parent(self) -> Question | None:
        whole = self.label in self.plan.questions
        return None if whole else self.plan.questions[self.label.rpartition(".")[0]]

    @cached_property
    def question(self) -> Question:
        if self.parent is None:
            return self.plan.questions[self.label]
        return self.parent.parts[self.label.rpartition(".")[2]]

    @property
    def root(self) -> str:
        return self.label if self.parent is None else self.label.rpartition(".")[0]

    @property
    def location(self) -> tuple[str, ...]:
        part = ("parts", self.label[len(self.root) + 1 :]) if self.parent else ()
        return "questions", self.root, *part

    @cached_property
    def expressions(self) -> dict[str, str]:
        """Each estimate that can be named. A part works its parent's out on its own rows."""
        owners = [self.parent, self.question] if self.parent else [self.question]
        return {name: owner.expression_of(name) for owner in owners for name in owner.estimates}

    @property
    def alpha(self) -> float:
        return self.question.alpha or self.plan.alpha

    def tree(self, estimate: str) -> ast.expr:
        return parse(self.expressions[estimate])

    @cached_property
    def where(self) -> ast.expr | None:
        return None if self.question.where is None else parse(self.question.where)

    @cached_property
    def eligible(self) -> ast.expr | None:
        return None if self.question.eligible is None else parse(self.question.eligible)

    @cached_property
    def gate(self) -> ast.expr | None:
        return None if self.question.gate is None else parse(self.question.gate)

    @cached_property
    def gate_references(self) -> list[Reference]:
        return [] if self.gate is None else list(self.references(self.gate, "stratum"))

    @cached_property
    def flags(self) -> dict[str, tuple[ast.expr, Place]]:
        """Each flag's condition, and what it marks."""
        flags = self.question.flags
        return {name: (parse(text), self.flag_place(text)) for name, text in flags.items()}

    @cached_property
    def tables(self) -> dict[str, dict[str, ast.expr]]:
        return {name: _parsed(columns) for name, columns in self.question.tables.items()}

    @cached_property
    def counts(self) -> dict[str, ast.expr]:
        """The conditions by which `overall` counts strata."""
        return _parsed(self.question.overall.count) if self.question.overall else {}

    @property
    def is_independent(self) -> bool:
        """Whether each arm is a sample of its own."""
        return bool(self.question.arms) and not self.question.units

    def with_parts(self) -> list[Context]:
        parts = [context_of(self.plan, f"{self.label}.{name}") for name in self.question.parts]
        return [self, *parts] if self.parent is None else [self]

    def resolve(self, name: Name, place: Place) -> Reference:
        if (name, place) not in self._resolved:
            self._resolved[name, place] = self._resolve(name, place)
        return self._resolved[name, place]

    def _resolve(self, name: Name, place: Place) -> Reference:
        if place not in self._vocabularies:
            self._vocabularies[place] = _by_spelling(self._meanings(place))
        head, is_dotted = name[0], len(name) > 1 and place != "row"
        others = _by_spelling(self._other_question(head)) if is_dotted else {}
        own, text = self._vocabularies[place], ".".join(name)
        found = own.get(name, set()) | others.get(name, set())
        if len(found) > 1:
            raise BadExpression(f"'{text}' has two meanings here. Rename one of them.")
        if found:
            return found.pop()
        if column := self._column(name, place):
            return column
        # Last, since a column, a constant or an estimate may well be called `alpha` or `se`.
        if name == ("alpha",) and place not in ("row", "unit"):
            return ALPHA
        *owner, last = list(name)
        for p in (own | others).get((*owner, "p"), ()) if last in DETAILS else ():
            if p.kind == "own" or p.key == "p":
                return p._replace(key=last) if p.key else p._replace(name=last)
        hint = nearest(text, map(".".join, [*own, *others]))
        if not hint and len(name) > 1:
            hint = nearest(name[0], map(spelled, [*self.question.arms, *self.plan.questions]))
        if not hint and len(name) > 1 and not self.question.arms:
            hint = f" If that is a column, write {spelled(text)}."
        if not hint and len(name) == 1 and place == "unit":
            hint = f" With arms, a column is written {next(iter(self.question.arms))}.{text}."
        elif not hint and len(name) == 1 and place == "stratum":
            hint = f" A column needs a statistic around it, such as mean({text})."
        raise BadExpression(f"'{text}' is not defined here.{hint}")

    def _column(self, name: Name, place: Place) -> Reference | None:
        arms = {spelled(arm): arm for arm in self.question.arms}
        if len(name) == 1 and (place == "row" or (place == "unit" and not arms)):
            return Reference("column", name[0])
        if len(name) == 2 and name[0] in arms and place not in ("row", "overall"):
            return Reference("column", name[1], arms[name[0]])
        arm, rest = (arms[name[0]], name[1:]) if name[0] in arms else (None, name)
        column = len(rest) > 1 and self._column((*name[: bool(arm)], "_".join(rest)), place)
        return column if column and self._is_measured(".".join(rest)) else None

    def _is_measured(self, column: str) -> bool:
        """A measure that reaches into JSON has dots in its name."""
        specs = (self.plan.experiments.get(name) for name in self.question.experiments)
        # Of an experiment with mistakes, `rows_are_data` is unknown, and the check is skipped.
        measuring = (each for each in specs if each and not each.rows_are_data)
        return any(column in (each.columns(each.levels()[0]) or ()) for each in measuring)

    def _meanings(self, place: Place) -> Iterator[tuple[Name, Reference]]:
        question = self.question
        yield from _named("constant", self.plan.constants)
        if place == "row":
            return
        if place == "overall":
            yield from _named("count", ["n", *(question.overall.count if question.overall else ())])
            return
        yield from _estimates((), None, self.expressions, bare=place != "unit")
        yield from _named("by", question.by)
        if question.from_:
            yield from (((spelled(a),), Reference("column", "value", a)) for a in question.arms)
        if place == "unit":
            yield from _named("column", question.units)
        elif place == "estimate":
            yield from _named("own", [*FIELDS[:-1], "n"])
        else:
            yield from _named("stratum", STRATUM_FIELDS)

    def _other_question(self, written: str) -> Iterator[tuple[Name, Reference]]:
        roots = [context_of(self.plan, q) for q in self.plan.questions if spelled(q) == written]
        for other in (each for root in roots for each in root.with_parts()):
            part = other.label[len(other.root) + 1 :]
            prefix = (spelled(other.root), spelled(part)) if part else (spelled(other.root),)
            if other.label != self.label:
                yield from _estimates(prefix, other.label, other.question.estimates, bare=True)
                for key in STRATUM_FIELDS:
                    yield (*prefix, key), Reference("stratum", key, other.label)

    @cached_property
    def person(self) -> list[str]:
        """The columns that tell people apart, if the plan names any."""
        return person_columns(self.plan, self.question)

    def references(self, node: ast.expr, place: Place) -> Iterator[Reference]:
        """What an expression names directly, and the columns of the models that it reads."""
        models = self.question.models
        for name, inner in placed_names(node, place, models):
            yield self.resolve(name, inner)
        for reading in filter(None, (reading_of(each, models) for each in walk(node))):
            columns = self.columns_of_model(reading.model)
            yield from (Reference("column", name) for _, name in columns)

    def columns_of_model(self, name: str) -> list[tuple[Location, str]]:
        if name not in self._model_columns:
            self._model_columns[name] = list(model_columns(self.question.models[name], self.person))
        return self._model_columns[name]

    def reached(self, node: ast.expr, place: Place) -> list[Reference]:
        """What it names, and what the estimates among those name in turn."""
        found = list(dict.fromkeys(self.references(node, place)))
        for reference in found:
            if reference.kind == "estimate" and reference.owner is None:
                further = self.references(self.tree(reference.name), "stratum")
                found.extend(new for new in dict.fromkeys(further) if new not in found)
        return found

    def _in_flag(self, name: Name) -> Reference:
        reference = self.resolve(name, "estimate")
        if reference == ALPHA or (reference.kind == "own" and reference.name in DETAILS):
            raise BadExpression(f"In a flag, '{reference.name}' is a column.")
        return reference

    def flag_place(self, text: str) -> Place:
        """A flag that names a column outside any statistic marks units; any other, estimates.

        Where there are arms, one that names its columns without an arm marks the rows of each.
        """
        if text not in self._flag_places:
            self._flag_places[text] = self._flag_place(text)
        return self._flag_places[text]

    def _flag_place(self, text: str) -> Place:
        try:
            outer = [n for n, place in placed_names(parse(text), "estimate") if place != "unit"]
            kinds = {self._in_flag(name).kind for name in outer}
        except BadExpression:
            return "row" if self._is_about_rows(text) else "unit"
        return "unit" if "column" in kinds and not self.question.from_ else "estimate"

    def _is_about_rows(self, text: str) -> bool:
        try:
            placed = list(placed_names(parse(text), "row"))
        except BadExpression:
            return False
        on_units = {name for name, _ in self._meanings("unit")}
        of_estimates = {name for name, _ in self._meanings("estimate")} - on_units
        is_bare = all(len(n) == 1 and at == "row" and n not in of_estimates for n, at in placed)
        has_arms = bool(self.question.arms) and not self.question.from_
        return has_arms and is_bare and any(name not in on_units for name, _ in placed)


def _parsed(texts: Mapping[str, str]) -> dict[str, ast.expr]:
    return {name: parse(text) for name, text in texts.items()}


def _by_spelling(meanings: Iterable[tuple[Name, Reference]]) -> dict[Name, set[Reference]]:
    found: dict[Name, set[Reference]] = {}
    for spelling, reference in meanings:
        found.setdefault(spelling, set()).add(reference)
    return found


def _named(kind: ReferenceKind, names: Iterable[str]) -> Iterator[tuple[Name, Reference]]:
    return (((spelled(name),), Reference(kind, name)) for name in names)


def _estimates(
    prefix: Name, owner: str | None, names: Iterable[str], *, bare: bool
) -> Iterator[tuple[Name, Reference]]:
    for name in names:
        if bare:
            yield (*prefix, spelled(name)), Reference("estimate", name, owner)
        for key in FIELDS:
            yield (*prefix, spelled(name), key), Reference("estimate", name, owner, key)


def constants_of(plan: Plan) -> dict[Name, Scalar]:
    return {(spelled(name),): value for name, value in plan.constants.items()}


def fixed_value(plan: Plan, node: ast.expr) -> object:
    """That of a literal or a constant; None for anything else."""
    if isinstance(node, ast.Name):
        return constants_of(plan).get((node.id,))
    return node.value if isinstance(node, ast.Constant) else None


def is_worded(plan: Plan, node: ast.expr) -> bool:
    """Tell whether an expression is a text of the plan, or an `a if c else b` that may pick one."""
    if isinstance(node, ast.IfExp):
        return is_worded(plan, node.body) or is_worded(plan, node.orelse)
    return isinstance(fixed_value(plan, node), str)


def placed_names(
    node: ast.expr, place: Place, models: Container[str] = ()
) -> Iterator[tuple[Name, Place]]:
    reading = reading_of(node, models)
    if (name := name_of(node)) and name not in TRUTHS:
        yield name, place
    for child in reading.settings.values() if reading else children_of(node):
        yield from placed_names(child, inside(node, place), models)


def inside(node: ast.expr, place: Place) -> Place:
    if left_out_of(node):
        return "stratum"
    return "unit" if is_statistic(node) else place


@dataclass(frozen=True)
class PlanIdentity:
    """A plan as a key. It has no hash of its own."""

    id: int
    plan: Plan = field(compare=False)


@lru_cache(maxsize=64)
def _compiled_so_far(_: PlanIdentity) -> dict[str, Context]:
    return {}


def context_of(plan: Plan, label: str) -> Context:
    """Give the one compiled form of a question, or of a part such as `RQ4.matched`."""
    compiled = _compiled_so_far(PlanIdentity(id(plan), plan))
    if label not in compiled:
        compiled[label] = Context(plan, label)
    return compiled[label]


def contexts_of(plan: Plan) -> list[Context]:
    """Give every question, each followed by its parts."""
    contexts = []
    for name in plan.questions:
        contexts += context_of(plan, name).with_parts()
    return contexts
