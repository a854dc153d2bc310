"""Intervals and tests that the estimate brings with it."""

import math
from collections.abc import Sequence

from ...spec.expressions.syntax import function_of, parse
from ...spec.methods.entry import DETAILS
from ...spec.methods.intervals import Interval
from ...spec.methods.statistics import STATISTICS
from ...spec.methods.tests import Test
from ..analysis.own_calls import options_of
from ..analysis.scope import Observed
from .base import Figures, Undefined, function_at


def statistics_test(scope: Observed, name: str, _test: Test) -> Figures:
    call = parse(scope.context.expressions[name])
    return function_at(STATISTICS[str(function_of(call))].test)(scope, call)


def interval(scope: Observed, name: str, interval: Interval) -> Figures:
    found = _returned(scope, name, interval, ("low", "high"), ("se", "df"))
    if found.low > found.high:
        raise Undefined("The function's `low` lies above its `high`.")
    return found


def test(scope: Observed, name: str, test: Test) -> Figures:
    found = _returned(scope, name, test, ("p",), DETAILS)
    if not 0 <= found.p <= 1:
        raise Undefined("The function's `p` is not between 0 and 1.")
    return found


def _returned(
    scope: Observed,
    name: str,
    settings: Interval | Test,
    needed: Sequence[str],
    others: Sequence[str],
) -> Figures:
    call = parse(scope.context.expressions[name])
    found = scope.own_figures(call, **options_of(scope.context, settings))
    for key in needed:
        if not math.isfinite(found.get(key, math.nan)):
            raise Undefined(f"{function_of(call)}() returned no mapping with a finite '{key}'.")
    return Figures(**{key: found[key] for key in (*needed, *others) if key in found})
