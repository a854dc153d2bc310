"""The mixed model for repeated measures: an unstructured covariance within people, by REML.

The parameters are the variances and covariances themselves. The restricted deviance then has plain
derivatives (Jennrich and Schluchter 1986, Biometrics 42), which serve both Newton's search and
Satterthwaite's df. statsmodels has no such model.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..base import Undefined
from .base import NO_CONVERGENCE, Matrices, Solution
from .linear import require_residual
from .repeated import Repeated

MAX_VISITS = 40
MAX_CELLS = 2**27  # of any one array: one GiB
MAX_STEPS, MAX_HALVINGS = 200, 30
LAST_STEP = 1e-6  # in standard errors
ROUNDING = 1e-10  # the share of a deviance by which a step may raise it
LEAST_SHARE = 1e-10  # of a variance or a curvature, that the others must leave unexplained


class Visits(NamedTuple):
    """The rows as people x visits, with zeros where a visit was missed."""

    x: np.ndarray
    y: np.ndarray
    patterns: np.ndarray  # marks the visits of each distinct pattern of attendance
    pattern_of: np.ndarray  # each person's
    directions: np.ndarray  # parameters x visits x visits: what each adds to the covariance


def fit(matrices: Matrices) -> Solution:
    repeated, x = matrices.repeated, matrices.x
    assert repeated, "validation asks for `repeated`"
    repeated.require_single_rows()
    start = x.T @ matrices.y / len(x)
    residuals = matrices.y - x @ start
    require_residual(residuals, matrices.y)
    scale = residuals.std()
    visits, names = _visits(repeated, x, residuals / scale)
    peak = _minimise_deviance(visits)
    return Solution(
        start + scale * peak.coefficients,
        scale**2 * peak.covariance,
        peak.satterthwaite_df,
        parameters=_spreads(names, scale**2 * peak.within),
    )


def _visits(repeated: Repeated, x: np.ndarray, y: np.ndarray) -> tuple[Visits, list[str]]:
    """Lay out and name the visits that anyone has."""
    held = np.unique(repeated.conditions)
    (people, conditions), count, width = repeated.shape, len(held), x.shape[1]
    cells = max(people * conditions * max(count, width), (count * width) ** 2)
    if count > MAX_VISITS or cells > MAX_CELLS:
        raise Undefined(
            f"It is too large for an unstructured covariance, whose limits are {MAX_VISITS} visits "
            "and 1 GiB."
        )
    is_seen = repeated.wide(np.ones(len(y), bool))[:, held]
    patterns, pattern_of = np.unique(is_seen, axis=0, return_inverse=True)
    if not (patterns.T @ patterns).all():
        raise Undefined("Some two visits have no person in common, so their covariance is unknown.")
    first, second = np.triu_indices(count)
    directions, each = np.zeros((len(first), count, count)), np.arange(len(first))
    directions[each, first, second] = directions[each, second, first] = 1
    x, y, names = repeated.wide(x)[:, held], repeated.wide(y)[:, held], repeated.names()
    return Visits(x, y, patterns, pattern_of.ravel(), directions), [names[at] for at in held]


@dataclass(frozen=True)
class GeneralisedFit:
    """Generalised least squares at one covariance of the visits, and the deviance around it."""

    visits: Visits
    within: np.ndarray  # that covariance
    precisions: np.ndarray  # for each person, the inverse of their part of it
    weighted_x: np.ndarray  # each person's precision times their design
    weighted_residuals: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray  # of the coefficients
    deviance: float

    @cached_property
    def fitted_part(self) -> np.ndarray:
        """For each person, what estimating the coefficients takes from their precision."""
        return self.weighted_x @ self.covariance @ self.weighted_x.mT

    @cached_property
    def residual_products(self) -> np.ndarray:
        return self.weighted_residuals[:, :, None] * self.weighted_residuals[:, None, :]

    @cached_property
    def gradient(self) -> np.ndarray:
        total = (self.precisions - self.fitted_part - self.residual_products).sum(0)
        return np.tensordot(self.visits.directions, total)

    @cached_property
    def information_slopes(self) -> np.ndarray:
        """For each parameter, how fast the information about the coefficients falls."""
        products = np.tensordot(self.weighted_x, self.weighted_x, (0, 0))
        return np.tensordot(self.visits.directions, products, ((1, 2), (0, 2)))

    @cached_property
    def expected_hessian(self) -> np.ndarray:
        slopes = self.covariance @ self.information_slopes
        of_coefficients = np.tensordot(slopes, slopes, ((1, 2), (2, 1)))
        return self._traces(self.precisions - 2 * self.fitted_part) + of_coefficients

    @cached_property
    def hessian(self) -> np.ndarray:
        products = np.tensordot(self.weighted_residuals, self.weighted_x, (0, 0))
        shifts = np.tensordot(self.visits.directions, products)
        average = self._traces(self.residual_products) - shifts @ self.covariance @ shifts.T
        return 2 * average - self.expected_hessian

    def _traces(self, matrices: np.ndarray) -> np.ndarray:
        """Sum over people the trace of M A W B, for their M and precision W and all directions."""
        directions = self.visits.directions
        products = np.tensordot(matrices, self.precisions, (0, 0))
        half = np.tensordot(directions, products, ((1, 2), (1, 2)))
        return np.tensordot(half, directions, ((1, 2), (1, 2)))

    def satterthwaite_df(self, contrast: np.ndarray) -> float:
        spread = self.covariance @ contrast
        slopes = self.information_slopes @ spread @ spread
        return float((contrast @ spread) ** 2 / (slopes @ np.linalg.solve(self.hessian, slopes)))


def _fit_at(visits: Visits, within: np.ndarray) -> GeneralisedFit:
    is_pair = visits.patterns[:, :, None] & visits.patterns[:, None, :]
    padded = np.where(is_pair, within, np.eye(len(within)))  # a missed visit then adds nothing
    precisions = (np.linalg.inv(padded) * is_pair)[visits.pattern_of]
    weighted_x = precisions @ visits.x
    information = np.tensordot(visits.x, weighted_x, ((0, 1), (0, 1)))
    covariance = np.linalg.inv(information)
    coefficients = covariance @ np.tensordot(visits.y, weighted_x)
    residuals = visits.y - visits.x @ coefficients
    weighted_residuals = np.vecdot(precisions, residuals[:, None, :])
    deviance = np.linalg.slogdet(padded)[1][visits.pattern_of].sum()
    deviance += np.linalg.slogdet(information)[1] + np.vdot(residuals, weighted_residuals)
    weighted = weighted_x, weighted_residuals
    return GeneralisedFit(visits, within, precisions, *weighted, coefficients, covariance, deviance)


def _minimise_deviance(visits: Visits) -> GeneralisedFit:
    """Take Fisher's steps from independent visits, and Newton's once the minimum is near."""
    variances = (visits.y**2).sum(0) / visits.patterns[visits.pattern_of].sum(0)
    if variances.min() < LEAST_SHARE**2:
        raise Undefined("It fits every row of some visit exactly, so that visit has no variance.")
    here = _fit_at(visits, np.diag(variances))
    for _ in range(MAX_STEPS):
        step = np.linalg.solve(here.expected_hessian, here.gradient)
        if step @ here.gradient < 1 and _is_definite(here.hessian):
            step = np.linalg.solve(here.hessian, here.gradient)
            if step @ here.gradient < LAST_STEP**2:
                return here
        here = _descend(here, np.tensordot(step, visits.directions, 1))
    raise Undefined(NO_CONVERGENCE)


def _descend(here: GeneralisedFit, step: np.ndarray) -> GeneralisedFit:
    """Halve a step until it gives a covariance that is valid, and fits no worse."""
    for halvings in range(MAX_HALVINGS):
        within = here.within - step / 2**halvings
        if _is_definite(within):
            there = _fit_at(here.visits, within)
            if there.deviance <= here.deviance + ROUNDING * (1 + abs(here.deviance)):
                return there
    raise Undefined(NO_CONVERGENCE)


def _is_definite(matrix: np.ndarray) -> bool:
    with suppress(np.linalg.LinAlgError):
        unexplained = np.linalg.cholesky(matrix).diagonal() ** 2
        return bool((unexplained > LEAST_SHARE * matrix.diagonal()).all())
    return False


def _spreads(names: list[str], within: np.ndarray) -> dict[str, float]:
    sds = np.sqrt(within.diagonal())
    found = {f"sd({name})": float(sd) for name, sd in zip(names, sds, strict=True)}
    for a, b in combinations(range(len(names)), 2):
        found[f"cor({names[a]}, {names[b]})"] = float(within[a, b] / sds[a] / sds[b])
    return found
