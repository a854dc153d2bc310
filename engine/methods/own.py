"""Intervals and tests that the estimate brings with it."""

from ...spec.expressions.syntax import function_of, parse
from ...spec.methods.statistics import STATISTICS
from ...spec.methods.tests import Test
from ..analysis.scope import Observed
from .base import Figures, function_at


def statistics_test(scope: Observed, name: str, _test: Test) -> Figures:
    call = parse(scope.context.expressions[name])
    return function_at(STATISTICS[str(function_of(call))].test)(scope, call)
