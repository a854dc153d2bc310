"""A scenario's expressions on its rows. What is drawn has runs along a first axis."""

import ast
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from ...spec.compiled.steps import groups_of
from ...spec.expressions.evaluator import Rounded, plain
from ...spec.expressions.syntax import BadExpression, Name, function_of, operands
from ...spec.scenarios.language import DRAWS
from ..arrays import Arrays, finite, is_text, numbers, undefined

# What each draw asks of its arguments.
_LIMITS: dict[str, tuple[Callable[..., Any], str]] = {
    "normal": (lambda _, sd: sd >= 0, "an sd of 0 or more"),
    "lognormal": (lambda _, sd: sd >= 0, "an sd of 0 or more"),
    "uniform": (lambda low, high: (low <= high) & (high - low < np.inf), "low below high"),
    "exponential": (lambda mean: mean >= 0, "a mean of 0 or more"),
    "bernoulli": (lambda p: (p >= 0) & (p <= 1), "a probability from 0 to 1"),
    "poisson": (lambda mean: (mean >= 0) & (mean < 1e15), "a mean from 0 to 1e15"),
}


class DrawScope(Arrays):
    def __init__(
        self, values: Mapping[str, Any], shape: tuple[int, int], generator: np.random.Generator
    ) -> None:
        self.values, self.shape, self.generator = values, shape, generator

    def lookup(self, name: Name) -> Any:
        value = self.values[name[0]]
        return value if isinstance(value, np.ndarray) else plain(value)

    def with_noise(self, value: Any, noise: Any = 0.0) -> Rounded:
        return Rounded(value, 0.0)  # made-up values need no allowance for rounding

    def statistic(self, node: ast.expr) -> Rounded:
        name, arguments = str(function_of(node)), [*map(self.evaluate, operands(node))]
        if name not in DRAWS:
            return Rounded({"where": _where, "cut": _cut}[name](*arguments), 0.0)
        drawn = self._draw(name, arguments)
        if groups := groups_of(node):
            drawn = self._shared(drawn, groups, arguments)
        return Rounded(drawn, 0.0)

    def _draw(self, name: str, arguments: list[Any]) -> np.ndarray:
        if name == "choice":
            return _picked(self.generator.integers(len(arguments), size=self.shape), arguments)
        is_blank = reduce(np.logical_or, map(undefined, arguments))
        given = [np.where(is_blank, 0, numbers(each)) for each in arguments]
        holds, needed = _LIMITS[name]
        if not np.all(holds(*given)):
            raise BadExpression(f"{name}() needs {needed} in every row.")
        name, given = ("binomial", [1, *given]) if name == "bernoulli" else (name, given)
        drawn = getattr(self.generator, name)(*given, self.shape)
        return finite(np.where(is_blank, np.nan, drawn))

    def _shared(self, drawn: np.ndarray, groups: list[str], arguments: list[Any]) -> np.ndarray:
        """Each row takes the draw of its group's first."""
        firsts = _first_rows([self.values[name] for name in groups])

        def of_first(values: Any) -> np.ndarray:
            return np.take_along_axis(np.broadcast_to(values, self.shape), firsts, 1)

        if any(((of_first(x) != x) & ~undefined(x)).any() for x in arguments if np.ndim(x)):
            raise BadExpression(
                "A draw with `per=` needs arguments that are the same in each group. Put what "
                "differs outside it, as in x + normal(0, 1, per=g)."
            )
        return of_first(drawn)


def _first_rows(columns: list[np.ndarray]) -> np.ndarray:
    """A drawn column makes other groups in each run."""
    columns = [*np.broadcast_arrays(*map(np.atleast_2d, columns))]
    run, row = np.indices(columns[0].shape)
    keys = pl.DataFrame({str(i): series_of(x.ravel()) for i, x in enumerate([run, *columns])})
    first = keys.with_columns(row=row.ravel()).select(pl.col("row").min().over(keys.columns))
    return first.to_series().to_numpy().reshape(row.shape)


def series_of(values: np.ndarray) -> pl.Series:
    return pl.Series(values.tolist(), dtype=pl.String) if is_text(values) else pl.Series(values)


def _where(condition: Any, *values: Any) -> np.ndarray:
    return _picked(1 - np.sign(abs(numbers(condition))), [*values])


def _cut(x: Any, *rest: Any) -> np.ndarray:
    return _picked(
        sum(np.heaviside(numbers(x) - numbers(at), 1) for at in rest[1::2]), [*rest[::2]]
    )


def _picked(position: Any, values: list[Any]) -> np.ndarray:
    """Blank where there is no value at that position."""
    if len(kinds := set(map(is_text, values))) > 1:
        raise BadExpression("The values to choose from are all numbers or all text.")
    kind, blank = (object, None) if True in kinds else (float, np.nan)
    found = np.array(blank, kind)
    for at, value in enumerate(values):
        found = np.where(position == at, np.asarray(value, kind), found)
    return found
