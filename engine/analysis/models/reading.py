"""The value of `coef`, `marginal`, `predicted`, `anova` and `eta_squared`, given a fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ....spec.expressions.models.fits import Reading
from ....spec.expressions.models.formula import parts_of
from ...methods.base import Figures
from ...methods.models.base import Solution
from ...methods.models.families import FAMILIES
from ...methods.models.limit import Limit
from ...methods.models.squares import Squares, sums_of_squares
from ...methods.models.terms import term_test
from .columns import Values
from .layout import Layout

Weighted = Sequence[tuple[float, Reading]]  # the terms of a sum of `coef` and `marginal`


def value_of(layout: Layout, fitted: Solution, reading: Reading) -> np.ndarray:
    if reading.function == "anova":
        return np.array(anova(layout, fitted, reading).statistic)
    if reading.function == "eta_squared":
        return np.array(squares_of(layout, reading).eta_squared)
    return from_coefficients(layout, reading, fitted.coefficients, fitted.effects, fitted.limit)


def sum_of(layout: Layout, fitted: Solution, weighted: Weighted) -> float:
    """Read a sum as one contrast. It can be finite where its terms are not."""
    contrast = reduce(np.add, (weight * layout.contrast(each) for weight, each in weighted))
    shift = sum(weight * layout.shift(each) for weight, each in weighted)
    drift = 0 if fitted.limit is None else fitted.limit.drift(contrast)
    return float(contrast @ fitted.coefficients + shift + drift)


def from_coefficients(
    layout: Layout,
    reading: Reading,
    coefficients: np.ndarray,
    effects: Sequence[np.ndarray] = (),
    limit: Limit | None = None,
) -> np.ndarray:
    """A prediction holds each group's own effects, as that of R's `predict` does."""
    if reading.function != "predicted":
        contrast = layout.contrast(reading)
        value = np.vecdot(contrast, coefficients) + layout.shift(reading)
        return value if limit is None else value + limit.drift(contrast)
    means = fitted_means(layout, layout.set_to(reading), coefficients, effects, limit)
    weights = layout.columns.keyed.get("weights")
    return means.mean(-1) if weights is None else np.vecdot(means, weights) / weights.sum(-1)


def fitted_means(
    layout: Layout,
    values: Values,
    coefficients: np.ndarray,
    effects: Sequence[np.ndarray],
    limit: Limit | None,
) -> np.ndarray:
    x = layout.coding.matrix(values, layout.y.shape)
    linear = (x @ coefficients[..., None])[..., 0] + layout.columns.keyed.get("offset", 0.0)
    if limit is not None:
        linear += limit.drift(x)
    for term, own in zip(layout.formula.random, effects, strict=True):
        block = layout.block(term, values)
        linear += np.vecdot(block.z, own[block.labels])
    family = FAMILIES[str(layout.model.entry.family)]
    return family.inverse_link(linear)


def anova(layout: Layout, fitted: Solution, reading: Reading) -> Figures:
    if layout.model.method == "repeated_anova":
        return squares_of(layout, reading).test()
    return term_test(layout.whole(), fitted, *centred_design(layout, reading))


def squares_of(layout: Layout, reading: Reading) -> Squares:
    term = layout.formula.term(name for name, _ in parts_of(reading.term)) or ()
    return sums_of_squares(layout.matrices, term, *centred_design(layout, reading))


def centred_design(layout: Layout, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """Give the design with contrasts that sum to zero, and mark the columns of the term."""
    coding = replace(layout.coding, is_centred=True)
    term = layout.formula.term(name for name, _ in parts_of(reading.term))
    own = np.array([coding.term_at(at) == term for at in range(coding.width)])
    values = layout.columns.values
    centred = coding.matrix(
        {**values, **{name: values[name] - 0.5 for name in layout.columns.truths}}, layout.y.shape
    )
    return centred, own
