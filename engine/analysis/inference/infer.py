"""Intervals and p-values. What holds for every method is seen to here, and not by each of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isnan, nan

import numpy as np

from ....spec.checks.dead_cases import significance_level
from ....spec.expressions import unit
from ....spec.expressions.deciding import Unavailable
from ....spec.expressions.evaluator import Rounded
from ....spec.expressions.forms import COMPARISON, form_of, method_of
from ....spec.expressions.null import null_value
from ....spec.expressions.syntax import parse
from ....spec.methods.entry import Method
from ....spec.methods.intervals import INTERVALS, Interval
from ....spec.methods.statistics import STATISTICS
from ....spec.methods.tests import TESTS, Test
from ...lockstep import common, per_run
from ...methods.base import Compared, Figures, Undefined, function_at, implementation
from ...rounding import is_constant
from ..estimating import INTERVAL, P_VALUES, Estimation, samples_of
from ..scope import Observed
from ..selection.units import is_nested
from .resampling import bootstrap
from .samples import UnclearUnit, samples_for, shapes_of
from .variation import NO_VARIATION, agree_exactly


def infer(scope: Observed, estimations: Mapping[str, Estimation]) -> None:
    """Add intervals and p-values to the estimates that have a value."""
    context = scope.context
    valued = {name: f for name, f in estimations.items() if np.isfinite(f.numbers["value"]).all()}
    intervals = {name: found for name in valued if (found := unit.interval_for(context, name))}
    alike: dict[tuple, dict[str, Interval]] = defaultdict(dict)
    for name, interval in intervals.items():
        with valued[name].attempting(INTERVAL):
            if interval.resamples:
                scope.units.table.require_one_run()
                _require_clear_draws(scope, name, interval)
                design = interval.model_copy(update={"when": None, "keep": None, "level": 0})
                alike[design, samples_of(scope, name, interval.keep)][name] = interval
            else:
                valued[name].take(closed_form(scope, name, interval))
    for (design, samples), group in alike.items():
        bootstrap(scope, design, samples, group, valued)
    _withhold(scope, intervals, valued)
    for name, estimation in valued.items():
        if test := context.question.test_of(name):
            estimation.numbers["df"] = nan  # those of the interval would pass for the test's
            with estimation.attempting(P_VALUES):
                estimation.take(tested(scope, name, test))


def _form(scope: Observed, name: str, settings: Interval | Test) -> str:
    form = form_of(scope.context, name, settings) or ""
    if form not in method_of(settings).takes_runs:
        scope.units.table.require_one_run()
    return form


def closed_form(scope: Observed, name: str, interval: Interval) -> Figures:
    context, method = scope.context, INTERVALS[str(interval.method)]
    if (form := _form(scope, name, interval)) in method.forms:
        if why := unit.open_interval(context, name):
            raise UnclearUnit(why)
        return function_at(method.forms[form])(scope, name, interval)
    comparison = unit.averaged(context, name, unit.interval_per(context, name))
    samples = samples_for(scope, comparison, method)
    why, shape = unit.open_interval(context, name), shapes_of(scope, comparison)[0]
    if why and samples[0].value.shape[-1] < scope.units.size(shape.sample):
        raise UnclearUnit(why)
    if _lack_spread(samples, method):
        if not agree_exactly(scope, name):
            raise Undefined(NO_VARIATION)
        return Figures(value := scope.estimate(name).item(), value, se=0.0)
    return implementation(method)(interval, [each.value for each in samples])


def tested(scope: Observed, name: str, test: Test) -> Figures:
    method = TESTS[test.method]
    if (form := _form(scope, name, test)) not in method.forms:
        return _compared(scope, name, test)
    if why := unit.open_test(scope.context, name):
        raise UnclearUnit(why)
    return function_at(method.forms[form])(scope, name, test)


def _compared(scope: Observed, name: str, test: Test) -> Figures:
    context, method = scope.context, TESTS[test.method]
    null = null_value(context, test)
    comparison = unit.averaged(context, name, unit.test_per(context, name))
    if (why := unit.open_test(context, name)) and _finer(scope, name) == "test":
        raise UnclearUnit(why)
    samples = samples_for(
        scope.to_digits(test.digits), comparison, method, 0 if method.binary else null
    )
    if _lack_spread(samples, method):
        raise Undefined(NO_VARIATION)
    values, noise = zip(*samples, strict=True)
    centre = implementation(STATISTICS[comparison.centre])
    found = implementation(method)(test, Compared(centre, values, noise, null))
    tested_side = np.sign(scope.number(unit.written(comparison)) - null)
    is_opposed = per_run(tested_side * np.sign(scope.estimate(name) - null)) < 0
    # A rule would read the p as the value's.
    if np.any(is_opposed) and np.any(is_opposed & (found.p <= significance_level(context))):
        per = unit.test_per(context, name)
        raise Undefined(
            f"Averaged per '{per}' the estimate has the other sign, so the test is not about it. "
            f"To give each '{per}' the same weight, write mean(mean(x, per={per}))."
        )
    return found


def _lack_spread(samples: Sequence[Rounded], method: Method) -> bool:
    """A sample of one value is left to the method, which says how many it needs."""
    return method.spread and all(x.value.shape[-1] > 1 and is_constant(x) for x in samples)


def _require_clear_draws(scope: Observed, name: str, interval: Interval) -> None:
    if interval.method is None:
        _require_separate_strata(scope, name)
    if why := unit.open_interval(scope.context, name):
        raise UnclearUnit(why)
    why, test = unit.open_test(scope.context, name), scope.context.question.test_of(name)
    is_compared = form_of(scope.context, name, test) == COMPARISON
    if why and interval.cluster and is_compared and _finer(scope, name) == "interval":
        raise UnclearUnit(why)


def _require_separate_strata(scope: Observed, name: str) -> None:
    """Inherited replicates treat strata as independent, which those with one control are not."""
    arms = {r.owner for r in unit.columns_read(scope.context, name) if r.name == "value"}
    rows = (row for arm in arms for row in scope.units.complete(arm).tolist())
    origins = map(scope.units.table.controls.__getitem__, rows)
    pairs = {(stratum, control) for stratum, controls in origins for control in controls}
    if len(pairs) > len({control for _, control in pairs}):
        raise UnclearUnit(
            "Its strata share a control arm, so they are not independent. "
            "Compare them as arms of one question."
        )


def _finer(scope: Observed, name: str) -> str | None:
    """Which of the two counts as independent what the other takes for parts of one group."""
    context, interval = scope.context, scope.context.question.interval_of(name)
    assert interval
    for sample, per in shapes_of(scope, unit.averaged(context, name, unit.test_per(context, name))):
        drawn = scope.groups(sample, str(interval.cluster or interval.blocks))[0]
        counted = scope.groups(sample, per)[0] if per else np.arange(len(drawn))
        if (is_inside := is_nested(counted, drawn)) != is_nested(drawn, counted):
            return "test" if is_inside else "interval"
    return None


def _withhold(
    scope: Observed, intervals: Mapping[str, Interval], estimations: Mapping[str, Estimation]
) -> None:
    """Every `when` is judged before any takes effect, so that their order does not matter."""
    errors: dict[str, Unavailable | Undefined] = {}
    for name, interval in intervals.items():
        try:
            if interval.when is not None and common(scope.number(parse(interval.when)) != 1):
                errors[name] = Undefined(f"No interval is given unless {interval.when}.")
        except Unavailable as error:
            errors[name] = error
    for name, error in errors.items():
        if not isnan(estimations[name].numbers["bias"]):  # how its replicates fell is now moot
            estimations[name].reasons.clear()
        estimations[name].give_up(INTERVAL, error)
        estimations[name].numbers |= {"se": nan, "df": nan}
