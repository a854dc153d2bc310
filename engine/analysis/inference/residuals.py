"""Freedman and Lane's permutation test, which shuffles the residuals of the null model."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....spec.compiled.estimates import CompiledEstimate
from ....spec.methods.entry import listed
from ....spec.methods.tests import Test
from ...methods.base import Undefined
from ...methods.models.base import Solution, centred_within
from ...methods.models.fitting import ALIASED, fit
from ...methods.resampling.picks import shuffled
from ...methods.resampling.shuffles import NullDistribution
from ...threads import fixed_threads
from ..models.fit import NOISE, StratumFit
from ..models.layout import BATCH_CELLS, Layout
from ..models.reading import anova, centred_design
from ..scope import Observed
from .draws import strata_of


class NullModel(NamedTuple):
    """A linear model in which the estimate, or the whole term, is zero."""

    residuals: np.ndarray
    tested: np.ndarray  # rows x directions: what the full model can fit and this one cannot
    statistic: Callable[[Solution], Any]  # t or F, with the model's own errors


def shuffled_residuals(scope: Observed, estimate: CompiledEstimate, test: Test) -> NullDistribution:
    """Give the t or F of the data, and of the null model's fit plus its shuffled residuals."""
    model = scope.fit(estimate.readings[0].model)
    _, layout, fitted = model.used
    null = (_without_contrast if estimate.combination else _without_term)(model, estimate)
    strata = strata_of(scope.units, [None], listed(test.within))
    _require_varying(layout, null, strata)
    seen = float(null.statistic(fitted))
    picker, generator = shuffled(strata), np.random.default_rng(test.seed)
    size, batches = max(BATCH_CELLS // layout.matrices.x.size, 1), []
    with fixed_threads(layout.model.method):
        for first in range(0, test.replicates, size):
            places = picker(generator, min(size, test.replicates - first))
            outcomes = layout.y - null.residuals + null.residuals[places]
            batches.append(_statistics(layout, null, outcomes))
    return NullDistribution(np.concatenate(batches), seen, NOISE, estimate.brings_p)


def _without_contrast(model: StratumFit, estimate: CompiledEstimate) -> NullModel:
    assert estimate.combination
    weighted, constant, _ = estimate.combination
    _, layout, fitted = model.used
    contrast = np.sum([weight * layout.contrast(each) for weight, each in weighted], 0)
    value = constant + sum(weight * model.read(each).value.item() for weight, each in weighted)
    fitted.error(contrast)  # refuses a contrast whose weights cancel out
    x = layout.matrices.x
    direction = x @ layout.basis @ (layout.basis.T @ contrast) / len(x)
    residuals = layout.y - x @ fitted.coefficients + direction * value / (direction @ direction)
    return NullModel(
        residuals,
        direction[:, None],
        lambda refit: (refit.coefficients @ contrast + constant) / refit.error(contrast),
    )


def _without_term(model: StratumFit, estimate: CompiledEstimate) -> NullModel:
    (reading,) = estimate.readings
    layout = model.used.layout
    model.term_test(reading)  # says why, if the term has no test
    centred, own = centred_design(layout, reading)
    q = np.linalg.qr(np.c_[centred[:, ~own], centred[:, own]])[0]
    others, tested = np.split(q, [(~own).sum()], 1)
    residuals = layout.y - others @ (others.T @ layout.y)
    return NullModel(residuals, tested, lambda refit: anova(layout, refit, reading).statistic)


def _require_varying(layout: Layout, null: NullModel, strata: np.ndarray) -> None:
    """Shuffling within groups cannot test what only differs between them."""
    x = layout.matrices.x @ layout.basis / np.sqrt(len(strata))
    _, inside, directions = np.linalg.svd(centred_within(strata, x), full_matrices=False)
    between = x @ directions[inside < ALIASED].T
    if (abs(between.T @ null.tested) > ALIASED * np.linalg.norm(null.tested, axis=0)).any():
        raise Undefined(
            "The estimate compares whole groups of `within`, so shuffling residuals inside them "
            "does not test it."
        )


def _statistics(layout: Layout, null: NullModel, outcomes: np.ndarray) -> np.ndarray:
    """Fit the full model to each row of `outcomes`. NaN where that gives no statistic."""
    if layout.model.takes_runs:
        with contextlib.suppress(Undefined):  # one of them failed, and the others still count
            return null.statistic(fit(replace(layout.matrices, y=outcomes)))
    found = np.full(len(outcomes), np.nan)
    for at, y in enumerate(outcomes):
        with contextlib.suppress(Undefined):
            found[at] = null.statistic(fit(replace(layout.matrices, y=y)))
    return found
