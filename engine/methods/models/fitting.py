"""What holds for every model: no aliased term, and a design that any optimiser can handle."""

import warnings
from dataclasses import replace

import numpy as np

from ..base import Undefined, function_at
from .base import NO_CONVERGENCE, Matrices, Solution, times

ALIASED = 1e-7  # as in R: the share of a column that those before it must leave unexplained


def first_aliased(x: np.ndarray) -> int | None:
    """The first column that follows from those before it; of simulated runs, in any of them."""
    sizes = np.linalg.norm(x, axis=-2)
    left = np.zeros(sizes.shape)
    left[..., : x.shape[-2]] = abs(np.linalg.diagonal(np.linalg.qr(x, "r")))
    found = np.nonzero(left <= ALIASED * sizes)[-1]
    return int(found.min()) if len(found) else None


def orthogonal(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`x @ basis` and the basis: orthogonal columns, each with a mean square of 1."""
    q, r = np.linalg.qr(x)
    scale = np.sign(np.linalg.diagonal(r))[..., None, :] * np.sqrt(x.shape[-2])
    return q * scale, np.linalg.inv(r) * scale


def fit(matrices: Matrices) -> Solution:
    """Raises Undefined with the cause. The units of a column make no difference to the fit."""
    entry = matrices.model.entry
    if matrices.y.shape[-1] <= matrices.x.shape[-1]:
        raise Undefined("It has no more rows than coefficients.")
    function = function_at(str(entry.mixed) if matrices.random else entry.function)
    x, basis = orthogonal(matrices.x)
    try:
        # The libraries warn of what each method checks for itself. Recording also holds
        # back the warnings that statsmodels switches on again when it is first imported.
        with warnings.catch_warnings(action="ignore", record=True), np.errstate(all="ignore"):
            fitted = function(replace(matrices, x=x))
    except np.linalg.LinAlgError:
        raise Undefined(NO_CONVERGENCE) from None
    if not (np.isfinite(fitted.coefficients).all() and np.isfinite(fitted.covariance).all()):
        raise Undefined(NO_CONVERGENCE)
    return _in_basis(fitted, basis)


def _in_basis(fitted: Solution, basis: np.ndarray) -> Solution:
    hotelling_df = fitted.hotelling_df
    return replace(
        fitted,
        coefficients=times(basis, fitted.coefficients),
        covariance=basis @ fitted.covariance @ basis.mT,
        classical=None if fitted.classical is None else basis @ fitted.classical @ basis.mT,
        df=lambda contrast: fitted.df(times(basis.mT, contrast)),
        hotelling_df=hotelling_df and (lambda contrasts: hotelling_df(contrasts @ basis)),
    )
