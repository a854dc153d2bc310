"""The columns of one formula in one stratum, as numbers and positions of levels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from ....spec.expressions.deciding import Unavailable, Unhandled
from ....spec.expressions.models.formula import Formula, label
from ....spec.methods.models import Regression
from ....spec.model.base import Location
from ....spec.spelling import nearest
from ..selection.units import Units

Values = Mapping[str, np.ndarray]  # by column; replicates may lie along a first axis
# What each kind of outcome and each key takes.
NUMBERS = {
    "binary": (lambda x: (x == 0) | (x == 1), "0 and 1"),
    "event": (lambda x: (x == 0) | (x == 1), "0 and 1"),
    "count": (lambda x: (x >= 0) & (x % 1 == 0), "whole numbers from 0"),
    "time": (lambda x: x >= 0, "times from 0"),
    "se": (lambda x: x > 0, "numbers above 0"),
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


def read_columns(units: Units, model: Regression, formula: Formula) -> ModelColumns:
    """No row is dropped: a blank leaves the whole model out."""
    if not len(units.complete(None)):
        raise Unavailable("No row is left in this stratum.")
    values, levels = {}, {}
    for name in formula.predictors:
        if name in model.levels or _is_text(units, name):
            levels[name], values[name] = _categories(units, model, name, is_outcome=False)
        else:
            values[name] = units.column(None, name)
    values[formula.outcome] = _outcome(units, model, formula.outcome)
    named, grouping = model.named_columns, model.grouping_columns
    keyed = {key: _keyed(units, key, name) for key, name in named.items() if key not in grouping}
    for name in [*formula.columns, *named.values()]:
        if hole := units.hole(None, name):
            raise Unhandled(hole)
    groups = [*formula.groups, *grouping.values()]
    truths = [n for n in values.keys() - levels if units.table.dtype(n) == pl.Boolean]
    return ModelColumns(
        values, levels, keyed, {n: units.groups(None, n)[0] for n in groups}, truths
    )


def _is_text(units: Units, name: str) -> bool:
    return units.table.dtype(name) == pl.String


def _outcome(units: Units, model: Regression, name: str) -> np.ndarray:
    kind = model.entry.outcome
    if name not in model.levels and not (kind == "binary" and _is_text(units, name)):
        return _numbers(units, name, kind, ("formula",))
    levels, positions = _categories(units, model, name, is_outcome=True)
    if kind == "binary" and len(levels) > 2:
        raise StrayValue(
            f"'{name}' has more than two values.", ("formula",), f" It has {levels[:8]}."
        )
    return positions.astype(float)


def _keyed(units: Units, key: str, name: str) -> np.ndarray:
    if key == "order":  # dates are text, and sort by time
        return units.table.series(name).rank("dense").to_numpy()[units.complete(None)]
    return _numbers(units, name, key, (key,))


def _numbers(units: Units, name: str, kind: str, location: Location) -> np.ndarray:
    if _is_text(units, name):
        remedy = "Give their order in `levels`" if kind == "ordered" else "Recode it in a sample"
        raise Mismatch(f"'{name}' holds text, and the model needs numbers. {remedy}.", location)
    values = units.column(None, name)
    if kind in NUMBERS and not NUMBERS[kind][0](values[~np.isnan(values)]).all():
        remedy = (
            "Give its two `levels`, or recode it" if kind == "binary" else "Recode it in a sample"
        )
        raise StrayValue(f"'{name}' must hold only {NUMBERS[kind][1]}. {remedy}.", location)
    return values


def _categories(
    units: Units, model: Regression, name: str, *, is_outcome: bool
) -> tuple[list[str], np.ndarray]:
    """The levels, and each row's position among them."""
    rows, table = units.complete(None), units.table
    first, codes = np.unique(table.codes(name)[rows], return_inverse=True)
    cells = table.cells(name, first)
    if not any(isinstance(level, bool | str) for level in model.levels.get(name, [""])):
        cells = [int(cell) if isinstance(cell, bool) else cell for cell in cells]  # `[0, 1]`
    found = [label(cell) for cell in cells if cell is not None]
    levels = list(map(label, model.levels.get(name, []))) or sorted(found)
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
