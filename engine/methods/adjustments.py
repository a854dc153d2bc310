"""Corrections for multiple tests."""

import math
from collections.abc import Sequence

import numpy as np

from ...spec.methods.adjustments import ADJUSTMENTS
from .base import implementation


def adjusted(method: str, p_values: Sequence[float], family: int) -> np.ndarray:
    """An undefined p-value counts as 1 and stays undefined; so do the family's absent members."""
    p = np.nan_to_num(np.array(p_values, float), nan=1.0)
    order = np.argsort(p, kind="stable")
    ordered = implementation(ADJUSTMENTS[method])(p[order], family)
    return np.where(np.isnan(p_values), np.nan, np.minimum(ordered, 1)[np.argsort(order)])


def holm(p: np.ndarray, family: int) -> np.ndarray:
    return np.maximum.accumulate(p * (family - np.arange(len(p))))


def bonferroni(p: np.ndarray, family: int) -> np.ndarray:
    return p * family


def sidak(p: np.ndarray, family: int) -> np.ndarray:
    return np.array([-math.expm1(family * math.log1p(-x)) if x < 1 else 1 for x in p])


def benjamini_hochberg(p: np.ndarray, family: int) -> np.ndarray:
    return np.minimum.accumulate((p * family / np.arange(1, len(p) + 1))[::-1])[::-1]
