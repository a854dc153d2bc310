"""How well two raters agree, or the items of a scale."""

from typing import Any

import numpy as np

from ....spec.expressions.syntax import BadExpression
from ...arrays import is_text
from ..base import each_replicate
from ..labels import codes_of
from ..summaries import Array, in_range, single_number, var


def kappa(first: Array, second: Array, power: Any = None) -> Array:
    """Weights go by how many of the observed categories lie between two, as in scikit-learn."""
    if is_text(first) != is_text(second):
        raise BadExpression("One column of kappa() is text and the other numbers. Recode one.")
    if power is not None and single_number(power) not in (1, 2):
        raise BadExpression("The weights of kappa() are 1 for linear, or 2 for quadratic.")
    codes = codes_of(np.stack(np.broadcast_arrays(first, second)))
    if power is None:
        return each_replicate(_plain, *codes)
    return each_replicate(lambda a, b: _weighted(a, b, single_number(power)), *codes)


def _shares(a: Array, b: Array) -> list[Array]:
    return [np.bincount(x, minlength=max(a.max(), b.max()) + 1) / len(x) for x in (a, b)]


def _plain(a: Array, b: Array) -> float:
    return 1 - (a != b).mean() / (1 - np.multiply(*_shares(a, b)).sum())


def _weighted(a: Array, b: Array, power: float) -> float:
    a, b = codes_of(np.stack([a, b]))
    if power == 2:
        return 1 - ((a - b) ** 2).mean() / (a.var() + b.var() + (a.mean() - b.mean()) ** 2)
    up_to_a, up_to_b = (shares.cumsum()[:-1] for shares in _shares(a, b))
    return 1 - abs(a - b).mean() / (up_to_a * (1 - up_to_b) + up_to_b * (1 - up_to_a)).sum()


def cronbach(*columns: Array) -> Array:
    items = np.stack(np.broadcast_arrays(*in_range(*columns)))
    apart, together = var(items).sum(0), var(items.sum(0))
    alpha = len(items) / (len(items) - 1) * (1 - apart / together)
    return np.where(
        together > apart * np.finfo(float).eps, alpha, np.nan
    )  # else only rounding varies
