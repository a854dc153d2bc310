"""What holds for every model: no aliased term, and a design that any optimiser can handle."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from ....spec.reasons import Explained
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
    with library_failures():
        x, basis = orthogonal(matrices.x)
        fitted = function(replace(matrices, x=x))
    figures = [fitted.coefficients, fitted.covariance, fitted.log_likelihood or 0]
    figures += [*fitted.parameters.values(), *fitted.effects]
    if not all(np.isfinite(each).all() for each in figures):
        raise Undefined(NO_CONVERGENCE)
    return in_basis(fitted, basis)


@contextmanager
def library_failures() -> Iterator[None]:
    """Turn whatever a library raises into a failed fit. Its words may quote data, and are left."""
    try:
        # The libraries warn of what each method checks for itself. Recording also holds
        # back the warnings that statsmodels switches on again when it is first imported.
        with warnings.catch_warnings(action="ignore", record=True), np.errstate(all="ignore"):
            yield
    except (Explained, MemoryError, ImportError):  # a fault of the machine must choose no fallback
        raise
    except BaseException as error:
        # A panic in mixedlm's Rust is no `Exception`, and its class cannot be imported.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise Undefined(NO_CONVERGENCE) from error
        raise


def in_basis(fitted: Solution, basis: np.ndarray) -> Solution:
    """Turn a fit on the columns `x @ basis` into one on those of `x`."""

    def guarded(df: Callable[[np.ndarray], float], contrasts: np.ndarray) -> float:
        with library_failures():  # degrees of freedom are worked out only when they are asked for
            found = df(times(basis.mT, contrasts))
        if np.isnan(found).any():
            raise Undefined("Its degrees of freedom are undefined.")
        return found

    return replace(
        fitted,
        coefficients=times(basis, fitted.coefficients),
        covariance=basis @ fitted.covariance @ basis.mT,
        classical=None if fitted.classical is None else basis @ fitted.classical @ basis.mT,
        df=partial(guarded, fitted.df),
        hotelling_df=fitted.hotelling_df and partial(guarded, fitted.hotelling_df),
    )
