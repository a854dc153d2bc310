"""Values that are equal but for rounding are made equal, so that no method needs a tolerance."""

from collections.abc import Sequence

import numpy as np

from ..spec.expressions.evaluator import Rounded


def settled(rounded: Rounded) -> np.ndarray:
    """Along the last axis. Sizes are compared, so 0.3 - 0.2 also ties with 0.1 - 0.2 in rank."""
    values = rounded.value
    if not np.ndim(values) or not values.size or not np.any(rounded.noise):
        return values
    order = np.argsort(abs(values), -1)
    sizes, noise = (
        np.take_along_axis(np.broadcast_to(each, values.shape), order, -1)
        for each in (abs(values), rounded.noise)
    )
    result = np.empty(values.shape)
    np.put_along_axis(result, order, _tied(sizes, noise), -1)
    return np.copysign(result, values) + 0.0


def settled_together(parts: Sequence[Rounded]) -> list[np.ndarray]:
    """Also across columns, of any lengths."""
    replicates = np.broadcast_shapes(*(part.value.shape[:-1] for part in parts))
    sizes = [part.value.shape[-1] for part in parts]
    values, noise = (
        np.concatenate(
            [np.broadcast_to(x, (*replicates, n)) for x, n in zip(each, sizes, strict=True)], -1
        )
        for each in zip(*parts, strict=True)
    )
    return np.split(settled(Rounded(values, noise)), np.cumsum(sizes)[:-1], -1)


def _tied(ordered: np.ndarray, noise: np.ndarray) -> np.ndarray:
    is_new = np.ones(ordered.shape, bool)
    is_new[..., 1:] = ~(np.diff(ordered) <= np.maximum(noise[..., 1:], noise[..., :-1]))
    starts, flat = np.flatnonzero(is_new), ordered.ravel()
    counts = np.diff(starts, append=flat.size)
    first, bound = flat[starts], np.maximum.reduceat(noise.ravel(), starts)
    middle = first + np.add.reduceat(flat - np.repeat(first, counts), starts) / counts
    # Dense values form a chain of near neighbours whose ends are far apart. That is no tie.
    is_tie = flat[starts + counts - 1] - first <= 2 * bound
    shared = np.repeat(np.where(first <= bound, 0, middle), counts)
    return np.where(np.repeat(is_tie, counts), shared, flat).reshape(ordered.shape)


def is_constant(rounded: Rounded) -> bool:
    """Of simulated runs: in any of them."""
    values, noise = rounded
    return bool((np.max(values - noise, -1) <= np.min(values + noise, -1)).any())
