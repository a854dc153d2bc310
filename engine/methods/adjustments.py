"""Corrections for multiple tests. A family lies along the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from ...spec.methods.adjustments import ADJUSTMENTS
from .base import implementation


def adjusted(method: str, p_values: ArrayLike, family: int) -> np.ndarray:
    """An undefined p-value counts as 1 and stays undefined; so do the family's absent members."""
    p = np.nan_to_num(np.array(p_values, float), nan=1.0)
    order = np.argsort(p, kind="stable")
    ordered = implementation(ADJUSTMENTS[method])(np.take_along_axis(p, order, -1), family)
    found = np.take_along_axis(np.minimum(ordered, 1), np.argsort(order), -1)
    return np.where(np.isnan(p_values), np.nan, found)


def holm(p: np.ndarray, family: int) -> np.ndarray:
    return np.maximum.accumulate(p * (family - np.arange(p.shape[-1])), -1)


def bonferroni(p: np.ndarray, family: int) -> np.ndarray:
    return p * family


def sidak(p: np.ndarray, family: int) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return -np.expm1(family * np.log1p(-p))


def benjamini_hochberg(p: np.ndarray, family: int) -> np.ndarray:
    scaled = p * family / np.arange(1, p.shape[-1] + 1)
    return np.minimum.accumulate(scaled[..., ::-1], -1)[..., ::-1]
