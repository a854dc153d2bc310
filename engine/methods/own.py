"""Intervals and tests that the estimate brings with it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...spec.methods.entry import DETAILS
from ...spec.methods.intervals import Interval
from ...spec.methods.statistics import STATISTICS
from ...spec.methods.tests import Test
from .base import Figures, Undefined, function_at


class Omnibus(NamedTuple):
    """A chi-square statistic, and the columns that gave it."""

    name: str
    value: float
    columns: Sequence[np.ndarray]


class Returned(NamedTuple):
    """What a function of the study's own returned."""

    function: str
    figures: Mapping[str, float]


def omnibus_test(_test: Test, statistic: Omnibus) -> Figures:
    from scipy.special import chdtrc

    df = function_at(STATISTICS[statistic.name].test)(*statistic.columns)
    return Figures(p=chdtrc(df, statistic.value), statistic=statistic.value, df=df)


def term_test(_test: Test, figures: Figures) -> Figures:
    """Report a model's test of a whole term, which has no settings."""
    return figures


def interval(_interval: Interval, returned: Returned) -> Figures:
    found = _figures(returned, ("low", "high"), ("se", "df"))
    if found.low > found.high:
        raise Undefined("The function's `low` lies above its `high`.")
    return found


def test(_test: Test, returned: Returned) -> Figures:
    found = _figures(returned, ("p",), (*DETAILS, "df2"))
    if not 0 <= found.p <= 1:
        raise Undefined("The function's `p` is not between 0 and 1.")
    return found


def _figures(returned: Returned, needed: Sequence[str], others: Sequence[str]) -> Figures:
    function, found = returned
    for key in needed:
        if not math.isfinite(found.get(key, math.nan)):
            raise Undefined(f"{function}() returned no mapping with a finite '{key}'.")
    return Figures(**{key: found[key] for key in (*needed, *others) if key in found})
