"""Intervals and tests tried out before the lock, as far as that shows no outcome."""

import contextlib
from collections.abc import Iterator

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.compiled.forms import COMPARISON, method_of
from ....spec.compiled.names import Context
from ....spec.compiled.unit import open_interval, open_test
from ....spec.errors import BadEntry
from ....spec.expressions.syntax import function_of, walk
from ....spec.methods.intervals import INTERVALS, Interval
from ....spec.methods.tests import TESTS
from ...methods.base import UnclearUnit, Undefined
from ..estimating import samples_of
from ..inference.draws import draws_of
from ..inference.infer import closed_form, tested
from ..inference.own_ids import require_stated
from ..inference.permutations import permutations
from ..inference.samples import is_paired
from ..own_calls import options_of
from ..own_statistics import OwnCode
from ..scope import Observed
from ..stratum import StratumAnalysis


def check_functions(context: Context, code: OwnCode) -> None:
    question = context.question
    options: dict[str, set[str]] = {function: set() for function in question.functions}
    for name in question.estimates:
        estimate = estimate_of(context, name)
        function = str(function_of(estimate.tree))
        if estimate.interval and estimate.interval_form == "own":
            options[function] |= options_of(estimate, estimate.interval).keys()
        if estimate.test and estimate.test_form == "own":
            options[function] |= options_of(estimate, estimate.test).keys()
    for function, target in question.targets.items():
        code.inspect(target, options[function])


def check_units(context: Context) -> None:
    for name in context.question.estimates:
        estimate = estimate_of(context, name)
        why = open_interval(estimate) or open_test(estimate)
        if why:
            raise BadEntry(f"questions.{context.label}", why)


@contextlib.contextmanager
def _refusing(context: Context) -> Iterator[None]:
    try:
        yield
    except UnclearUnit as error:
        raise BadEntry(f"questions.{context.label}", str(error)) from None
    except (Unavailable, Undefined):  # the groups are among the outcomes, or are yet to come
        return


def check_draws(scope: Observed, name: str) -> None:
    """Whether the rows can be paired, drawn and shuffled as the plan says."""
    context = scope.context
    estimate = estimate_of(context, name)
    interval, test = estimate.interval, estimate.test
    if test and estimate.test_form == COMPARISON:
        with _refusing(context):
            is_paired(scope, estimate.test_samples, method_of(test))
    if interval and estimate.interval_form == COMPARISON:
        with _refusing(context):
            is_paired(scope, estimate.interval_samples, method_of(interval))
    if interval and interval.obeys("cluster") and interval.within:
        with _refusing(context):
            next(draws_of(scope.units, interval, samples_of(scope, name, with_keep=True)))
    if interval and interval.obeys("replicates"):
        with _refusing(context):
            _check_ids(scope, name, interval)
    if test and estimate.test_form == "any" and not test.residuals and scope.units.table.is_file:
        with _refusing(context):
            for permuted, _ in permutations(scope, name, test.model_copy(update={"replicates": 1})):
                permuted.estimate(name)


def _check_ids(scope: Observed, name: str, interval: Interval) -> None:
    context = scope.context
    nodes = [node for root in estimate_of(context, name).varying.values() for node in walk(root)]
    calls = [node for node in nodes if function_of(node) in context.question.functions]
    if not calls or not scope.units.table.is_file:
        return
    once = interval.model_copy(update={"replicates": 1})
    draw = next(draws_of(scope.units, once, samples_of(scope, name, with_keep=True)))
    for call in calls:
        require_stated(scope, call, draw)


def try_methods(stratum: StratumAnalysis, name: str) -> None:
    """Methods for proportions refuse other values."""
    interval, test = stratum.question.interval_of(name), stratum.question.test_of(name)
    with stratum.estimations[name].attempting([]):
        if interval and interval.method and INTERVALS[interval.method].binary:
            closed_form(stratum.scope, name, interval)
        if test and TESTS[test.method].binary:
            tested(stratum.scope, name, test)
