"""What a statistic is given, so that none has to look for blanks, text or other values itself."""

import ast
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ...spec.expressions.syntax import BadExpression, function_of, operands
from ...spec.methods.statistics import Statistic
from ..arrays import is_text, numbers, undefined


def typed(call: ast.expr, way: str, arguments: Sequence[Any]) -> list[Any]:
    found = [x if letter == "g" else numbers(x) for letter, x in zip(way, arguments, strict=True)]
    for letter, node, x in zip(way, operands(call), found, strict=True):
        if letter == "b" and not (np.isin(x, (0, 1)) | np.isnan(x)).all():
            raise BadExpression(
                f"{function_of(call)}() needs `{ast.unparse(node)}` to be 0 or 1. Check the order "
                f"of its arguments, or write a condition, such as {ast.unparse(node)} == 2."
            )
    return _stacked(found) if "s" in way else found


def of_some(entry: Statistic, values: np.ndarray, result: np.ndarray) -> np.ndarray:
    """Leave a summary of no values undefined, a sum too. Only their count is 0."""
    return result * np.nan if entry.numeric and not values.shape[-1] else result


def _stacked(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    replicates = np.broadcast_shapes(*(x.shape[:-1] for x in samples))
    values = np.concatenate([np.broadcast_to(x, (*replicates, x.shape[-1])) for x in samples], -1)
    groups = np.repeat(np.arange(len(samples), dtype=float), [x.shape[-1] for x in samples])
    return [groups if all(x.size for x in samples) else groups * np.nan, values]


def on_complete(
    function: Callable[..., np.ndarray], way: str, arguments: Sequence[Any]
) -> np.ndarray:
    """A statistic of matched columns is undefined wherever one has a blank, or has no unit."""
    count = len(arguments) - way.count("k")
    columns, rest = arguments[:count], arguments[count:]
    is_blank = reduce(np.logical_or, (undefined(x).any(-1, keepdims=True) for x in columns))
    if is_blank.all() or not columns[0].shape[-1]:
        return np.full(is_blank.shape, np.nan)
    if is_blank.any():
        columns = [np.where(undefined(x), "" if is_text(x) else 0.0, x) for x in columns]
    return np.where(is_blank, np.nan, function(*columns, *rest))
