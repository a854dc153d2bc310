"""Intervals and tests tried out before the lock, as far as that shows no outcome."""

import contextlib
from collections.abc import Iterator

from ....spec.errors import BadInput
from ....spec.expressions import unit
from ....spec.expressions.deciding import Unavailable
from ....spec.expressions.forms import COMPARISON, form_of, method_of
from ....spec.expressions.names import Context
from ....spec.expressions.syntax import function_of, parse, walk
from ....spec.methods.intervals import INTERVALS, Interval
from ....spec.methods.tests import TESTS
from ...methods.base import Undefined, implementation
from ...methods.resampling.bootstrap import by_unit
from ...methods.resampling.shuffles import permutations
from ..estimating import samples_of
from ..own_calls import options_of
from ..own_statistics import OwnCode
from ..scope import Observed
from ..stratum import StratumAnalysis
from .infer import closed_form, tested
from .own_ids import require_stated
from .samples import UnclearUnit, is_paired


def check_functions(context: Context, code: OwnCode) -> None:
    question = context.question
    options: dict[str, set[str]] = {function: set() for function in question.functions}
    for name in question.estimates:
        for settings in filter(None, (question.interval_of(name), question.test_of(name))):
            if form_of(context, name, settings) == "own":
                function = str(function_of(parse(context.expressions[name])))
                options[function] |= options_of(context, settings).keys()
    for function, target in question.targets.items():
        code.inspect(target, options[function])


def check_units(context: Context) -> None:
    for name in context.question.estimates:
        if why := unit.open_interval(context, name) or unit.open_test(context, name):
            raise BadInput(f"questions.{context.label}: {why}")


@contextlib.contextmanager
def _refusing(context: Context) -> Iterator[None]:
    try:
        yield
    except UnclearUnit as error:
        raise BadInput(f"questions.{context.label}: {error}") from None
    except (Unavailable, Undefined):  # the groups are among the outcomes, or are yet to come
        return


def check_draws(scope: Observed, name: str) -> None:
    """Whether the rows can be paired, drawn and shuffled as the plan says."""
    context = scope.context
    interval, test = unit.interval_for(context, name), context.question.test_of(name)
    for settings, per in ((test, unit.test_per), (interval, unit.interval_per)):
        if settings and form_of(context, name, settings) == COMPARISON:
            with _refusing(context):
                is_paired(
                    scope, unit.averaged(context, name, per(context, name)), method_of(settings)
                )
    if interval and interval.obeys("cluster") and interval.within:
        with _refusing(context):
            next(by_unit(scope.units, interval, samples_of(scope, name, interval.keep)))
    if interval and interval.obeys("replicates"):
        with _refusing(context):
            _check_ids(scope, name, interval)
    if test and form_of(context, name, test) == "any" and scope.units.table.is_file:
        with _refusing(context):
            for permuted, _ in permutations(scope, name, test.model_copy(update={"replicates": 1})):
                permuted.estimate(name)


def _check_ids(scope: Observed, name: str, interval: Interval) -> None:
    context = scope.context
    nodes = [node for root in unit.varying(context, name).values() for node in walk(root)]
    calls = [node for node in nodes if function_of(node) in context.question.functions]
    if not calls or not scope.units.table.is_file:
        return
    draws = implementation(INTERVALS[str(interval.method)])
    once = interval.model_copy(update={"replicates": 1})
    draw = next(draws(scope.units, once, samples_of(scope, name, interval.keep)))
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
