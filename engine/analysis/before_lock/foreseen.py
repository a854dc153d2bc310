"""The flaws that show before the lock: in the rows that are there, or else in the plan alone."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....spec.compiled.estimates import CompiledEstimate, estimate_of
from ....spec.compiled.names import Context
from ....spec.compiled.steps import steps_behind
from ....spec.expressions.models.fits import formula_of
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ....spec.plan.cells import cells_of
from ....spec.plan.samples import FunctionStep, StackStep
from ....spec.spelling import name_key
from ....spec.validity.counts import Counts, ModelCounts
from ....spec.validity.flaw import Flaw
from ....spec.validity.limits import MODEL_LIMITS
from ....spec.validity.sequential import stopping_flaws
from ....spec.validity.structure import unstated_errors
from ..selection.listing import described
from ..stratum import StratumAnalysis
from ..validity.counts import counted_column
from ..validity.flaws import flaws_of, limit_flaws, models_relied_on
from ..validity.models import leaves_errors_open
from ..validity.sight import Sight, if_known


class PlacedFlaw(NamedTuple):
    question: str  # of a part, `H1.part`
    estimate: str
    flaw: Flaw
    stratum: str = ""

    @property
    def root(self) -> str:
        return self.question.partition(".")[0]


def flaws_in_rows(stratum: StratumAnalysis, *, has_all_rows: bool) -> Iterator[PlacedFlaw]:
    context, by = stratum.context, described(stratum.selection.by)
    sight = Sight(stratum.scope, has_outcomes=False, has_all_rows=has_all_rows)
    for name in context.question.estimates:
        estimate = estimate_of(context, name)
        methods = _methods(estimate)
        if estimate.interval and has_all_rows and _is_withheld(stratum, estimate):
            methods.remove(estimate.interval)
        for flaw in flaws_of(sight, estimate, methods):
            yield PlacedFlaw(context.label, name, flaw, by)


def flaws_in_plan(context: Context) -> Iterator[PlacedFlaw]:
    """Judge rows that are yet to come by the most that the plan allows."""
    for name in context.question.estimates:
        for flaw in _at_the_most(estimate_of(context, name)):
            yield PlacedFlaw(context.label, name, flaw)


def _methods(estimate: CompiledEstimate) -> list[Interval | Test]:
    return [each for each in (estimate.interval, estimate.test) if each]


def _is_withheld(stratum: StratumAnalysis, estimate: CompiledEstimate) -> bool:
    """Tell whether a `when` that reads no outcome, such as `n >= 20`, rules the interval out."""
    condition = estimate.when
    if condition is None:
        return False
    read = estimate.context.reached(condition, "stratum")
    if any(each.kind != "constant" and each[:2] != ("stratum", "n") for each in read):
        return False
    return if_known(lambda: stratum.scope.number(condition).item()) == 0


def _at_the_most(estimate: CompiledEstimate) -> Iterator[Flaw]:
    context, methods = estimate.context, _methods(estimate)
    rows = _most_rows(context)
    yield from stopping_flaws(estimate)
    for settings in methods if estimate.columns or estimate.readings else []:
        column = counted_column(estimate, settings)
        units = _most_values(context, [column] if column else context.question.units) or rows
        smallest = units
        if units and units == rows and context.is_independent and not column:
            smallest = units // max(len(estimate.arms), 1)
        if estimate.when is None or isinstance(settings, Test):
            yield from limit_flaws(estimate, settings, Counts(units, smallest))
    for name in models_relied_on(estimate, methods):
        model = context.question.models[name]
        planned = [_most_values(context, [column]) for column in model.clusters]
        clusters = min(filter(None, planned), default=None)
        counts = ModelCounts(formula_of(model), rows=rows, clusters=clusters)
        yield from MODEL_LIMITS[model.method](estimate, model, counts)
        if leaves_errors_open(model):
            yield unstated_errors(name, model)


def _most_rows(context: Context) -> int | None:
    plan, question = context.plan, context.question
    steps = [each.step for each in steps_behind(plan, question.sample)]
    if question.from_ or any(isinstance(step, StackStep | FunctionStep) for step in steps):
        return None
    total = 0
    for name in question.start.experiments:
        experiment = plan.experiments[name]
        source = plan.data[experiment.data_names()[0]] if experiment.rows_are_data else experiment
        if not source.sizes():
            return None
        total += source.sizes()[-1] * len(cells_of(plan, name))
    return total


def _most_values(context: Context, columns: list[str]) -> int | None:
    """Count the combinations of these columns, if all are factors of the grid."""
    plan, question = context.plan, context.question
    steps = [each.step for each in steps_behind(plan, question.sample)]
    if not columns or question.from_ or any(isinstance(step, FunctionStep) for step in steps):
        return None
    found = set()
    for name in question.start.experiments:
        for cell in cells_of(plan, name):
            factors = {name_key(factor): value for factor, value in cell.factors.items()}
            if any(name_key(column) not in factors for column in columns):
                return None
            found.add(tuple(str(factors[name_key(column)]) for column in columns))
    return len(found)


def flaw_lines(flaws: Iterable[PlacedFlaw]) -> list[str]:
    """Word each flaw of a question once, however many estimates and strata have it."""
    alike: dict[tuple[str, Flaw], list[PlacedFlaw]] = {}
    for each in flaws:
        alike.setdefault((each.question, each.flaw), []).append(each)
    lines = []
    for (question, flaw), group in alike.items():
        estimates = ", ".join(dict.fromkeys(each.estimate for each in group))
        strata = list(dict.fromkeys(each.stratum for each in group if each.stratum))
        more = f" and {len(strata) - 1} more" if len(strata) > 1 else ""
        place = f" ({strata[0]}{more})" if strata else ""
        lines.append(f"{question}, {estimates}{place}: {flaw}")
    return lines
