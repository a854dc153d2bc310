"""Whether each expression of a question makes sense where it stands."""

import ast
import re
from collections.abc import Iterator

from ..base import Problem
from ..compiled.forms import method_of
from ..compiled.names import ALPHA, Context, Reference, context_of, fixed_value, inside
from ..compiled.shapes import shape_of
from ..compiled.uses import Use, uses_of
from ..expressions.evaluator import TRUTHS
from ..expressions.models.fits import reading_of
from ..expressions.syntax import (
    BadExpression,
    children_of,
    function_of,
    is_condition,
    is_ordering,
    is_statistic,
    name_of,
    operands,
    sides_of,
    spelled,
    walk,
)
from ..loading.invalid import InvalidRead
from ..methods.entry import DETAILS
from ..plan.questions import Question
from ..results.analysis import NOT_TESTED
from ..spelling import nearest
from .readings import check_reading
from .rules import check_single_condition, check_single_value

_NUMBER = re.compile(r"\s*[-+]?(?!0\d)\d*[.,]?\d+\s*")  # `007` is a name
IN_A_CASE = {"case": check_single_condition, "figure": check_single_value}
_INTERVAL = ("low", "high", "lost")
# What is known of the question's own estimates by the time that each kind of expression is read.
_READABLE = {
    "gate": (),
    "eligible": (),
    "against": (),
    "estimate": (None, "value"),
    "keep": (None, "value"),
    "when": (None, "value", *_INTERVAL),
}


def use_problems(context: Context) -> Iterator[Problem]:
    for use in uses_of(context):
        if use.role in IN_A_CASE and not _is_sound(use):
            continue  # reported with the rule
        try:
            _check(context, use)
        except InvalidRead:
            continue
        except BadExpression as error:
            where = f"In the rule's case '{use.text}': " if use.role in IN_A_CASE else ""
            yield Problem(use.location, f"{where}{error}")


def _is_sound(use: Use) -> bool:
    try:
        IN_A_CASE[use.role](use.text)
    except BadExpression:
        return False
    return True


def _check(context: Context, use: Use) -> None:
    node = use.tree
    if use.role == "count":
        check_single_condition(use.text)
    if use.role == "where" and any(map(is_statistic, walk(node))):
        raise BadExpression("`where` sees one row at a time. Use `eligible` for a statistic.")
    own = [name for name in map(function_of, walk(node)) if name in context.question.functions]
    if own and use.role != "estimate":  # so that `verify` can check all else without running it
        raise BadExpression(f"{own[0]}() can stand only in an estimate. Make one, and name that.")
    for reading in filter(None, (reading_of(n, context.question.models) for n in walk(node))):
        if use.role != "estimate":
            raise BadExpression(f"{reading.function}() can stand only in an estimate. Name that.")
        check_reading(context, reading)
    shape = shape_of(context, node, use.place)
    if use.role in ("where", "eligible") and not shape:
        raise BadExpression("This reads no column. A constant hides a column of the same name.")
    if use.place == "unit" and shape and shape.per:
        raise BadExpression("This gives one value per group, and one per unit is needed.")
    if shape and use.place not in ("row", "unit"):
        raise BadExpression(
            "This gives one value per unit, and one in all is needed. "
            "Put a statistic around it, such as mean()."
        )
    if use.role in ("gate", "when", "keep") and not is_condition(node):
        raise BadExpression(f"'{use.text}' is no condition. Compare it with something.")
    for reference in context.reached(node, use.place):
        if reference == ALPHA and use.role == "estimate":
            raise BadExpression(
                "`alpha` is for rules and conditions. A column needs a statistic around it, "
                "such as mean(alpha)."
            )
        _check_inherited(context, reference)
        _check_order(use, reference)
        _check_exists(context, use, reference)
    if use.role != "table" and _text(context, node) is not None:
        raise BadExpression("This is only text. Remove the inner quotes.")
    _check_text(context, use, node)


def _check_inherited(context: Context, reference: Reference) -> None:
    """A part works its parent's estimate out with its own models, which may be others."""
    kind, name, owner, _ = reference
    if kind == "estimate" and not owner and name not in context.question.estimates:
        node, models = context.tree(name), context.question.models
        for each in walk(node) if context.parent and context.parent.models else ():
            if reading := reading_of(each, models):
                check_reading(context, reading)
            elif context.parent and reading_of(each, context.parent.models):
                raise BadExpression(f"{name} reads a model that this part does not have.")


def _check_order(use: Use, reference: Reference) -> None:
    kind, name, owner, key = reference
    is_verdict = key == "verdict" or (kind, name) == ("stratum", "verdict")
    if owner is not None or not (kind == "estimate" or is_verdict):
        return
    if use.role in _READABLE:
        is_known = kind == "estimate" and key in _READABLE[use.role]
    elif use.role in IN_A_CASE:  # `decide` comes after the rules of the estimates
        is_known = not is_verdict or (kind == "estimate" and use.place == "stratum")
    else:
        is_known = True
    if not is_known:
        text = f"{name}.{key}" if key else name
        raise BadExpression(f"'{text}' is worked out after this, so it cannot be read here.")


def _check_exists(context: Context, use: Use, reference: Reference) -> None:
    kind, name, owner, key = reference
    if kind == "own":
        key, name = name, str(use.estimate or "")
    other = context_of(context.plan, owner) if owner and kind != "column" else context
    if other is not context:
        _check_strata(context, other, use, reference)
    if kind == "stratum" and name == "verdict" and not _verdict_rule(other, reference):
        hint = _estimate_verdict(other, is_elsewhere=other is not context)
        raise BadExpression(f"{other.label} has no verdict: it has no `decide` or `overall`.{hint}")
    if kind in ("own", "estimate") and name and (lacks := _lacks(other.question, name, key)):
        raise BadExpression(f"This reads the `{key}` of {name}, which has no {lacks}.")


def _estimate_verdict(owner: Context, *, is_elsewhere: bool) -> str:
    prefix = owner.label.split(".") if is_elsewhere else []
    judged = filter(owner.question.rule_of, owner.question.estimates)
    names = [".".join(map(spelled, [*prefix, name, "verdict"])) for name in judged]
    return f" Did you mean {' or '.join(names[:3])}?" if names else ""


def _lacks(question: Question, name: str, key: str | None) -> str | None:
    if name not in question.estimates:  # a part knows only the value of its parent's estimate
        return None if key in (None, "value") else "interval, test or rule in this part"
    if key in _INTERVAL and not question.interval_of(name):
        return "`interval`"
    if key in ("p", "p_adjusted") and not question.test_of(name):
        return "`test`"
    if key in DETAILS and not _gives(question, name, key):
        return "`test` or `interval` that gives one"
    if key == "p_adjusted" and not question.adjust:
        return "`adjust`"
    return "`rule`" if key == "verdict" and not question.rule_of(name) else None


def _gives(question: Question, name: str, detail: str) -> bool:
    test, interval = question.test_of(name), question.interval_of(name)
    if test and detail not in method_of(test).lacks:
        return True
    if not interval or detail == "statistic" or (test and detail == "df"):
        return False
    return detail not in method_of(interval).lacks if interval.method else detail == "se"


def _check_strata(context: Context, other: Context, use: Use, reference: Reference) -> None:
    if not other.question.is_defined:
        raise BadExpression(f"{other.label} is only announced, so nothing of it can be read yet.")
    if reference[:2] == ("stratum", "verdict") and other.question.overall:
        return
    if other.question.vary:
        raise BadExpression(
            f"{other.label} has one result for each specification of its `vary`. Give it an "
            "`overall` verdict, and read that."
        )
    ours = [] if use.place == "overall" else context.question.by
    if extra := [name for name in other.question.by if name not in ours]:
        raise BadExpression(
            f"{other.label} has one result for each {' and '.join(extra)}, and nothing here says "
            "which to read. Use the same `by`, or give it an `overall` verdict and read that."
        )


def _verdict_rule(owner: Context, reference: Reference) -> str | None:
    """The rule whose verdict a name stands for."""
    question = owner.question
    if reference.key == "verdict":
        return question.rule_of(reference.name)
    if reference[:2] != ("stratum", "verdict"):
        return None
    return question.overall.rule if reference.owner and question.overall else question.decide


def _check_text(context: Context, use: Use, node: ast.expr) -> None:
    """Text is only compared; a misspelt verdict would otherwise be a condition that never holds."""
    children = [] if reading_of(node, context.question.models) else operands(node)
    words = [word for child in children if (word := _text(context, child)) is not None]
    takes_text = isinstance(node, ast.Compare) or function_of(node) in context.question.functions
    if words and not takes_text:
        text = next(child for child in children if _text(context, child) is not None)
        raise BadExpression(f"Text can be compared, but it is not a number.{_mend(context, text)}")
    for side, other in sides_of(node) if words else ():
        _check_sides(context, use, node, side, other)
    for name in filter(None, map(name_of, children)) if words and is_condition(node) else ():
        if name not in TRUTHS:
            _check_verdicts(context, context.resolve(name, inside(node, use.place)), words)
    for child in children_of(node) if children else ():
        _check_text(context, use._replace(place=inside(node, use.place)), child)


def _check_sides(context: Context, use: Use, node: ast.expr, *sides: ast.expr) -> None:
    for text, other in (sides, sides[::-1]):
        if (word := _text(context, text)) is None:
            continue
        if _is_number(context, use, other):
            message = f"'{ast.unparse(other)}' is a number, and is compared with text."
            raise BadExpression(message + _mend(context, text))
        if is_ordering(node) and _NUMBER.fullmatch(word):
            message = "Text is ordered letter by letter, which puts '10' before '9'."
            raise BadExpression(message + _mend(context, text))


def _is_number(context: Context, use: Use, node: ast.expr) -> bool:
    """Whatever the data are."""
    if (name := name_of(node)) is None or name in TRUTHS:
        return _text(context, node) is None
    kind, label, _, key = context.resolve(name, use.place)
    if kind == "constant":
        return _text(context, node) is None
    return kind not in ("column", "by") and (key or label) != "verdict"


def _mend(context: Context, text: ast.expr) -> str:
    word = str(_text(context, text))
    origin = f" The constant {ast.unparse(text)} is the text {word!r}." if name_of(text) else ""
    number = word.strip().replace(",", ".")
    return origin + (f" Write {number}, without quotes." if _NUMBER.fullmatch(word) else "")


def _text(context: Context, node: ast.expr) -> str | None:
    value = fixed_value(context.plan, node)
    return value if isinstance(value, str) else None


def _check_verdicts(context: Context, reference: Reference, words: list[str]) -> None:
    if reference.kind not in ("estimate", "stratum"):
        return
    owner = context_of(context.plan, reference.owner) if reference.owner else context
    if (name := _verdict_rule(owner, reference)) is None:
        raise BadExpression(f"'{reference.name}' is a number, and is compared with text.")
    rule = context.plan.rules.get(name)
    verdicts = [NOT_TESTED, *(case.verdict for case in rule.cases)] if rule else words
    for word in words:
        if word not in verdicts:
            raise BadExpression(f"The rule '{name}' never gives '{word}'.{nearest(word, verdicts)}")
