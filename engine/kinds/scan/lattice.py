"""Which shards each run visits, and in what order. The shard grid alone decides it."""

import hashlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import lcm

Point = tuple[int, ...]


def pick(n: int, k: int) -> list[int]:
    """At most k evenly spaced numbers of 0 to n - 1. Halves round to even."""
    if n <= k:
        return list(range(n))
    return [round(Fraction(i * (n - 1), k - 1)) for i in range(k)]


def radical_inverse(n: int, base: int) -> Fraction:
    """The digits of n, mirrored behind the point."""
    rest, digit = divmod(n, base)
    return (digit + radical_inverse(rest, base)) / base if n else Fraction(0)


def balanced_order(grid: Sequence[int], spread: int, bases: Sequence[int]) -> Iterator[Point]:
    """The candidate shards, ordered so that every prefix fills the volume."""
    axes = [pick(shards, spread) for shards in grid]
    sizes = [len(axis) for axis in axes]
    unused = list(product(*map(range, sizes)))
    for n in range(1, len(unused) + 1):
        target = [radical_inverse(n, b) * (size - 1) for b, size in zip(bases, sizes, strict=True)]
        point = nearest(unused, target, sizes)
        unused.remove(point)
        yield tuple(axis[p] for axis, p in zip(axes, point, strict=True))


def nearest(points: list[Point], target: list[Fraction], sizes: list[int]) -> Point:
    """The first of the nearest points. In whole numbers, so that rounding breaks no tie."""
    scale = lcm(*(t.denominator for t in target))
    x, y, z = (
        [(p * scale - at) ** 2 for p in range(size)]
        for at, size in zip((int(t * scale) for t in target), sizes, strict=True)
    )
    return min(points, key=lambda p: x[p[0]] + y[p[1]] + z[p[2]])


def deal(order: Sequence[Point]) -> tuple[list[Point], list[Point]]:
    """One shard of each consecutive pair to each run; a hash of the pair says which."""
    runs: tuple[list[Point], list[Point]] = ([], [])
    for start in range(0, len(order), 2):
        pair = list(order[start : start + 2])
        swap = hashlib.sha256(str(pair).encode()).digest()[3] % 2
        for place, shard in enumerate(pair):
            runs[place ^ swap].append(shard)
    return runs
