"""The expression evaluator on arrays. Units lie along the last axis, replicates along the first."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from ..spec.expressions.dates import aligned, is_dated, no_date, period
from ..spec.expressions.evaluator import EQUALITIES, EXACT, Evaluator, Rounded
from ..spec.expressions.syntax import BadExpression

_UFUNCS = {"min": np.minimum, "max": np.maximum}


class Arrays(Evaluator):
    def _combine(self, node: ast.expr, parts: list[Rounded]) -> Rounded:
        try:
            with np.errstate(all="ignore"):
                return super()._combine(node, parts)
        except BadExpression as error:
            raise BadExpression(f"In `{ast.unparse(node)}`: {error}") from None

    def undefined(self, value: Any) -> Any:
        return undefined(value)

    def is_text(self, value: Any) -> bool:
        return is_text(value)

    def is_date(self, value: Any) -> bool:
        return is_text(value) and holds_dates(np.asarray(value, object))

    def size(self, value: Any) -> Any:
        if isinstance(value, float) or is_text(value):
            return super().size(value)
        size = abs(value)
        return size if (size > np.floor(size)).any() or (size >= EXACT).any() else 0.0

    def cleaned(self, rounded: Rounded) -> Any:
        value = numbers(rounded.value)
        return np.where(abs(value) <= rounded.noise, 0.0, value)

    def larger(self, noise: Any, other: Any) -> Any:
        return np.fmax(noise, other)

    def choose(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return np.where(condition, then, otherwise)

    def compare(self, comparison: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
        if not is_text(a) and not is_text(b):
            return comparison(a, b)
        if undefined(a).all() or undefined(b).all():
            return False
        if not is_text(a) or not is_text(b):
            text = _example(a if is_text(a) else b)
            raise BadExpression(f"Text, such as {text!r}, is compared with a number. Check quotes.")
        return compare_text(comparison, a, b)

    def calculate(self, function: str, *values: Any) -> Any:
        arguments = [numbers(value) for value in values]
        with np.errstate(all="ignore"):
            result = self.in_range((_UFUNCS.get(function) or getattr(np, function))(*arguments))
        if function == "power":  # NumPy holds that NaN ** 0 and 1 ** NaN are 1
            return np.where(undefined(arguments[0]) | undefined(arguments[1]), np.nan, result)
        return result

    def in_range(self, value: Any) -> np.ndarray:
        """Make an infinite value undefined."""
        return finite(value)


def compare_text(comparison: Callable[[Any, Any], Any], a: Any, b: Any) -> np.ndarray:
    """Dates compare as dates. Where a value is undefined, the result means nothing."""
    a, b = np.asarray(a, object), np.asarray(b, object)
    if not holds_dates(a) and not holds_dates(b):
        return comparison(*(np.where(undefined(x), "", x) for x in (a, b)))
    for column, word in ((a, b), (b, a)):
        if not word.ndim:
            _require_date(column, word.item())
    if cut := _cut_alike(a, b):
        return comparison(*cut)

    def compared(x: str | None, y: str | None) -> bool:
        return None not in (x, y) and comparison(*aligned(str(x), str(y), is_ordered))

    is_ordered = comparison not in EQUALITIES
    return np.asarray(np.frompyfunc(compared, 2, 1)(a, b), bool)


def holds_dates(text: np.ndarray) -> bool:
    return is_dated(next((value for value in text.flat if value is not None), ""))


def _cut_alike(a: np.ndarray, b: np.ndarray) -> tuple[Any, Any] | None:
    """The common case, without a call for each row: a table's dates against a day or a month."""
    column, word = (a, b) if a.ndim else (b, a)
    if column.ndim != 1 or word.ndim or len(day := period(word.item()) or "") not in (7, 10):
        return None
    dates = pl.Series(column.tolist(), dtype=pl.String)
    if not dates.str.contains(r"^\d{4}-\d\d-\d\d(T[\d:.]+)?$").all():
        return None
    cut = dates.str.head(len(day)).fill_null("").to_numpy()
    return (cut, day) if a.ndim else (day, cut)


def _require_date(column: np.ndarray, word: str) -> None:
    """No date equals '1 March 2026', so `!=` would leave out nothing."""
    is_suspect = not period(word) and any(map(str.isdigit, word))
    if is_suspect and all(value is None or period(value) for value in column.flat):
        raise no_date(word)


def is_text(value: Any) -> bool:
    return isinstance(value, str) or np.asarray(value).dtype == object


def undefined(value: Any) -> np.ndarray:
    if is_text(value):
        return np.asarray(np.asarray(value, object) == None)  # noqa: E711
    return np.isnan(value)


def numbers(value: Any) -> np.ndarray:
    if not is_text(value):
        return np.asarray(value, float)
    if undefined(value).all():
        return np.full(np.shape(value), np.nan)
    raise BadExpression(f"Text, such as {_example(value)!r}, stands where a number is needed.")


def finite(value: Any) -> np.ndarray:
    infinite = np.isinf(value)
    return np.where(infinite, np.nan, value) if infinite.any() else value


def _example(text: Any) -> str:
    """One of the values; if possible one that looks like no number, since that is the stray."""
    values = [value for value in np.asarray(text, object).flat if value is not None]
    return next((v for v in values if not v.lstrip("+-").replace(".", "").isdigit()), values[0])[
        :60
    ]
