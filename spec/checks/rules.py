"""Mistakes in a rule itself. What its names mean depends on the question, and is checked there."""

from collections.abc import Iterator
from contextlib import suppress

from ..base import Problem, Scalar
from ..compiled.deciding import decide, names_read
from ..compiled.names import constants_of, contexts_of
from ..compiled.shapes import check_call
from ..compiled.uses import rule_constants
from ..expressions.syntax import (
    BadExpression,
    Name,
    function_of,
    is_condition,
    is_statistic,
    parse,
    spelled,
    walk,
)
from ..loading.invalid import InvalidRead
from ..plan.plan import Plan
from ..plan.questions import Case, Example, Rule
from ..results.analysis import NOT_COMPUTED, NOT_TESTED
from ..spelling import nearest


def rule_problems(rule: Rule, plan: Plan) -> Iterator[Problem]:
    problems = [
        Problem(("cases", index, *location), message)
        for index, case in enumerate(rule.cases)
        for location, message in _case_problems(case, is_last=index == len(rule.cases) - 1)
    ]
    yield from problems
    for index, example in () if problems else enumerate(rule.examples):
        for location, message in _example_problems(example, rule, plan):
            yield Problem(("examples", index, *location), message)


def _case_problems(case: Case, *, is_last: bool) -> Iterator[Problem]:
    if case.verdict in (NOT_COMPUTED, NOT_TESTED):
        yield Problem(("verdict",), f"'{case.verdict}' is prereg's own verdict. Choose another.")
    if is_last and case.when is not None:
        message = "The last case has no condition. Add one for all else: {verdict: inconclusive}."
        yield Problem(("when",), message)
    if not is_last and case.when is None:
        yield Problem((), "Only the last case goes without `when`: none after it could be reached.")
    try:
        if case.when is not None:
            check_single_condition(case.when)
    except BadExpression as error:
        yield Problem(("when",), str(error))
    for name, text in case.report.items():
        try:
            check_single_value(text)
        except BadExpression as error:
            yield Problem(("report", name), str(error))


def check_single_value(text: str) -> None:
    for node in walk(parse(text)):
        check_call(node, set())
        if is_statistic(node):
            raise BadExpression(
                f"{function_of(node)}() cannot stand here. Make it an estimate, and name that."
            )


def check_single_condition(text: str) -> None:
    check_single_value(text)
    if not is_condition(parse(text)):
        raise BadExpression(f"'{text}' is no condition. Compare it with something.")


def _default_alpha(rule: Rule, plan: Plan) -> dict[Name, Scalar]:
    """Give an example the plan's `alpha`, unless a question means its own thing by that name."""
    name = next(name for name, each in plan.rules.items() if each is rule)
    with suppress(InvalidRead):
        if any(("alpha",) not in rule_constants(each, name) for each in contexts_of(plan)):
            return {}
    return {("alpha",): plan.alpha}


def _example_problems(example: Example, rule: Rule, plan: Plan) -> Iterator[Problem]:
    constants = constants_of(plan)
    given = {tuple(map(spelled, name.split("."))): value for name, value in example.given.items()}
    read = [".".join(name) for name in names_read(rule)]
    for written, name in zip(example.given, given, strict=False):
        if name in constants:
            yield Problem(("given", written), f"'{written}' is a constant; it keeps its value.")
        elif ".".join(name) not in read and name[-1] not in ("value", "low", "high", "p", "n"):
            message = f"The rule does not read '{written}'.{nearest(written, read)}"
            yield Problem(("given", written), message)
    try:
        verdict, reason, _ = decide("", rule, (_default_alpha(rule, plan) | given | constants).get)
    except BadExpression as error:
        yield Problem(("given",), str(error))
        return
    if verdict != example.verdict:
        message = f"The rule gives {verdict} here, not {example.verdict}."
        yield Problem(("verdict",), f"{message} {reason or 'Correct the rule or the example.'}")
