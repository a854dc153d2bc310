"""Every expression and rule that a question uses, and where it stands."""

import ast
import contextlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ..base import Location, Scalar
from ..expressions.models.fits import formulas_of, model_groups
from ..expressions.syntax import BadExpression, Name, grouping_of, name_of, parse, spelled, walk
from ..methods.entry import DETAILS, listed
from ..plan.questions import Question, Rule
from ..spelling import closest, name_key
from .names import ALPHA, Context, Place, Reference, constants_of, context_of, placed_names
from .shapes import arguments_of

Role = Literal[
    "gate", "where", "eligible", "estimate", "when", "keep", "flag", "table", "count", "against"
]

# The columns that `from` gives, besides the `by` columns of its source.
DERIVED = ("estimate", "value", "low", "high", "lost", "bias", "p", "p_adjusted", "verdict", "n")
_GROUPINGS = [
    *(("interval", key) for key in ("cluster", "blocks", "within", "order")),
    *(("test", key) for key in ("per", "within")),
]


class Use(NamedTuple):
    location: Location
    text: str
    place: Place
    role: Role | Literal["case", "figure"]
    estimate: str | None = None  # the one that a rule judges

    @property
    def tree(self) -> ast.expr:
        return parse(self.text)


class RuleUse(NamedTuple):
    location: Location
    name: str
    place: Place
    estimate: str | None = None


def derived_columns(context: Context) -> list[str]:
    """With `se` and its like, unless a constant or a `by` column of the source has that name."""
    source = context.question.from_
    by = context_of(context.plan, source.question).question.by if source else []
    taken = set(map(name_key, [*by, *context.plan.constants]))
    return [*DERIVED, *(name for name in DETAILS if name not in taken)]


def uses_of(context: Context) -> Iterator[Use]:
    question = context.question
    if question.gate is not None:
        yield Use(("gate",), question.gate, "stratum", "gate")
    if question.where is not None:
        yield Use(("where",), question.where, "row", "where")
    if question.eligible is not None:
        yield Use(("eligible",), question.eligible, "unit", "eligible")
    for name in question.estimates:
        yield from _estimate_uses(question, name)
    for name, text in question.flags.items():
        yield Use(("flags", name), text, context.flag_place(text), "flag")
    for table, columns in question.tables.items():
        for name, text in columns.items():
            yield Use(("tables", table, name), text, "unit", "table")
    for name, text in question.overall.count.items() if question.overall else ():
        yield Use(("overall", "count", name), text, "stratum", "count")
    for use in rules_of(question):
        rule = context.plan.rules.get(use.name) or _rule_meant(context, use.name)
        for case in rule.cases if rule else ():
            if case.when is not None:
                yield Use(use.location, case.when, use.place, "case", use.estimate)
            for text in case.report.values():
                yield Use(use.location, text, use.place, "figure", use.estimate)


def _rule_meant(context: Context, name: str) -> Rule | None:
    """A misspelt name is reported on its own, and must not hide the mistakes in the rule."""
    return context.plan.rules.get(closest(name, context.plan.rules) or name)


def _estimate_uses(question: Question, name: str) -> Iterator[Use]:
    yield Use(("estimates", name), question.expression_of(name), "stratum", "estimate")
    interval, location = question.interval_of(name), location_of(question, name, "interval")
    if interval and interval.when is not None:
        yield Use((*location, "when"), interval.when, "stratum", "when")
    if interval and interval.keep is not None:
        yield Use((*location, "keep"), interval.keep, "stratum", "keep")
    if (test := question.test_of(name)) and isinstance(test.against, str):
        yield Use(
            (*location_of(question, name, "test"), "against"), test.against, "stratum", "against"
        )


def rules_of(question: Question) -> Iterator[RuleUse]:
    for name in question.estimates:
        if rule := question.rule_of(name):
            yield RuleUse(location_of(question, name, "rule"), rule, "estimate", name)
    if question.decide:
        yield RuleUse(("decide",), question.decide, "stratum")
    if question.overall:
        yield RuleUse(("overall", "rule"), question.overall.rule, "overall")


def rule_constants(context: Context, rule: str) -> dict[Name, Scalar]:
    """Give the names that the plan fixes for one of a question's rules: constants, and `alpha`."""
    varied = {(spelled(name),) for name in context.question.vary}
    constants = {name: x for name, x in constants_of(context.plan).items() if name not in varied}
    places: list[Place] = [use.place for use in rules_of(context.question) if use.name == rule]
    with contextlib.suppress(BadExpression):  # two things of the plan's own are called so
        if all(context.resolve(("alpha",), place) == ALPHA for place in places):
            constants[("alpha",)] = context.alpha
    return constants


def location_of(question: Question, estimate: str, key: str) -> Location:
    """Where an estimate's interval, test or rule is written."""
    own = question.estimates[estimate]
    is_own = not isinstance(own, str) and key in own.model_fields_set
    return ("estimates", estimate, key) if is_own else (key,)


@lru_cache(maxsize=1024)
def references_of(context: Context) -> tuple[Reference, ...]:
    """All that a question names. A faulty name is passed over: validation reports it."""
    found: dict[Reference, None] = {}
    pending: list[tuple[str, Place]] = [(use.text, use.place) for use in uses_of(context)]
    pending = list(dict.fromkeys(pending))  # the cases of a rule come once for each estimate
    for text, place in pending:
        for reference in _readable(context, text, place):
            if reference not in found and reference.kind == "estimate" and not reference.owner:
                pending.append((context.expressions[reference.name], "stratum"))
            found[reference] = None
    return tuple(found)


def _readable(context: Context, text: str, place: Place) -> Iterator[Reference]:
    try:
        yield from context.references(parse(text), place)
    except BadExpression:
        return


def read_by(context: Context) -> list[str]:
    """The other questions and parts that it reads directly."""
    source = [context.question.from_.question] if context.question.from_ else []
    named = [r.owner for r in references_of(context) if r.owner and r.kind != "column"]
    return list(dict.fromkeys(source + named))


@lru_cache(maxsize=1024)
def bare_constants(context: Context) -> list[str]:
    """The constants that stand where a column of the same name could be meant."""
    places = ("row",) if context.question.arms else ("row", "unit")
    named = (r.name for r in references_of(context) if r.kind == "estimate" and not r.owner)
    inherited = (Use((), context.expressions[name], "stratum", "estimate") for name in named)
    uses = {(use.text, use.place): use for use in (*uses_of(context), *inherited)}.values()
    placed = (each for use in uses for each in placed_names(use.tree, use.place))
    found = (context.resolve(name, place) for name, place in placed if place in places)
    return list(dict.fromkeys(r.name for r in found if r.kind == "constant"))


def grouping_columns(context: Context) -> Iterator[str]:
    """The columns whose values tell strata, units or groups apart."""
    question = context.question
    yield from (*question.by, *question.units)
    yield from (name for _, name in method_columns(question))
    for model in question.models.values():
        for formula in formulas_of(model):
            yield from (*formula.predictors, *model_groups(model, context.person))
        yield from listed(model.repeated)
    trees = dict.fromkeys(use.tree for use in uses_of(context))
    nodes = [node for tree in trees for node in walk(tree)]
    yield from filter(None, map(grouping_of, nodes))
    labels = (name_of(each) for node in nodes for each in arguments_of(context, node, "g"))
    yield from (context.resolve(name, "unit").name for name in labels if name)


def method_columns(question: Question) -> Iterator[tuple[Location, str]]:
    """The columns that intervals and tests name."""
    for name in question.estimates:
        methods = {"interval": question.interval_of(name), "test": question.test_of(name)}
        if (test := question.test_of(name)) and (shuffled := question.shuffled_by(test)[1]):
            yield (*location_of(question, name, "test"), "shuffle"), shuffled
        for key, setting in _GROUPINGS:
            for column in listed(getattr(methods[key], setting, None)):
                yield (*location_of(question, name, key), setting), column


def columns_of(context: Context) -> Iterator[tuple[Location, str]]:
    """Every column that the question names, and where."""
    question = context.question
    for key in ("by", "units", "equal"):
        yield from (((key, index), name) for index, name in enumerate(getattr(question, key)))
    yield from ((("arms", arm, name), name) for arm, each in question.arms.items() for name in each)
    yield from method_columns(question)
    modelled = set()
    for name in question.models:
        with contextlib.suppress(BadExpression):
            for location, column in context.columns_of_model(name):
                modelled.add(column)
                yield ("models", name, *location), column
    for use in uses_of(context):
        with contextlib.suppress(BadExpression):
            reached = context.reached(use.tree, use.place)
            yield from ((use.location, per) for n in walk(use.tree) if (per := grouping_of(n)))
            read = (r.name for r in reached if r.kind == "column")
            yield from ((use.location, name) for name in read if name not in modelled)
