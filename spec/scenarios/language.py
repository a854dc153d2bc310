"""The functions of a scenario's columns, and the values that its other expressions have."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..base import Scalar
from ..expressions.evaluator import Scalars
from ..expressions.syntax import MAX_LENGTH, BadExpression, parse, spelled
from ..plan.plan import Plan

Given = Mapping[str, Scalar]


class Signature(NamedTuple):
    written: str
    counts: Sequence[int]  # of its arguments


DRAWS = {
    "normal": Signature("mean, sd", [2]),
    "lognormal": Signature("mean of the log, sd of the log", [2]),
    "uniform": Signature("low, high", [2]),
    "exponential": Signature("mean", [1]),
    "bernoulli": Signature("probability", [1]),
    "poisson": Signature("mean", [1]),
    "choice": Signature("value, value, ...", range(1, MAX_LENGTH)),
}
SWITCHES = {
    "where": Signature("condition, value, otherwise", [2, 3]),
    "cut": Signature("x, value, limit, value, ...", range(4, MAX_LENGTH, 2)),
}


def assumed(plan: Plan, *values: Mapping[str, Any]) -> dict[str, Any]:
    """The constants and these values, by their names in an expression."""
    return {spelled(name): x for each in (plan.constants, *values) for name, x in each.items()}


def number_of(written: str | float, values: Mapping[str, Any]) -> float:
    value = Scalars(lambda name: values[name[0]]).evaluate(parse(str(written)))
    if isinstance(value, str):
        raise BadExpression(f"It must be a number, and is the text {value!r}.")
    return value


def levels_of(factor: int | str | list[Scalar], values: Mapping[str, Any]) -> Sequence[Scalar]:
    if isinstance(factor, list):
        return factor
    count = number_of(factor, values)
    if not 1 <= count < 2**53 or abs(count - round(count)) > 1e-9:
        raise BadExpression(f"A number of rows is a whole number from 1 up, and this is {count:g}.")
    return range(1, round(count) + 1)
