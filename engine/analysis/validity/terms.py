"""The terms of a model that an estimate tests, and the groups of rows that they compare."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ....spec.compiled.combinations import setting_value
from ....spec.compiled.estimates import CompiledEstimate
from ....spec.expressions.models.formula import Formula, Term, label, parts_of
from ....spec.methods.models import Regression
from ..models.columns import categories, predictor_need
from .sight import Sight, distinct


class TestedTerm(NamedTuple):
    model: str
    columns: Term
    levels: dict[str, set[str | None]]  # those compared, if not all. None stands for the reference


def tested_terms(estimate: CompiledEstimate, model: str, formula: Formula) -> list[TestedTerm]:
    found, settings = [], []
    for reading in estimate.readings:
        if reading.model != model:
            continue
        if reading.takes_term:
            parts = formula.respelt(parts_of(reading.term))
            levels = {name: {None, level} for name, level in parts if level is not None}
            term = formula.term(name for name, _ in parts)
            if term is not None:
                found.append(TestedTerm(model, term, levels))
        else:
            given = reading.settings.items()
            settings.append(
                {formula.predictor(k): label(setting_value(estimate.context, x)) for k, x in given}
            )
    if not settings:
        return found
    # Marginal means test the columns that they set differently. One alone tests the intercept.
    values = {name: {each.get(name) for each in settings} for name in formula.fixed}
    differing = {name: each for name, each in values.items() if len(each) > 1}
    terms = [term for term in formula.terms if term and differing.keys() >= set(term)]
    return found + [TestedTerm(model, term, differing) for term in terms or [()]]


def cell_sizes(sight: Sight, terms: list[TestedTerm], groups: np.ndarray) -> list[int]:
    """Count the groups that have a row in each cell that the terms compare."""
    return [distinct(groups[rows]) for rows in compared_cells(sight, terms)]


def unevenness(sizes: np.ndarray) -> float:
    """Give 1 / effective clusters - 1 / clusters. Kish's effective count is (Σn)² / Σn²."""
    sizes = sizes[sizes > 0]
    return float((sizes**2).sum() / sizes.sum() ** 2 - 1 / len(sizes)) if len(sizes) else 0


def model_unevenness(
    sight: Sight, model: Regression, terms: list[TestedTerm], clusters: np.ndarray
) -> float:
    """Give that of the worst cell that the terms compare, or else that of all rows."""
    weights = np.ones(len(clusters))
    for column in filter(None, (model.weights, model.out_of)):
        sight.require_known(column)
        weights = weights * sight.scope.units.column(None, column, "number")
    cells = list(compared_cells(sight, terms)) or [np.arange(len(clusters))]
    return max(unevenness(np.bincount(clusters[rows], weights[rows])) for rows in cells)


def compared_cells(sight: Sight, terms: list[TestedTerm]) -> Iterator[np.ndarray]:
    """Give the rows of each cell that the terms compare."""
    for term in terms:
        factors = [name for name in term.columns if _is_factor(sight, term.model, name)]
        if not factors:
            continue
        cells, is_compared = sight.labels(*factors), _compared_rows(sight, term, factors)
        for cell in np.unique(cells[is_compared]):
            yield np.flatnonzero(is_compared & (cells == cell))


def has_levels(sight: Sight, model: str, column: str) -> bool:
    units = sight.scope.units
    sight.require_known(column)
    if column in units.context.question.models[model].factors:
        return True
    return units.table.dtype(column, predictor_need(units, model, column)) == pl.String


def _is_factor(sight: Sight, model: str, column: str) -> bool:
    return has_levels(sight, model, column) or distinct(sight.labels(column)) == 2


def _compared_rows(sight: Sight, term: TestedTerm, factors: list[str]) -> np.ndarray:
    units = sight.scope.units
    model = units.context.question.models[term.model]
    is_compared = np.ones(units.size(None), bool)
    for column in factors:
        if column in term.levels and has_levels(sight, term.model, column):
            need = predictor_need(units, term.model, column)
            levels, positions = categories(units, model, column, need)
            named = {level or levels[0] for level in term.levels[column]}
            is_compared &= np.isin(levels, list(named))[positions]
    return is_compared
