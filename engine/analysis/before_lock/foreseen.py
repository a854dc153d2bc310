"""The flaws that show before the lock: in the rows that are there, or else in the plan alone."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....spec.compiled.estimates import CompiledEstimate, estimate_of
from ....spec.compiled.names import Context
from ....spec.compiled.steps import steps_along, steps_behind
from ....spec.compiled.stopping import stop_rule_of
from ....spec.compiled.uses import grouping_columns
from ....spec.expressions.models.fits import formula_of
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ....spec.plan.cells import cells_of
from ....spec.plan.samples import FunctionStep, SizeStep, StackStep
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
        for flaw in _at_the_most(estimate_of(context, name), _cut_of(context)):
            yield PlacedFlaw(context.label, name, flaw)
    yield from flaws_at_first_interim(context)


def flaws_at_first_interim(context: Context) -> Iterator[PlacedFlaw]:
    """Judge the smallest analysis that can give the result, for flaws that the last one lacks."""
    rule, cut = stop_rule_of(context), _cut_of(context)
    if rule is None or cut is None:
        return
    first = cut.model_copy(update={"size": min(cut.size, *rule.interims.at)})
    for name in context.question.estimates:
        estimate = estimate_of(context, name)
        at_end = {flaw.flag for flaw in _at_the_most(estimate, cut)}
        for flaw in _at_the_most(estimate, first):
            if flaw.flag not in at_end:
                yield PlacedFlaw(context.label, name, flaw, f"the interim at {first.size:,}")


def _cut_of(context: Context) -> SizeStep | None:
    """Find the `size` that bounds its rows, unless a later step may make more of them."""
    cuts = []
    for placed in steps_along(context.plan, context.question.sample):
        if isinstance(placed.step, SizeStep):
            cuts.append(placed.step)
        elif isinstance(placed.step, StackStep | FunctionStep):
            cuts = [cut for cut in cuts if cut.person and isinstance(placed.step, StackStep)]
    return min(cuts, key=lambda cut: cut.size, default=None)


def _most_in_cut(cut: SizeStep | None, columns: list[str]) -> int | None:
    """Bound the groups of these columns. Without any, rows count, each as another person."""
    if cut is None:
        return None
    is_person = set(map(name_key, columns)) == set(map(name_key, cut.person))
    return cut.size if is_person or not columns or not cut.person else None


def _least(*bounds: int | None) -> int | None:
    return min(filter(None, bounds), default=None)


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


def _at_the_most(estimate: CompiledEstimate, cut: SizeStep | None) -> Iterator[Flaw]:
    context, methods = estimate.context, _methods(estimate)
    rows = _most_rows(context)
    yield from stopping_flaws(estimate)
    for settings in methods if estimate.columns or estimate.readings else []:
        column = counted_column(estimate, settings)
        columns = [column] if column else context.question.units
        in_cut = _most_in_cut(cut, columns)
        units = _least(_most_values(context, columns) or rows, in_cut)
        smallest = units
        if units and units in (rows, in_cut) and context.is_independent and not column:
            smallest = units // max(len(estimate.arms), 1)
        if estimate.when is None or isinstance(settings, Test):
            yield from limit_flaws(estimate, settings, Counts(units, smallest))
    for name in models_relied_on(estimate, methods):
        model = context.question.models[name]
        planned = [_most_values(context, [column]) for column in model.clusters]
        planned += [_most_in_cut(cut, [column]) for column in model.clusters]
        fitted = _least(rows, _most_fitted(context, cut, model.clusters))
        counts = ModelCounts(formula_of(model), rows=fitted, clusters=_least(*planned))
        yield from MODEL_LIMITS[model.method](estimate, model, counts)
        if leaves_errors_open(model):
            yield unstated_errors(name, model)


def _most_fitted(context: Context, cut: SizeStep | None, clusters: list[str]) -> int | None:
    """Bound a model's rows, unless it allows for several rows of one person."""
    if cut is None:
        return None
    grouped = set(map(name_key, grouping_columns(context)))
    may_repeat = clusters or grouped.intersection(map(name_key, cut.person))
    return None if cut.person and may_repeat else cut.size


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
