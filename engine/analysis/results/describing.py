"""n, mean and SD of the outcome in each arm, and in each cell of a model's categories."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.expressions.evaluator import Need
from ....spec.expressions.models.fits import formula_of
from ....spec.methods.models import Regression
from ....spec.results.analysis import Descriptive, Record
from ...arrays import is_text
from ...methods import summaries
from ..covered import is_shared, people_in, rows_of
from ..models.columns import predictor_need
from ..selection.frame import records
from ..selection.units import Units

MAX_CELLS = 24


def descriptives(units: Units) -> list[Descriptive]:
    question = units.context.question
    if question.from_:
        return []
    found = list(_of_arms(units))
    for name in question.models:
        with contextlib.suppress(Unavailable):
            found += [each for each in _of_model(units, name) if each not in found]
    return found


def _of_arms(units: Units) -> Iterator[Descriptive]:
    context, question = units.context, units.context.question
    nodes = (context.tree(name) for name in question.estimates)
    read = [r for node in nodes for r in context.reached(node, "stratum") if r.kind == "column"]
    pairs = {(r.name, r.owner) for r in read}
    for name in dict.fromkeys(r.name for r in read):
        for arm in (arm for arm in question.arms if (name, arm) in pairs and arm not in units.gaps):
            if not is_text(values := units.column(arm, name)):
                yield _described(units, rows_of(units, arm), name, arm, {}, values)


def _of_model(units: Units, fit: str) -> Iterator[Descriptive]:
    """The mean of censored times, of studies' effects, or of unequal rows would mislead."""
    model = units.context.question.models[fit]
    formula, table = formula_of(model), units.table
    values, rows = units.column(None, formula.outcome), units.rows[None]
    if model.event or model.se or model.weights or model.out_of or is_text(values) or not len(rows):
        return
    needs: dict[str, Need | None] = {
        name: predictor_need(units, fit, name) for name in formula.fixed
    }
    names = [name for name in formula.fixed if name in model.factors]
    names = names or [name for name in formula.fixed if is_text(table.values(name, needs[name]))]
    codes = table.codes(*names)[rows] if names else np.zeros_like(rows)
    if len(firsts := np.unique(codes)) > MAX_CELLS:
        return
    shown = {name: table.cells(name, firsts, needs[name]) for name in names}
    cells = zip(records(shown, len(firsts)), firsts, strict=True)
    for levels, code in sorted(cells, key=lambda cell: _place(model, cell[0])):
        is_in = codes == code
        yield _described(units, rows[is_in], formula.outcome, None, levels, values[is_in])


def _place(model: Regression, cell: Record) -> list[tuple[int, str]]:
    """In the order of `levels`, and else of the alphabet."""
    listed = ((model.levels.get(name, []), value) for name, value in cell.items())
    return [(each.index(v) if v is not None and v in each else 0, str(v)) for each, v in listed]


def _described(
    units: Units, rows: np.ndarray, column: str, arm: str | None, levels: Record, values: np.ndarray
) -> Descriptive:
    with np.errstate(all="ignore"):
        figures = [each(values).item() for each in (summaries.mean, summaries.sd) if len(values)]
    mean, sd = (x + 0.0 if np.isfinite(x) else None for x in figures or [np.nan] * 2)
    return Descriptive(
        column=column,
        arm=arm,
        levels=levels,
        n=len(values),
        mean=mean,
        sd=sd,
        fewest=people_in(units, rows, column),
        is_shared=is_shared(units, rows),
    )
