"""Counting what an interval or a test rests on."""

import ast
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from ....spec.compiled.estimates import CompiledEstimate
from ....spec.compiled.forms import COMPARISON, method_of, terms_of
from ....spec.compiled.shapes import comparison_of
from ....spec.expressions.models.fits import formula_of, is_mixed
from ....spec.expressions.syntax import function_of, operands, per_of, walk
from ....spec.methods.entry import listed
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ....spec.validity.counts import Counts
from ...methods.models.base import centred_within
from ..estimating import samples_of
from ..inference.draws import strata_of
from ..inference.samples import samples_for
from .sight import Sight, distinct, if_known
from .terms import cell_sizes, model_unevenness, tested_terms, unevenness

BY_CHANCE = 0.01  # that a column which was assigned at random seems tied to the others


def counts_of(sight: Sight, estimate: CompiledEstimate, settings: Interval | Test) -> Counts:
    sizes = if_known(lambda: _sizes(sight, estimate, settings)) or Counts()
    return replace(
        sizes,
        unevenness=if_known(lambda: _unevenness(sight, estimate, settings)),
        expected_events=if_known(lambda: _expected_events(sight, estimate, settings)),
        cases=if_known(lambda: _cases(sight, estimate)),
        events=if_known(lambda: _events(sight, estimate, settings)),
        shuffled_correlation=if_known(lambda: _shuffled_correlation(sight, estimate, settings)),
    )


def counted_column(estimate: CompiledEstimate, settings: Interval | Test) -> str | None:
    """Name the column whose groups a method takes to be independent. None: each unit is."""
    if isinstance(settings, Test):
        columns = estimate.shuffled_per(settings)
    else:
        columns = listed(settings.cluster or settings.order) or estimate.unit_columns
    return columns[0] if columns else None


def _sizes(sight: Sight, estimate: CompiledEstimate, settings: Interval | Test) -> Counts | None:
    units, samples = sight.scope.units, samples_of(sight.scope, estimate.name)
    column = counted_column(estimate, settings)
    rows = [units.complete(sample) for sample in samples]
    if column:
        sight.require_known(column)
        groups = [units.labels(sample, column) for sample in samples]
    elif sight.has_all_rows:
        groups = rows
    else:
        return None
    every = np.concatenate(groups)
    sizes = if_known(lambda: _compared_groups(sight, estimate, every))
    sizes = sizes or list(map(distinct, groups))
    counts = Counts(distinct(every), min(sizes), max(sizes))
    if isinstance(settings, Test) or not (settings.obeys("cluster") and settings.within):
        return counts
    strata = strata_of(units, samples, listed(settings.within))
    return replace(counts, strata=distinct(strata))


def _unevenness(
    sight: Sight, estimate: CompiledEstimate, settings: Interval | Test
) -> float | None:
    """A summary for each group, or a random term, gives a large cluster no such weight."""
    if isinstance(settings, Test) or not (settings.cluster and sight.has_all_rows):
        return None
    if any(per_of(node) for tree in estimate.varying.values() for node in walk(tree)):
        return None
    sight.require_known(settings.cluster)
    found = []
    for name in dict.fromkeys(reading.model for reading in estimate.readings):
        model = estimate.context.question.models[name]
        if not is_mixed(model):
            terms = tested_terms(estimate, name, formula_of(model))
            found.append(model_unevenness(sight, model, terms, sight.labels(settings.cluster)))
    if not estimate.readings:
        for sample in samples_of(sight.scope, estimate.name):
            clusters = sight.scope.units.labels(sample, settings.cluster)
            found.append(unevenness(np.bincount(clusters)))
    return max(found, default=None)


def _compared_groups(sight: Sight, estimate: CompiledEstimate, groups: np.ndarray) -> list[int]:
    """Give the sizes of the groups that a log-rank test or a model's tested terms compare."""
    if estimate.test_form == "omnibus" and function_of(estimate.tree) == "log_rank":
        references = estimate.context.references(operands(estimate.tree)[0], "unit")
        columns = [each.name for each in references if each.kind == "column" and not each.owner]
        is_column = isinstance(operands(estimate.tree)[0], ast.Name)
        return np.bincount(sight.labels(*columns)).tolist() if is_column and columns else []
    models, sizes = estimate.context.question.models, []
    for name in dict.fromkeys(reading.model for reading in estimate.readings):
        terms = tested_terms(estimate, name, formula_of(models[name]))
        sizes += cell_sizes(sight, terms, np.unique(groups, return_inverse=True)[1])
    return sizes


def _cases(sight: Sight, estimate: CompiledEstimate) -> int | None:
    """The size of each class is part of the design. The scores in it are the outcome."""
    context, counts = estimate.context, []
    if "auc" in context.question.functions:
        return None
    for call in walk(estimate.tree):
        if function_of(call) != "auc":
            continue
        for reference in context.references(operands(call)[1], "unit"):
            if reference.kind == "column":
                sight.require_known(reference.name)
        counts.append(_rarer(sight.scope.arguments(call)[1]))
    return min(counts, default=None)


def _events(sight: Sight, estimate: CompiledEstimate, settings: Interval | Test) -> int | None:
    is_test = isinstance(settings, Test)
    form = estimate.test_form if is_test else estimate.interval_form
    if sight.has_outcomes and form == "survival":
        return min(_rarer_by_then(*sight.scope.arguments(call)) for call in terms_of(estimate.tree))
    if not (sight.has_outcomes and form == COMPARISON and len(estimate.arms) < 2):
        return None
    comparison = estimate.test_samples if is_test else estimate.interval_samples
    samples = samples_for(sight.scope, comparison, method_of(settings))
    values = samples[0].value
    return _rarer(values) if len(samples) == 1 and np.isin(values, (0, 1)).all() else None


def _expected_events(
    sight: Sight, estimate: CompiledEstimate, settings: Interval | Test
) -> float | None:
    if not (sight.has_outcomes and settings.method):
        return None
    if isinstance(settings, Test):
        comparison = estimate.test_samples if estimate.test_form == COMPARISON else None
    elif estimate.interval_form == COMPARISON:
        comparison = estimate.interval_samples
    else:
        comparison = comparison_of(estimate.context, estimate.tree)
    if comparison is None or comparison.centre != "mean" or len(comparison.samples) != 2:
        return None
    samples = [each.value for each in samples_for(sight.scope, comparison, method_of(settings))]
    pooled = np.concatenate(samples)
    if len(samples) != 2 or not pooled.size or not np.isin(pooled, (0, 1)).all():
        return None
    return _rarer(pooled) / pooled.size * min(map(len, samples))


def _rarer_by_then(time: np.ndarray, event: np.ndarray, horizon: np.ndarray) -> int:
    """Count the events up to a time, or those who are followed to it if they are fewer."""
    return int(min((event * (time <= horizon)).sum(), (time >= horizon).sum()))


def _rarer(values: np.ndarray) -> int:
    count = int(np.count_nonzero(values))
    return min(count, values.size - count)


def _shuffled_correlation(
    sight: Sight, estimate: CompiledEstimate, settings: Interval | Test
) -> float | None:
    if not (isinstance(settings, Test) and settings.shuffle):
        return None
    found = []
    for name in dict.fromkeys(reading.model for reading in estimate.readings):
        fit = sight.scope.fit(name)
        formula = formula_of(fit.model)
        column = formula.predictor(settings.shuffle)
        if column is None:
            continue
        for predictor in formula.fixed:
            sight.require_known(predictor)
        layout = fit.layout(fit.model.formula)
        terms = [layout.coding.term_at(at) for at in range(layout.coding.width)]
        strata = strata_of(sight.scope.units, [None], listed(settings.within))
        x = centred_within(strata, layout.matrices.x)
        shuffled = x[:, [term == (column,) for term in terms]]
        others = x[:, [column not in term for term in terms]]
        by_chance = _chance_correlation(others, len(x) - distinct(strata))
        found += [each for each in _multiple_correlations(shuffled, others) if each > by_chance]
    return max(found, default=None)


def _chance_correlation(others: np.ndarray, df: int) -> float:
    """Give the multiple correlation that random assignment seldom exceeds.

    Shuffling such a column is exact, however it fell.
    """
    rank = int(np.linalg.matrix_rank(others)) if others.size else 0
    if not 0 < rank < df:
        return 1
    return float(np.sqrt(betaincinv(rank / 2, (df - rank) / 2, 1 - BY_CHANCE)))


def _multiple_correlations(columns: np.ndarray, others: np.ndarray) -> list[float]:
    """Give one for each centred column that varies."""
    columns = columns[:, columns.any(0)]
    explained = others @ np.linalg.lstsq(others, columns)[0]
    return (np.linalg.norm(explained, axis=0) / np.linalg.norm(columns, axis=0)).tolist()
