"""Mixed models, by mixedlm. It is handed our matrices, and never a formula."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from mixedlm import families
from mixedlm.estimation.laplace import GLMMOptimizer
from mixedlm.estimation.reml import LMMOptimizer
from mixedlm.inference.ddf import _vcov_derivatives
from mixedlm.matrices.design import ModelMatrices, RandomEffectStructure
from mixedlm.models.lmer import LmerResult
from scipy import sparse

from ..base import Undefined
from . import glm
from .base import NO_CONVERGENCE, NO_RESIDUAL, Matrices, RandomBlock, Solution, peak_covariance
from .fitting import first_aliased, orthogonal
from .linear import least_squares
from .peaks.numeric import inverse, polished

SINGULAR = 1e-4  # as lme4's isSingular
MAX_RATIO = 1e5  # of a random effect's SD to the residual's


def linear(matrices: Matrices) -> Solution:
    for block in matrices.random:
        if block.z.shape[1] * (block.labels.max() + 1) >= len(matrices.y):
            raise Undefined(f"'{block.group}' has as many random effects as there are rows.")
    start = least_squares(matrices)
    scale = start.parameters["sd(residual)"]
    residuals = (matrices.y - matrices.x @ start.coefficients) / scale
    given = _given(replace(matrices, y=residuals))
    found = _optimum(LMMOptimizer(given), matrices.random)
    if abs(found.theta).max() > MAX_RATIO or found.sigma < 1 / MAX_RATIO:
        raise Undefined(NO_RESIDUAL)
    if not found.converged:
        raise Undefined(NO_CONVERGENCE)
    numbers = found.theta, found.beta, found.sigma, found.u, found.deviance
    result = LmerResult(None, given, *numbers, True, True, found.n_iter)  # pyright: ignore
    fitted = Solution(
        start.coefficients + scale * found.beta,
        scale**2 * result.vcov(),
        _satterthwaite(result),
        parameters={"sd(residual)": scale * found.sigma},
    )
    return _with_random(fitted, matrices.random, found.theta, scale * found.u, scale * found.sigma)


def _optimum(optimiser: LMMOptimizer, blocks: Sequence[RandomBlock]) -> Any:
    """A search within bounds can stop at a variance of zero, with a better fit beyond it."""
    found = optimiser.optimize(method="auto", maxiter=5000)
    with suppress(Undefined):
        beyond = polished(optimiser.objective, found.theta)[0] if found.at_boundary else found.theta
        if optimiser.objective(beyond) < found.deviance - 1e-6:
            # The sign of a factor's column makes no difference, and the bounds ask for plus.
            inside = (f * np.copysign(1, np.diag(f)) for f in _factors(blocks, beyond))
            start = np.concatenate([f[np.tril_indices(len(f))] for f in inside])
            return optimiser.optimize(start, method="auto", maxiter=5000)
    return found


def _factors(blocks: Sequence[RandomBlock], theta: np.ndarray) -> Iterator[np.ndarray]:
    """`theta` holds each term's Cholesky factor by rows."""
    for width in (len(block.names) for block in blocks):
        factor, lower = np.zeros((width, width)), np.tril_indices(width)
        factor[lower], theta = np.split(theta, [len(lower[0])])
        yield factor


def _satterthwaite(result: Any) -> Callable[[np.ndarray], float]:
    """The library gives the df of single coefficients only; these are those of any contrast."""
    parts = cache(lambda: (result.vcov(), *_vcov_derivatives(result)))
    residual_df = result.matrices.n_obs - result.matrices.n_fixed

    def df(contrast: np.ndarray) -> float:
        covariance, gradients, of_theta = parts()
        slopes = np.array(gradients) @ contrast @ contrast / (contrast @ covariance @ contrast)
        return 2 / (slopes @ of_theta @ slopes + 2 / residual_df)

    return df


def generalised(matrices: Matrices) -> Solution:
    glm.fit(matrices)  # refuses separation
    family = getattr(families, matrices.family.mixedlm_name)()
    optimiser = GLMMOptimizer(_given(matrices), family, pirls_tol=1e-10, pirls_maxiter=200)
    found = optimiser.optimize(options={"ftol": 1e-13})
    objective, count = optimiser.joint_objective(), len(found.theta)
    peak, information = polished(objective, np.r_[found.theta, found.beta])
    across = information[count:, :count]  # as in lme4, the errors allow for the variances'
    own = information[count:, count:] - across @ inverse(information[:count, :count]) @ across.T
    deviance, beta, u, _ = objective.evaluate(peak)
    fitted = Solution(beta, peak_covariance(own, matrices.x), log_likelihood=-deviance / 2)
    return _with_random(fitted, matrices.random, peak[:count], u, 1)


def _given(matrices: Matrices) -> ModelMatrices:
    x, (rows, width) = matrices.x, matrices.x.shape
    z: Any = sparse.hstack([_sparse(block, x) for block in matrices.random], "csc")
    structures = [
        RandomEffectStructure(group, names, labels.max() + 1, len(names), True, {}, "us", labels)
        for group, names, _, labels in matrices.random
    ]
    names, weights = [str(at) for at in range(width)], np.array(matrices.prior_weights)
    sizes = rows, width, z.shape[1]
    return ModelMatrices(matrices.y, x, z, names, structures, *sizes, weights, matrices.offset)


def _sparse(block: RandomBlock, x: np.ndarray) -> Any:
    rows, width = block.z.shape
    if not block.labels.max():
        raise Undefined(f"'{block.group}' has only one group.")
    if first_aliased(block.z) is not None:
        raise Undefined(f"A random effect of '{block.group}' is aliased with the others.")
    columns = (block.labels[:, None] * width + np.arange(width)).ravel()
    starts = np.arange(rows + 1) * width
    z = sparse.csr_matrix((orthogonal(block.z)[0].ravel(), columns, starts))
    if ((z.T @ x) ** 2).sum() > (1 - 1e-9) * rows * rows * width:
        raise Undefined(f"The random term of '{block.group}' is aliased with the fixed terms.")
    return z


def _with_random(
    fitted: Solution, blocks: Sequence[RandomBlock], theta: np.ndarray, u: np.ndarray, sd: float
) -> Solution:
    """`u` holds the effects of each term's groups."""
    parameters, effects, is_singular = {}, [], False
    for block, factor in zip(blocks, _factors(blocks, theta), strict=True):
        width, basis = len(block.names), orthogonal(block.z)[1]
        own, u = np.split(u, [width * (block.labels.max() + 1)])
        factor[abs(factor) < SINGULAR] = 0
        is_singular |= not np.diag(factor).all()
        parameters |= dict(_spreads(block, sd * basis @ factor))
        effects.append(own.reshape(-1, width) @ basis.T)
    parameters |= fitted.parameters
    return replace(fitted, parameters=parameters, effects=effects, is_singular=is_singular)


def _spreads(block: RandomBlock, factor: np.ndarray) -> Iterator[tuple[str, float]]:
    names, sds = block.names, np.linalg.norm(factor, axis=1)
    for name, sd in zip(names, sds.tolist(), strict=True):
        yield f"sd({name} | {block.group})", sd
    for a, b in combinations(np.flatnonzero(sds), 2):
        correlation = float(factor[a] @ factor[b] / sds[a] / sds[b])
        yield f"cor({names[a]}, {names[b]} | {block.group})", correlation
