"""The value that a test's null hypothesis gives its estimate."""

from ..methods.tests import Test
from .evaluator import Scalars
from .names import Context, constants_of
from .syntax import BadExpression, parse


def null_value(context: Context, test: Test, default: float = 0.0) -> float:
    if not isinstance(test.against, str):
        return default if test.against is None else float(test.against)
    value = Scalars(constants_of(context.plan).get).evaluate(parse(test.against))
    if isinstance(value, str) or value != value:
        raise BadExpression("`against` is a number, or is worked out from `constants` alone.")
    return value
