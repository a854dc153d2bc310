"""The nominal levels of repeated tests, by Lan and DeMets' spending functions.

Under the null the sum of the scores is a random walk. Its density among the studies that go on is
carried from one analysis to the next by Gauss-Legendre quadrature (Armitage, McPherson and Rowe).
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

SMALLEST_LEVEL = 1e-12  # an interval's level must stay below 1 in a float
FARTHEST = 9.0  # standard deviations; no mass that matters lies beyond
NODES = 12  # in each panel, which is two standard deviations of a step wide
DIGITS = 9  # of a level, so that it is the same number on every machine


class Walk(NamedTuple):
    """The studies that have not stopped: where their sums lie, after so many people."""

    sums: np.ndarray
    mass: np.ndarray
    people: int


def spent(spending: str, alpha: float, share: float) -> float:
    """Give how much of a one-sided alpha is used up with this share of the people."""
    if spending == "pocock":
        return alpha * math.log1p((math.e - 1) * share)
    return float(2 * special.ndtr(special.ndtri(alpha / 2) / math.sqrt(share)))


@lru_cache(maxsize=256)
def nominal_levels(
    spending: str, alpha: float, sides: int, sizes: tuple[int, ...], planned: int
) -> tuple[float, ...]:
    """Give the level of each analysis. The last spends what is left, also short of `planned`."""
    totals = [spent(spending, alpha / sides, size / planned) for size in sizes[:-1]]
    allowances = np.diff([0, *totals, alpha / sides])
    walk, levels = Walk(np.zeros(1), np.ones(1), 0), []
    for at, size in enumerate(sizes):
        boundary = _boundary(walk, size, allowances[at])
        level = max(sides * special.ndtr(-boundary), SMALLEST_LEVEL)
        levels.append(float(f"{level:.{DIGITS}g}"))
        if size != sizes[-1]:
            lower = -boundary if sides == 2 else -FARTHEST
            walk = _going_on(walk, size, sizes[at + 1], lower, boundary)
    return tuple(levels)


def _boundary(walk: Walk, size: int, allowance: float) -> float:
    """Find the z above which this share of all studies lies for the first time."""
    step = math.sqrt(size - walk.people)

    def excess(z: float) -> float:
        return walk.mass @ special.ndtr((walk.sums - z * math.sqrt(size)) / step) - allowance

    if excess(FARTHEST) >= 0:
        return FARTHEST
    return float(np.asarray(optimize.brentq(excess, -FARTHEST, FARTHEST, xtol=1e-13)))


def _going_on(walk: Walk, size: int, following: int, lower: float, upper: float) -> Walk:
    """Take the walk to the next analysis, and keep what lies between its boundaries."""
    step, scale = math.sqrt(size - walk.people), math.sqrt(size)
    widest = 2 * min(step, math.sqrt(following - size))
    panels = math.ceil((upper - lower) * scale / widest)
    edges, width = np.linspace(lower * scale, upper * scale, panels + 1, retstep=True)
    nodes, weights = special.roots_sh_legendre(NODES)
    sums = (edges[:-1, None] + width * nodes).ravel()
    heights = [walk.mass @ np.exp(-0.5 * ((each - walk.sums) / step) ** 2) for each in sums]
    density = np.array(heights) / (step * math.sqrt(2 * math.pi))
    return Walk(sums, density * np.tile(width * weights, panels), size)
