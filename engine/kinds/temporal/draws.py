"""Every random draw. What seeds each one is part of format 1, so it never changes."""

import zlib
from fractions import Fraction
from functools import cache

import numpy as np

PRESENTED, QUERIED, RESERVED, SPLIT = 0x70756231, 0x53454C54, 0x52455356, 0x72616E64

Entropy = tuple[int | str, ...]


def generator(*entropy: int | str) -> np.random.Generator:
    words = [zlib.crc32(word.encode()) if isinstance(word, str) else word for word in entropy]
    return np.random.default_rng(words)


@cache
def exact(number: float) -> Fraction:
    """The decimal that was registered, not its nearest binary fraction."""
    return Fraction(str(number))


@cache
def portion(share: float, count: int, of: int = 1) -> int:
    """`share / of` of the count, with halves rounded up."""
    return int(exact(share) / of * count + Fraction(1, 2))


def cap(negatives: int, ratio: float) -> int:
    """The most positives that keep their share at or under the ratio."""
    return int(negatives * exact(ratio) / (1 - exact(ratio)))


def at_ratio(
    rows: np.ndarray, labels: np.ndarray, ratio: float | None, *entropy: int | str
) -> np.ndarray:
    """The rows that stay when positives are sampled down; no negative goes."""
    if ratio is None:
        return rows
    positives = np.flatnonzero(labels)
    surplus = generator(*entropy).permutation(positives)[cap(len(rows) - len(positives), ratio) :]
    return np.delete(rows, surplus)
