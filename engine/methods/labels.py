"""Columns of labels, and the table that counts two of them."""

import numpy as np

from ..arrays import is_text
from .summaries import Array


def codes_of(values: Array) -> Array:
    """From 0, in sorted order."""
    if not is_text(values):
        return np.unique(values, return_inverse=True)[1]
    labels = values.ravel().tolist()  # NumPy would sort every copy of a label
    code = {label: at for at, label in enumerate(sorted(set(labels), key=str))}
    return np.fromiter(map(code.get, labels), np.intp, len(labels)).reshape(values.shape)


def cross_table(rows: Array, columns: Array) -> Array:
    """Of one replicate. A label that it lacks has no row or column."""
    rows, columns = codes_of(rows), codes_of(columns)
    shape = rows.max(initial=-1) + 1, columns.max(initial=-1) + 1
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def is_nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each group of the first labels lies in one group of the second."""
    holder = np.zeros(inner.max(initial=0) + 1, outer.dtype)
    holder[inner] = outer
    return bool((holder[inner] == outer).all())
