"""Rows that share a person or a crossed unit, where the analysis takes them to be independent."""

from itertools import permutations

import numpy as np

from ....spec.compiled.estimates import CompiledEstimate, estimate_of
from ....spec.compiled.names import Context
from ....spec.compiled.steps import person_columns
from ....spec.expressions.models.fits import formula_of, model_groups
from ....spec.methods.entry import listed
from ....spec.methods.models import Regression
from ....spec.validity import structure
from ....spec.validity.flaw import Flaw
from ...methods.labels import is_nested
from ..estimating import samples_of
from ..scope import Observed
from .sight import Sight, distinct, if_known

FILLED = 0.9  # the share of their combinations that two crossed columns have


def known_person_columns(scope: Observed) -> list[str]:
    """Name them, unless the rows are no file's or a step has merged people."""
    context, table = scope.context, scope.units.table
    columns = person_columns(context.plan, context.question)
    return columns if table.is_file and all(map(table.find, columns)) else []


def _people_at(scope: Observed, columns: list[str], rows: np.ndarray) -> np.ndarray:
    """Keep those of these rows whose person is known."""
    blanks = [scope.units.table.nulls(name)[rows] for name in columns]
    return rows[~np.any(blanks, 0)]


def dependence_flaws(sight: Sight, estimate: CompiledEstimate) -> list[Flaw]:
    scope, name = sight.scope, estimate.name
    if not _counts_rows(scope.context, name):
        return []
    columns = known_person_columns(scope)
    if columns and if_known(lambda: _repeats(scope, name, columns)):
        return [structure.repeated_people(columns)]
    crossed = if_known(lambda: _ignored_crossing(sight, estimate))
    return [structure.crossed_units(*crossed)] if crossed else []


def _ignored_crossing(sight: Sight, estimate: CompiledEstimate) -> tuple[str, str] | None:
    """Find a column of `units` that the analysis passes over, and one that it is crossed with."""
    context, table = estimate.context, sight.scope.units.table
    methods = [each for each in (estimate.interval, estimate.test) if each]
    if len(context.question.units) < 2 or any(each.test_share for each in methods):
        return None  # a corrected t allows for folds and repeats
    labels = {name: sight.labels(name) for name in context.question.units}
    named = _groupings(context, estimate.name)
    named += [column for each in methods for column in listed(each.within)]
    for reading in estimate.readings:
        model = context.question.models[reading.model]
        named += [*model_groups(model, context.person), *formula_of(model).fixed]
    known = set(map(table.find, named))
    people = set(map(table.find, person_columns(context.plan, context.question)))
    if people and (people <= known or people >= set(map(table.find, labels))):
        return None  # the plan says that people are the sample, and each counts once
    groupings = [sight.labels(name) for name in named]
    by_size = sorted(labels, key=lambda name: distinct(labels[name]))
    for ignored, other in permutations(by_size, 2):
        few, many = distinct(labels[ignored]), distinct(labels[other])
        is_crossed = distinct(sight.labels(ignored, other)) >= FILLED * few * many
        if table.find(ignored) in known or min(few, many) < 2 or not is_crossed:
            continue
        if any(is_nested(labels[ignored], each) and each.any() for each in groupings):
            continue  # its groups lie inside those that the analysis knows
        if not named or few < min(structure.FEW_CROSSED_LEVELS, many):
            return ignored, other
    return None


def _counts_rows(context: Context, name: str) -> bool:
    """Blocks allow for dependence, and what the study's own method does is not known."""
    estimate = estimate_of(context, name)
    interval = estimate.interval
    if interval and (interval.blocks or interval.block):
        return False
    has_interval = interval is not None and estimate.interval_form != "own"
    has_test = estimate.test is not None and estimate.test_form != "own"
    return has_interval or has_test or estimate.infers


def _groupings(context: Context, name: str) -> list[str]:
    """The columns whose groups the analysis knows of."""
    test = context.question.test_of(name)
    return [*estimate_of(context, name).unit_columns, *(listed(test.per) if test else ())]


def _is_modelled(scope: Observed, name: str, rows: np.ndarray, columns: list[str]) -> bool:
    """Whether each model that it reads has a term for people, or groups that hold them."""
    table, context = scope.units.table, scope.context
    people = table.codes(*columns)[rows]

    def allows(model: Regression) -> bool:
        formula = formula_of(model)
        terms = set(map(table.find, formula.predictors))
        groups = [(group,) for group in model_groups(model, columns)]
        groups += [each.group for each in formula.random]
        if terms.issuperset(map(table.find, columns)):
            return True
        return any(is_nested(people, table.codes(*group)[rows]) for group in groups)

    models = [context.question.models[each.model] for each in estimate_of(context, name).readings]
    return bool(models) and all(map(allows, models))


def _repeats(scope: Observed, name: str, columns: list[str]) -> bool:
    table, test = scope.units.table, scope.context.question.test_of(name)
    rows = np.concatenate([scope.units.rows[sample] for sample in samples_of(scope, name)])
    rows = _people_at(scope, columns, rows)
    people = table.codes(*columns)[rows]
    if not 1 < len(np.unique(people)) < len(people):  # a stratum of one person is about them
        return False
    within = set(map(table.find, listed(test.within))) if test else set()
    if within.issuperset(map(table.find, columns)):
        return False
    if _is_modelled(scope, name, rows, columns):
        return False
    # Groups that cut across people, as items do, are the plan's own choice of unit.
    groups = (table.codes(each)[rows] for each in _groupings(scope.context, name))
    return all(is_nested(each, people) and not is_nested(people, each) for each in groups)
