"""Intervals and p-values. What holds for every method is seen to here, and not by each of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isnan, nan

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import CompiledEstimate, estimate_of
from ....spec.compiled.forms import COMPARISON
from ....spec.compiled.unit import open_interval, open_test
from ....spec.expressions.evaluator import Rounded
from ....spec.methods.entry import Method
from ....spec.methods.intervals import INTERVALS, Interval
from ....spec.methods.statistics import STATISTICS
from ....spec.methods.tests import TESTS, Test
from ...lockstep import common, per_run
from ...methods.base import Compared, Figures, UnclearUnit, Undefined, function_at, implementation
from ...methods.labels import is_nested
from ...rounding import is_constant
from ..estimating import INTERVAL, P_VALUES, Estimation, samples_of
from ..scope import Observed
from .inputs import INPUTS
from .resampling import MANY_LOST, bootstrap
from .samples import samples_for, shapes_of
from .variation import NO_VARIATION, agree_exactly


def infer(scope: Observed, estimations: Mapping[str, Estimation]) -> None:
    """Add intervals and p-values to the estimates that have a value."""
    context = scope.context
    valued = {name: f for name, f in estimations.items() if np.isfinite(f.numbers["value"]).all()}
    registered = {name: estimate_of(context, name).interval for name in valued}
    intervals = {name: interval for name, interval in registered.items() if interval}
    alike: dict[tuple, dict[str, Interval]] = defaultdict(dict)
    for name, interval in intervals.items():
        with valued[name].attempting(INTERVAL):
            if interval.resamples:
                scope.units.table.require_one_run()
                _require_clear_draws(scope, name, interval)
                design = interval.model_copy(update={"when": None, "keep": None, "level": 0})
                alike[design, samples_of(scope, name, with_keep=True)][name] = interval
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


def closed_form(scope: Observed, name: str, interval: Interval) -> Figures:
    estimate, method = estimate_of(scope.context, name), INTERVALS[str(interval.method)]
    form, why = str(estimate.interval_form), open_interval(estimate)
    if form not in method.takes_runs:
        scope.units.table.require_one_run()
    if form in method.forms:
        if why:
            raise UnclearUnit(why)
        return function_at(method.forms[form])(interval, INPUTS[form](scope, estimate, interval))
    samples = samples_for(scope, estimate.interval_samples, method)
    shape = shapes_of(scope, estimate.interval_samples)[0]
    if why and samples[0].value.shape[-1] < scope.units.size(shape.sample):
        raise UnclearUnit(why)
    if _lack_spread(samples, method):
        if not agree_exactly(scope, name):
            raise Undefined(NO_VARIATION)
        value = scope.estimate(name).item()
        return Figures(value, value, se=0.0)
    return implementation(method)(interval, [each.value for each in samples])


def tested(scope: Observed, name: str, test: Test) -> Figures:
    estimate, method = estimate_of(scope.context, name), TESTS[test.method]
    form = str(estimate.test_form)
    if form not in method.takes_runs:
        scope.units.table.require_one_run()
    if form not in method.forms:
        return _compared(scope, estimate, test)
    why = open_test(estimate)
    if why:
        raise UnclearUnit(why)
    return function_at(method.forms[form])(test, INPUTS[form](scope, estimate, test))


def _compared(scope: Observed, estimate: CompiledEstimate, test: Test) -> Figures:
    method, comparison, null = TESTS[test.method], estimate.test_samples, estimate.null
    why = open_test(estimate)
    if why and _finer(scope, estimate) == "test":
        raise UnclearUnit(why)
    samples = samples_for(
        scope.to_digits(test.digits), comparison, method, 0 if method.binary else null
    )
    if _lack_spread(samples, method):
        raise Undefined(NO_VARIATION)
    values, noise = zip(*samples, strict=True)
    centre = implementation(STATISTICS[comparison.centre])
    found = implementation(method)(test, Compared(centre, values, noise, null))
    tested_side = np.sign(scope.number(comparison.tree()) - null)
    is_opposed = per_run(tested_side * np.sign(scope.estimate(estimate.name) - null)) < 0
    # A rule would read the p as the value's.
    if np.any(is_opposed) and np.any(is_opposed & (found.p <= scope.context.alpha)):
        per = estimate.test_per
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
    estimate = estimate_of(scope.context, name)
    why = open_interval(estimate)
    if why:
        raise UnclearUnit(why)
    why, is_compared = open_test(estimate), estimate.test_form == COMPARISON
    if why and interval.cluster and is_compared and _finer(scope, estimate) == "interval":
        raise UnclearUnit(why)


def _require_separate_strata(scope: Observed, name: str) -> None:
    """Inherited replicates treat strata as independent, which those with one control are not."""
    arms = {r.owner for r in estimate_of(scope.context, name).columns if r.name == "value"}
    rows = (row for arm in arms for row in scope.units.complete(arm).tolist())
    origins = map(scope.units.table.controls.__getitem__, rows)
    pairs = {(stratum, control) for stratum, controls in origins for control in controls}
    if len(pairs) > len({control for _, control in pairs}):
        raise UnclearUnit(
            "Its strata share a control arm, so they are not independent. "
            "Compare them as arms of one question."
        )


def _finer(scope: Observed, estimate: CompiledEstimate) -> str | None:
    """Which of the two counts as independent what the other takes for parts of one group."""
    interval = estimate.written_interval
    assert interval
    for sample, per in shapes_of(scope, estimate.test_samples):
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
        condition = estimate_of(scope.context, name).when
        try:
            if condition and common(scope.number(condition) != 1):
                errors[name] = Undefined(f"No interval is given unless {interval.when}.")
        except Unavailable as error:
            errors[name] = error
    for name, error in errors.items():
        if not isnan(estimations[name].numbers["bias"]):  # how its replicates fell is now moot
            estimations[name].reasons.clear()
        if MANY_LOST in estimations[name].flags:
            estimations[name].flags.remove(MANY_LOST)
        estimations[name].give_up(INTERVAL, error)
        estimations[name].numbers |= {"se": nan, "df": nan}
