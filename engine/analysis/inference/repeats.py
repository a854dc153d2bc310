"""People who have several rows, in an analysis that takes its rows to be independent."""

from collections.abc import Iterator

import numpy as np

from ....spec.compiled.estimates import estimate_of
from ....spec.compiled.names import Context
from ....spec.compiled.steps import person_columns
from ....spec.expressions.models.fits import formula_of, model_groups
from ....spec.expressions.syntax import spelled
from ....spec.methods.entry import listed
from ....spec.methods.models import Regression
from ...methods.labels import is_nested
from ..estimating import samples_of
from ..scope import Observed


def _person_columns(scope: Observed) -> list[str]:
    """Name them, unless the rows are no file's or a step has merged people."""
    context, table = scope.context, scope.units.table
    columns = person_columns(context.plan, context.question)
    return columns if table.is_file and all(map(table.find, columns)) else []


def _people_at(scope: Observed, columns: list[str], rows: np.ndarray) -> np.ndarray:
    """Keep those of these rows whose person is known."""
    blanks = [scope.units.table.nulls(name)[rows] for name in columns]
    return rows[~np.any(blanks, 0)]


def repeated_people(scope: Observed, name: str) -> Iterator[str]:
    columns = _person_columns(scope)
    if columns and _counts_rows(scope.context, name) and _repeats(scope, name, columns):
        person = ":".join(map(spelled, columns))
        yield (
            f"rows repeat a '{person}', and the analysis takes them to be independent, so its "
            "intervals and p-values may mislead. Summarise by it in a sample, or name it in a "
            f"test's `per`, an interval's `cluster` or a model's (1 | {person})."
        )


def _counts_rows(context: Context, name: str) -> bool:
    """Blocks allow for dependence, and what the study's own method does is not known."""
    estimate = estimate_of(context, name)
    interval = estimate.interval
    if interval and (interval.blocks or interval.block):
        return False
    has_interval = interval is not None and estimate.interval_form != "own"
    has_test = estimate.test is not None and estimate.test_form != "own"
    return has_interval or has_test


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
        groups = [(group,) for group in model_groups(model)] + [x.group for x in formula.random]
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
