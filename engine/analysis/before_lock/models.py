"""A question's models before the lock: their columns and their design, but no fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.loading.tree import PlanMistake
from ....spec.results.analysis import Record
from ...methods.base import Undefined
from ..models.columns import Mismatch
from ..models.fit import StratumFit
from ..models.layout import Layout
from ..scope import Observed

SMALL_SET = 20  # rows in a stratum of a Cox model


def unfitted(scope: Observed) -> None:
    """A fit can be slow, and whether it converges tells of the outcomes."""
    for name in scope.context.question.models:
        scope.fit(name).outcome = Unavailable("A model is not fitted before the lock.")


def model_warnings(strata: Sequence[tuple[Observed, Record]]) -> Iterator[tuple[str, Record]]:
    for name in strata[0][0].context.question.models if strata else ():
        fits = [(scope.fit(name), by) for scope, by in strata]
        yield from _warnings(fits)
        yield from ((warning, by) for fit, by in fits for warning in _broken_sets(fit))


def _broken_sets(fit: StratumFit) -> Iterator[str]:
    """A row that is drawn twice ties with itself, which matters in a small risk set."""
    context, table, column = fit.units.context, fit.units.table, fit.model.within
    if not (column and table.is_file):
        return
    sizes = np.unique(table.codes(column)[fit.units.complete(None)], return_counts=True)[1]
    if len(sizes) < 2 or sizes.mean() >= SMALL_SET:
        return
    for name in context.question.estimates:
        interval = context.question.interval_of(name)
        is_drawn = interval and interval.draws_rows
        if is_drawn and any(each.model == fit.name for each in estimate_of(context, name).readings):
            yield (
                f"the bootstrap of {name} draws single rows out of the small groups of '{column}', "
                f"which biases the model {fit.name} away from no effect. Give it "
                f"`cluster: {column}`, or use the interval `wald`."
            )


def _warnings(fits: Sequence[tuple[StratumFit, Record]]) -> Iterator[tuple[str, Record]]:
    """Of one model in each stratum. What is wrong in all of them is a mistake of the plan."""
    found = [(_tried(fit), by) for fit, by in fits]
    if all(isinstance(error, Mismatch) for error, _ in found):
        error, context = found[0][0], fits[0][0].units.context
        assert isinstance(error, Mismatch)
        raise PlanMistake((*context.location, *error.location), f"{error}{error.hint}")
    for error, by in found:
        if error:
            yield f"the model {fits[0][0].name} will be not_computed. {error}", by


def _tried(fit: StratumFit) -> Mismatch | Undefined | None:
    errors = []
    for text in fit.model.formulas:
        try:
            layout = _laid_out(fit, text)
            _check_readings(fit, layout)
            layout.require_estimable()
        except Mismatch as error:
            return error
        except Unavailable:  # outcomes are still to come, or the blank is reported on its own
            return None
        except Undefined as error:
            errors.append(error)
    return errors[-1] if len(errors) == len(fit.model.formulas) else None


def _laid_out(fit: StratumFit, text: str) -> Layout:
    try:
        return fit.layout(text)
    except Mismatch as error:
        error.location = ("models", fit.name, *error.location)
        raise


def _check_readings(fit: StratumFit, layout: Layout) -> None:
    context = layout.context
    for name in context.question.estimates:
        try:
            for reading in (
                each for each in estimate_of(context, name).readings if each.model == fit.name
            ):
                (layout.contrast if reading.function == "coef" else layout.settings)(reading)
        except Mismatch as error:
            error.location = ("estimates", name)
            raise
