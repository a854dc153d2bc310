"""New ids for what was drawn twice, so that a researcher's own function sees it as two."""

import ast
import math

import numpy as np

from ....spec.expressions.syntax import name_of, operands
from ...arrays import is_text, undefined
from ..scope import Observed


def renamed(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if not is_text(values):
        return labels.astype(float)
    marks = np.array([f"#{label}" for label in range(labels.max() + 1)], object)[labels]
    is_blank = undefined(values)
    return np.where(is_blank, values, np.where(is_blank, "", values) + marks)


def is_label(
    observed: Observed, node: ast.expr, position: int, codes: np.ndarray, drawn: list[str]
) -> bool:
    """Whether other names for a column's values leave the function's result as it is.

    A year or an age can tell clusters apart as an id does, and must keep its values.
    """
    arguments, count = observed.own_arguments(node), codes.max() + 1
    values, seen = arguments[position], observed.statistic(node).value.item()

    def result(labels: np.ndarray) -> float:
        changed = [*arguments[:position], renamed(values, labels), *arguments[position + 1 :]]
        return observed.own(node, [x[None] if np.ndim(x) else x for x in changed]).item()

    shuffled = np.random.default_rng(0).permutation(count)[codes]
    if not math.isclose(result(shuffled), seen, rel_tol=1e-6):
        return False
    if is_text(values) or math.isclose(
        spread := result((shuffled + count) ** 2), seen, rel_tol=1e-6
    ):
        return True
    # A function that indexes by the cluster fails on numbers with gaps.
    column = observed.context.resolve(name_of(operands(node)[position]) or (), "unit").name
    return math.isnan(spread) and observed.units.table.find(column) in map(
        observed.units.table.find, drawn
    )
