"""The columns of one formula in one stratum, as numbers and positions of levels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ....spec.base import Location, Scalar
from ....spec.compiled.deciding import Unavailable, Unhandled
from ....spec.compiled.estimates import named_levels
from ....spec.expressions.evaluator import Need
from ....spec.expressions.models.formula import Formula, label
from ....spec.methods.entry import listed
from ....spec.methods.models import Regression
from ....spec.spelling import name_key, nearest
from ..selection.units import Units

Values = Mapping[str, np.ndarray]  # by column; replicates may lie along a first axis
# What each kind of outcome and each key takes.
NUMBERS = {
    "binary": (lambda x: (x == 0) | (x == 1), "0 and 1"),
    "event": (lambda x: (x == 0) | (x == 1), "0 and 1"),
    "count": (lambda x: (x >= 0) & (x % 1 == 0), "whole numbers from 0"),
    "time": (lambda x: x >= 0, "times from 0"),
    "se": (lambda x: x > 0, "numbers above 0"),
    "weights": (lambda x: x > 0, "numbers above 0"),
    "out_of": (lambda x: (x > 0) & (x % 1 == 0), "whole numbers from 1"),
}
REMEDIES = {
    "binary": "Give its two `levels`, or recode it. For a count of successes, add `out_of`",
    "weights": "Leave the other rows out in a sample",
    "out_of": "Leave the other rows out in a sample",
}


class Mismatch(Unavailable):
    """The plan and the data disagree, which `lock` refuses. Only `hint` quotes the data."""

    def __init__(self, message: str, location: Location = (), hint: str = "") -> None:
        super().__init__(message)
        self.location, self.hint = location, hint


class StrayValue(Mismatch, Unhandled):
    """One that the model cannot take. A level that no row has may be lacking by chance."""


@dataclass(frozen=True)
class ModelColumns:
    values: Values  # of the formula's outcome and predictors
    levels: Mapping[str, list[str]]
    keyed: Values  # by the model's key, such as `offset`
    groups: Values  # labels of the columns that group rows
    truths: Collection[str]  # predictors of true and false, which `anova` takes for categories
    outcomes: list[str] = field(default_factory=list)  # the outcome's levels, if it has any
    dates: Collection[str] = ()  # predictors that count days


def read_columns(units: Units, name: str, formula: Formula) -> ModelColumns:
    """Read what one formula of a model needs. No row is dropped: a blank leaves the model out."""
    if not len(units.complete(None)):
        raise Unavailable("No row is left in this stratum.")
    model = units.context.question.models[name]
    values, levels = {}, {}
    needs: dict[str, Need | None] = {}
    repeated = listed(model.repeated)
    for column in dict.fromkeys([*formula.predictors, *repeated]):
        need = needs[column] = predictor_need(units, name, column)
        if column in model.factors or units.table.dtype(column, need) == pl.String:
            levels[column], values[column] = categories(units, model, column, need)
        else:
            values[column] = units.column(None, column, need)
    needs[formula.outcome] = _outcome_need(model, formula.outcome)
    outcomes, values[formula.outcome] = _outcome(units, model, formula.outcome)
    named, grouping = model.named_columns, model.grouping_columns
    keyed = {key: _keyed(units, key, each) for key, each in named.items() if key not in grouping}
    for column in [*formula.columns, *named.values(), *repeated]:
        if hole := units.hole(None, column, needs.get(column)):
            raise Unhandled(hole)
    if model.out_of and (values[formula.outcome] > keyed["out_of"]).any():
        raise StrayValue(
            f"'{formula.outcome}' is above '{model.out_of}' in some row. `out_of` counts all "
            "trials, and not the failures.",
            ("out_of",),
        )
    person = units.context.person if repeated else []
    grouped = [*formula.groups, *grouping.values(), *person]
    groups = {each: units.groups(None, each)[0] for each in grouped}
    truths = [each for each in values.keys() - levels if units.table.dtype(each) == pl.Boolean]
    dates = [each for each in formula.predictors if units.table.described(each).type == "date"]
    return ModelColumns(values, levels, keyed, groups, truths, outcomes, dates)


def predictor_need(units: Units, name: str, column: str) -> Need | None:
    """Say how a model takes a predictor: as its `levels` have it, or else by the column's type.

    Where the file leaves that open, the model's own `coef` or `marginal` may name a level of it.
    """
    model, schema = units.context.question.models[name], units.table.described(column)
    if column in model.levels:
        return _need_of_levels(model.levels[column])
    is_open = schema.open_term or (schema.type == "boolean" and not schema.is_registered)
    named = named_levels(units.context, name).get(name_key(column))
    if named and (is_open or schema.type == "text"):
        return named
    is_quantity = named is not None and schema.open_term  # it is read without a level
    if schema.type == "text":
        return "number" if is_quantity else None
    if schema.type == "date":
        return "number" if is_quantity or not schema.open_term else None
    return None


def _need_of_levels(levels: list[Scalar]) -> Need:
    words = frozenset(level for level in levels if isinstance(level, str))
    if words:
        return words
    return "truth" if any(isinstance(level, bool) for level in levels) else "number"


def _outcome_need(model: Regression, name: str) -> Need | None:
    if name in model.levels:
        return _need_of_levels(model.levels[name])
    return None if model.outcome in ("binary", "ordered") else "number"


def _outcome(units: Units, model: Regression, name: str) -> tuple[list[str], np.ndarray]:
    kind, need = model.outcome, _outcome_need(model, name)
    is_event = kind == "binary" and units.table.dtype(name) == pl.String
    if name not in model.levels and not is_event:
        return [], _numbers(units, name, kind, ("formula",), need)
    levels, positions = categories(units, model, name, need, is_outcome=True)
    if kind == "binary" and len(levels) > 2:
        raise StrayValue(
            f"'{name}' has more than two values.", ("formula",), f" It has {levels[:8]}."
        )
    return levels, positions.astype(float)


def _keyed(units: Units, key: str, name: str) -> np.ndarray:
    if key == "order":  # dates are text, and sort by time
        return units.table.series(name).rank("dense").to_numpy()[units.complete(None)]
    return _numbers(units, name, key, (key,), "truth" if key == "event" else "number")


def _numbers(
    units: Units, name: str, kind: str, location: Location, need: Need | None
) -> np.ndarray:
    if units.table.dtype(name, need) == pl.String:
        remedy = "Give their order in `levels`" if kind == "ordered" else "Recode it in a sample"
        raise Mismatch(f"'{name}' holds text, and the model needs numbers. {remedy}.", location)
    values = units.column(None, name, need)
    if kind in NUMBERS and not NUMBERS[kind][0](values[~np.isnan(values)]).all():
        remedy = REMEDIES.get(kind, "Recode it in a sample")
        raise StrayValue(f"'{name}' must hold only {NUMBERS[kind][1]}. {remedy}.", location)
    return values


def categories(
    units: Units, model: Regression, name: str, need: Need | None, *, is_outcome: bool = False
) -> tuple[list[str], np.ndarray]:
    """The levels, and each row's position among them."""
    rows, table = units.complete(None), units.table
    first, codes = np.unique(table.codes(name, need=need)[rows], return_inverse=True)
    cells = table.cells(name, first, need)
    if not any(isinstance(level, bool | str) for level in model.levels.get(name, [""])):
        cells = [int(cell) if isinstance(cell, bool) else cell for cell in cells]  # `[0, 1]`
    present: list[Any] = [cell for cell in cells if cell is not None]
    found = list(map(label, present))
    levels = list(map(label, model.levels.get(name) or sorted(present)))
    if found and name in model.levels:
        _check_levels(name, levels, found, is_outcome)
    elif found:
        _check_words(name, found)
    position = {level: at for at, level in enumerate(levels)}
    return levels, np.array([position.get(label(cell), 0) for cell in cells])[codes]


def _check_levels(name: str, levels: list[str], found: list[str], is_outcome: bool) -> None:
    """That nobody gave some answer is an outcome, and no mistake."""
    unlisted, present = sorted(set(found) - set(levels)), set(found)
    for at, level in enumerate(levels):
        if level not in present and (not is_outcome or nearest(level, unlisted)):
            hint = nearest(level, unlisted) or f" Its values include {found[:8]}."
            raise Mismatch(f"'{name}' is never '{level}'.", ("levels", name, at), hint)
    if unlisted:
        raise StrayValue(
            f"'{name}' has values that `levels` does not list.",
            ("levels", name),
            f" They include {unlisted[:8]}. List them, or leave their rows out in a sample.",
        )


def _check_words(name: str, found: list[str]) -> None:
    """One stray word would otherwise turn a number into hundreds of categories."""
    is_word = pl.Series(found).cast(pl.Float64, strict=False).is_null()
    if 0 < is_word.sum() < len(found) / 4:
        raise Mismatch(
            f"'{name}' holds both numbers and text.",
            ("formula",),
            f" It has {pl.Series(found).filter(is_word)[0]!r}. List what stands for a blank under "
            "`dialect.missing`, or give its `levels`.",
        )
