"""A model's fit as a plain result."""

import math
from collections.abc import Mapping

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.expressions.models.formula import coefficient_name, term_name
from ....spec.methods.tests import Test
from ....spec.results.analysis import FEWEST
from ....spec.results.models import Coefficient, FailedFormula, ModelFit
from ....spec.results.reasons import reason_keys
from ...methods.base import Undefined, ratio_test
from ...methods.models.base import Solution
from ..covered import is_shared, leaves_few, people_in, small_cells
from ..estimating import Estimation
from ..models.fit import NOISE, StratumFit
from ..models.layout import Layout
from ..scope import Observed
from ..selection.units import Units


def fit_results(scope: Observed, estimations: Mapping[str, Estimation]) -> dict[str, ModelFit]:
    """Also flags the estimates that rest on a singular fit or on a fallback."""
    models = scope.context.question.models
    fits = {name: _fit_result(scope.fit(name), scope.units) for name in models}
    for name, estimation in estimations.items():
        read = {reading.model for reading in estimate_of(scope.context, name).readings}
        if any(fits[each].singular for each in read):
            estimation.flags.append("singular")
        if any(fits[each].formula not in (None, models[each].formula) for each in read):
            estimation.flags.append("fallback")
    return fits


def _fit_result(fit: StratumFit, units: Units) -> ModelFit:
    outcome, method = fit.outcome, fit.model.method
    used = None if isinstance(outcome, Unavailable) else outcome.formula
    others = [
        FailedFormula(formula=f, reason=why.public(private_data=True))
        for f, why in fit.failures.items()
        if f != used
    ]
    if isinstance(outcome, Unavailable):
        return ModelFit(method=method, passed_over=others, **reason_keys(outcome.reason))
    _, layout, fitted = outcome
    return ModelFit(
        method=method,
        formula=used,
        passed_over=others,
        **reason_keys(outcome.separation()),
        singular=fitted.is_singular,
        saturated=bool(layout.lone_rows.any()),
        shows_few=_shows_few(units, layout, fitted),
        shared_levels=tuple(_shared_levels(units, layout)),
        groups=_groups(layout),
        references=_references(layout),
        coefficients={
            coefficient_name(parts): _coefficient(fitted, at)
            for at, parts in enumerate(layout.coding.parts)
            if (parts or layout.model.entry.has_intercept) and _is_finite(fitted, at)
        },
        parameters={name: float(value) for name, value in fitted.parameters.items()},
    )


def _references(layout: Layout) -> dict[str, str]:
    """Name each category's first level. That of an outcome tells which value is the event."""
    levels = {**layout.columns.levels, layout.formula.outcome: layout.columns.outcomes}
    return {name: each[0] for name, each in levels.items() if each}


def _is_finite(fitted: Solution, position: int) -> bool:
    if fitted.limit is None:
        return True
    return bool(fitted.limit.is_estimable(np.eye(1, len(fitted.coefficients), position)[0]))


def _coefficient(fitted: Solution, position: int) -> Coefficient:
    value = float(fitted.coefficients[position])
    contrast = np.eye(1, len(fitted.coefficients), position)[0]
    try:
        se, df = fitted.error(contrast), float(fitted.df(contrast))
    except Undefined:
        return Coefficient(value=value)
    value = value if abs(value) > NOISE * se else 0.0
    p = ratio_test(Test(method="wald"), value, se, df).p
    return Coefficient(
        value=value, se=se, statistic=value / se, df=df if math.isfinite(df) else None, p=p
    )


def _shared_levels(units: Units, layout: Layout) -> list[str]:
    """List the levels that are shown to be many people's. Public rows need no such list."""
    columns, rows = layout.columns, units.rows[None]
    if units.table.people is None:
        return []
    found = []
    for name, levels in {**columns.levels, layout.formula.outcome: columns.outcomes}.items():
        for position, level in enumerate(levels):
            if is_shared(units, rows[columns.values[name] == position]):
                found.append(f"{name}[{level}]")
    return found


def _shows_few(units: Units, layout: Layout, fitted: Solution) -> bool:
    if units.table.people is None:
        return False
    if leaves_few(units, fitted):
        return True
    has_small_cell = next(small_cells(units, layout), None) is not None
    has_lone_row = bool(layout.lone_rows.any())
    return has_small_cell or has_lone_row or people_in(units, units.rows[None]) < FEWEST


def _groups(layout: Layout) -> dict[str, int]:
    labels = {block.group: block.labels for block in layout.whole().random}
    labels |= {name: layout.columns.groups[name] for name in layout.model.clusters}
    if layout.repeated:
        labels[term_name(tuple(layout.context.person))] = layout.repeated.people
    return {name: int(each.max()) + 1 for name, each in labels.items()}
