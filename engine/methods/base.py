"""What the methods are given, and what they share."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ...spec.methods.entry import Method
from ...spec.methods.statistics import Statistic
from ...spec.methods.tests import Test

Samples = Sequence[np.ndarray]  # one sample, or two that are independent
BATCH = 2**16  # values per batch: few enough to stay in the processor's cache


class Undefined(Exception):
    """The data are all there, and they give no such number. The argument says why."""


class Compared(NamedTuple):
    """What a test is given."""

    centre: Callable[[np.ndarray], np.ndarray]  # the statistic that the estimate is made of
    samples: Samples  # values that are equal but for rounding have been made equal
    noise: Samples  # how far rounding may have moved each value


@cache
def implementation(entry: Method | Statistic) -> Callable[..., Any]:
    module, name = entry.function.split(".")
    return getattr(import_module(f".{module}", __package__), name)


def sided(test: Test, less: Any, greater: Any) -> float:
    two_sided = min(2 * min(less, greater), 1)
    return float({"less": less, "greater": greater, "two_sided": two_sided}[test.alternative])


def normal_p(test: Test, z: float) -> float:
    return sided(test, math.erfc(-z / math.sqrt(2)) / 2, math.erfc(z / math.sqrt(2)) / 2)
