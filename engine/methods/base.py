"""What the methods are given, and what they share."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ...spec.compiled.deciding import Unavailable
from ...spec.methods.entry import Method
from ...spec.methods.statistics import Statistic
from ...spec.methods.tests import Test
from ...spec.reasons import Explained

Samples = Sequence[np.ndarray]  # one sample, or two that are independent
BATCH = 2**16  # values per batch: few enough to stay in the processor's cache
MOST_LOST = 0.5  # the share of replicates or permutations that may be undefined


class Undefined(Explained):
    """The data are all there, and they give no such number. The argument says why."""

    code = "undefined"


class UnclearUnit(Unavailable):
    """The plan does not say what to count. `lock` refuses it; a locked plan gets no number."""


class Figures(NamedTuple):
    """What an interval or a test finds. What it does not give stays undefined."""

    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    se: float = math.nan
    statistic: float = math.nan
    df: float = math.nan
    df2: float = math.nan  # of the denominator of an F


class Compared(NamedTuple):
    """What a test is given."""

    centre: Callable[[np.ndarray], np.ndarray]  # the statistic that the estimate is made of
    samples: Samples  # values that are equal but for rounding have been made equal
    noise: Samples  # how far rounding may have moved each value
    null: float = 0.0  # for methods on 0 and 1; any other has it taken off its first sample


def implementation(entry: Method | Statistic) -> Callable[..., Any]:
    return function_at(entry.function)


@cache
def function_at(path: str) -> Callable[..., Any]:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f".{module}", __package__), name)


def sided(test: Test, less: Any, greater: Any) -> Any:
    two_sided = np.minimum(2 * np.minimum(less, greater), 1)
    return {"less": less, "greater": greater, "two_sided": two_sided}[test.alternative]


def side_of(test: Test) -> Any:
    """As SciPy spells it."""
    return test.alternative.replace("_", "-")


def normal_p(test: Test, z: float) -> float:
    return sided(test, math.erfc(-z / math.sqrt(2)) / 2, math.erfc(z / math.sqrt(2)) / 2)


def ratio_test(test: Test, distance: float, se: float, df: float = math.inf) -> Figures:
    """Of an estimate that far from its null value: by t, or by z without `df`."""
    from scipy.special import stdtr  # scipy.stats would take three times as long to import

    t = distance / se
    return Figures(p=sided(test, stdtr(df, t), stdtr(df, -t)), se=se, statistic=t, df=df)


def around(value: float, level: float, se: float, df: float = math.inf) -> Figures:
    """The interval that goes with `ratio_test`."""
    from scipy.special import stdtrit

    half = stdtrit(df, (1 + level) / 2) * se
    return Figures(value - half, value + half, se=se, df=df)


def each_replicate(function: Callable[..., float], *columns: np.ndarray) -> np.ndarray:
    """A statistic from a function that takes one replicate at a time."""
    return np.vectorize(function, [float], signature=",".join(["(n)"] * len(columns)) + "->()")(
        *columns
    )[..., None]
