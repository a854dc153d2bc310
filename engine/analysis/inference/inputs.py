"""What a method is given for each form of estimate: numbers and arrays, never the scope."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ....spec.compiled.estimates import CompiledEstimate
from ....spec.compiled.forms import terms_of
from ....spec.compiled.shapes import shape_of
from ....spec.expressions.syntax import function_of, operands
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ...lockstep import per_run
from ...methods.base import Figures, Undefined
from ...methods.correlations import Correlation
from ...methods.effect_sizes import EffectSize, design_of
from ...methods.models.wald import LinearEstimate
from ...methods.own import Omnibus, Returned
from ...methods.resampling.shuffles import NullDistribution
from ...methods.scores.delong import Curves
from ...methods.survival import SurvivalEstimate
from ..own_calls import options_of
from ..scope import Observed
from .permutations import permutations
from .residuals import shuffled_residuals

Settings = Interval | Test


def _correlation(scope: Observed, estimate: CompiledEstimate, _: Settings) -> Correlation:
    r, noise = scope.rounded_estimate(estimate.name)
    if (1 - abs(r) <= np.maximum(noise, 10.0**-scope.digits)).any():
        raise Undefined("The correlation is perfect, so nothing shows its uncertainty.")
    n = scope.arguments(estimate.tree)[0].shape[-1]
    return Correlation(str(function_of(estimate.tree)), per_run(r), n, estimate.null)


def _curves(scope: Observed, estimate: CompiledEstimate, _: Settings) -> Curves:
    calls = terms_of(estimate.tree)
    shapes = {shape_of(scope.context, operands(call)[0], "unit") for call in calls}
    return Curves(
        value=scope.estimate(estimate.name).item(),
        columns=[scope.arguments(call) for call in calls],
        is_paired=len(calls) == 2 and len(shapes) == 1,
        null=estimate.null,
    )


def _survival(scope: Observed, estimate: CompiledEstimate, _: Settings) -> SurvivalEstimate:
    calls = terms_of(estimate.tree)
    return SurvivalEstimate(
        statistic=str(function_of(calls[0])),
        value=scope.estimate(estimate.name).item(),
        arguments=[scope.arguments(call) for call in calls],
        null=estimate.null,
    )


def _effect(scope: Observed, estimate: CompiledEstimate, _: Settings) -> EffectSize:
    size, df = design_of(*scope.arguments(estimate.tree))
    return EffectSize(scope.estimate(estimate.name).item(), size, df)


def _linear_estimate(scope: Observed, estimate: CompiledEstimate, _: Settings) -> LinearEstimate:
    assert estimate.combination, "validation refuses every other form"
    weighted, constant, is_ratio = estimate.combination
    fit = scope.fit(weighted[0][1].model)
    contrast = reduce(np.add, (w * fit.used.layout.contrast(each) for w, each in weighted))
    fitted = fit.used.fitted
    if fitted.limit is None:
        value = constant + sum(weight * per_run(fit.read(each).value) for weight, each in weighted)
    else:
        value = constant + fit.read_sum(weighted).value.item()
    return LinearEstimate(
        value, fitted.error(contrast), fitted.df(contrast), is_ratio, estimate.null
    )


def _term(scope: Observed, estimate: CompiledEstimate, _: Settings) -> Figures:
    (reading,) = estimate.readings
    return scope.fit(reading.model).term_test(reading)


def _omnibus(scope: Observed, estimate: CompiledEstimate, _: Settings) -> Omnibus:
    call = estimate.tree
    return Omnibus(
        str(function_of(call)), scope.statistic(call).value.item(), scope.arguments(call)
    )


def _returned(scope: Observed, estimate: CompiledEstimate, settings: Settings) -> Returned:
    figures = scope.own_figures(estimate.tree, **options_of(estimate, settings))
    return Returned(str(function_of(estimate.tree)), figures)


def _shuffled(scope: Observed, estimate: CompiledEstimate, test: Settings) -> NullDistribution:
    assert isinstance(test, Test), "no interval shuffles"
    if test.residuals:
        return shuffled_residuals(scope, estimate, test)
    seen, noise = scope.rounded_estimate(estimate.name)
    batches = []
    for permuted, count in permutations(scope, estimate.name, test):
        batches.append(np.broadcast_to(permuted.estimate(estimate.name).ravel(), count))
    return NullDistribution(np.concatenate(batches), seen.item(), np.max(noise), estimate.brings_p)


# By the forms of `spec/compiled/forms.py`.
INPUTS: dict[str, Callable[[Observed, CompiledEstimate, Settings], Any]] = {
    "any": _shuffled,
    "own": _returned,
    "combination": _linear_estimate,
    "term": _term,
    "pearson": _correlation,
    "correlation": _correlation,
    "auc": _curves,
    "survival": _survival,
    "cohen_d": _effect,
    "omnibus": _omnibus,
}
