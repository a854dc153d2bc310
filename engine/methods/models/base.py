"""What a model's function is given, and what it returns."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from ....spec.methods.models import Regression
from ..base import Undefined
from .families import FAMILIES, Family
from .limit import Limit
from .repeated import Repeated

NO_CONVERGENCE = "It did not converge."
SEPARATION = (
    "It shows separation: some terms predict the outcome perfectly, so a coefficient is infinite."
)
NO_RESIDUAL = "It fits every row exactly, so nothing shows its uncertainty."
NEGATIVE_VARIANCE = (
    "Its variance is negative, which two-way clustering can give where clusters are few or "
    "differ little. So it has no standard error."
)
MAX_ERROR = 1e3  # of a linear predictor. Past it the likelihood has no peak, only a plateau
MAX_CONDITION = 1e6  # of a replicate's information. Past it, the replicate is fitted alone
SINGULAR_CONDITION = 1e15  # past it, the least curvature is all rounding
MOST_OUTLIERS = 0.1  # of the rows
WEIGHING = ("out_of", "weights")  # the keys whose columns make a row count more


class RandomBlock(NamedTuple):
    """The design of one random term."""

    group: str
    names: list[str]
    z: np.ndarray  # rows x effects
    labels: np.ndarray  # each row's group, from 0 and without gaps


@dataclass(frozen=True)
class Matrices:
    model: Regression
    y: np.ndarray  # with `out_of`, the share of successes
    x: np.ndarray  # rows x coefficients; a method gets it with orthogonal columns of unit size
    columns: Mapping[str, np.ndarray]  # by the key that names them: `event`, `cluster` and so on
    random: Sequence[RandomBlock] = ()
    repeated: Repeated | None = None
    fitted_family: Family | None = None  # one with a parameter of its own, in place of the entry's

    @property
    def family(self) -> Family:
        return self.fitted_family or FAMILIES[str(self.model.entry.family)]

    @cached_property
    def prior_weights(self) -> np.ndarray:
        """How much each row counts: its trials times its weight."""
        ones = np.broadcast_to(1.0, self.y.shape)
        return reduce(np.multiply, (self.columns[k] for k in WEIGHING if k in self.columns), ones)

    @property
    def mean_weight(self) -> np.ndarray | float:
        """The scale of `weights`, which must not decide whether a search has ended."""
        return self.columns["weights"].mean(-1) if "weights" in self.columns else 1.0

    def log_likelihood(self, linear: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return (self.prior_weights * self.family.log_likelihoods(self.y, linear, mean)).sum(-1)

    def scores(self, mean: np.ndarray) -> np.ndarray:
        return self.prior_weights * self.family.score(self.y, mean)

    def working_weights(self, mean: np.ndarray) -> np.ndarray:
        return self.prior_weights * self.family.weights(mean)

    @property
    def offset(self) -> np.ndarray:
        return self.columns.get("offset", np.zeros(self.y.shape))


def fixed_df(df: float) -> Callable[[np.ndarray], float]:
    return lambda _: df


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray
    covariance: np.ndarray
    df: Callable[[np.ndarray], float] = field(default=fixed_df(math.inf))  # of a contrast
    log_likelihood: float | None = None  # only where terms are tested by its ratio
    classical: np.ndarray | None = None  # the covariance that a sandwich replaced
    parameters: Mapping[str, float] = field(default_factory=dict)
    effects: Sequence[np.ndarray] = ()  # for each random term, groups x effects
    is_singular: bool = False
    hotelling_df: Callable[[np.ndarray], float] | None = None  # of several contrasts, with CR2
    limit: Limit | None = None  # with one, only some contrasts of the coefficients mean anything

    def error(self, contrast: np.ndarray) -> Any:
        if self.limit is not None and not self.limit.is_estimable(contrast):
            raise Undefined(SEPARATION)
        variance = variance_of(contrast, self.covariance)
        least = 0 if self.classical is None else 1e-12 * variance_of(contrast, self.classical)
        if np.any(variance < -least) and self.classical is not None:
            raise Undefined(NEGATIVE_VARIANCE)
        if not np.all(variance > least):
            raise Undefined("Its standard error is zero, so nothing shows its uncertainty.")
        return np.sqrt(variance)


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Either may have simulated runs along a first axis."""
    return (matrix @ vector[..., None])[..., 0]


def solve_each(information: np.ndarray, score: np.ndarray, max_condition: float) -> np.ndarray:
    """Solve for each replicate's Newton step. One that is too near to singular gets NaN."""
    curvatures = np.linalg.eigvalsh(np.nan_to_num(information, posinf=0, neginf=0))
    is_sound = (curvatures[..., 0] * max_condition > curvatures[..., -1])[..., None]
    usable = np.where(is_sound[..., None], information, np.eye(information.shape[-1]))
    return np.where(is_sound, np.linalg.solve(usable, score[..., None])[..., 0], np.nan)


def sums_by(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Of each column, for the labels from 0."""
    return np.column_stack([np.bincount(labels, column, count) for column in values.T])


def centred_within(strata: np.ndarray, x: np.ndarray) -> np.ndarray:
    totals = sums_by(strata, np.c_[np.ones(len(x)), x], strata.max() + 1)[strata]
    return x - totals[:, 1:] / totals[:, :1]


def variance_of(contrast: np.ndarray, covariance: np.ndarray) -> Any:
    return np.vecdot(contrast, times(covariance, contrast))


def peak_covariance(information: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The inverse information, whose first columns are those of `x`. Refuses a plateau."""
    if not np.isfinite(information).all():
        raise Undefined(SEPARATION)
    curvatures = np.linalg.eigvalsh(information)
    if (curvatures * SINGULAR_CONDITION <= curvatures.max(initial=0)).any():
        raise Undefined(SEPARATION)
    covariance, count = np.linalg.inv(information), x.shape[1]
    is_known = abs((x @ covariance[:count, :count] * x).sum(1)) < MAX_ERROR**2
    if not (is_known.all() or _only_outliers_left(x, is_known)):
        raise Undefined(SEPARATION)
    return covariance


def _only_outliers_left(x: np.ndarray, is_known: np.ndarray) -> bool:
    """A row far out has a large error too, but then the others fix every coefficient."""
    if is_known.mean() < 1 - MOST_OUTLIERS:
        return False
    return np.linalg.matrix_rank(x[is_known], 1e-6 * len(x) ** 0.5) == x.shape[1]
