"""Efron's bias-corrected and accelerated percentiles."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...arrays import finite
from ..base import Undefined
from .bootstrap import Urn
from .draw import Draw, SampleName

MOST_LEFT_OUT = 10_000  # of more items a random choice is left out, or the work would be quadratic

# An estimate's values on so many replicates, which these draws hold.
Evaluate = Callable[[Iterator[Draw], int], np.ndarray]


def acceleration(urn: Urn, evaluate: Evaluate) -> float:
    """From the jackknife, in which each independent arm and each stratum counts as a sample."""
    samples = list(urn.items)
    tied = [samples] if urn.is_joint else [[sample] for sample in samples]
    influences, weights = map(
        np.concatenate, zip(*(_influence(urn, s, evaluate) for s in tied), strict=True)
    )
    if np.isnan(influences).any():
        raise Undefined("BCa needs the estimate without each unit, and once it is undefined.")
    if not influences.any():
        return 0.0
    influences /= abs(influences).max()
    return (weights * influences**3).sum() / (6 * (weights * influences**2).sum() ** 1.5)


def _influence(
    urn: Urn, samples: Sequence[SampleName], evaluate: Evaluate
) -> tuple[np.ndarray, np.ndarray]:
    """That of each item left out, and how many items it stands for."""
    strata = urn.strata(samples[0])
    generator = np.random.default_rng(urn.interval.seed)
    chosen = np.sort(generator.permutation(len(strata))[:MOST_LEFT_OUT])
    values = evaluate(_without(urn, samples, chosen), len(chosen))
    values = finite(values)
    values, own = values - values[0], strata[chosen]
    means, sizes = np.bincount(own, values)[own] / np.bincount(own)[own], np.bincount(strata)[own]
    return (means - values) * (sizes - 1) / sizes, np.full(len(chosen), len(strata) / len(chosen))


def _without(urn: Urn, samples: Sequence[SampleName], chosen: np.ndarray) -> Iterator[Draw]:
    rest = np.arange(len(urn.items[samples[0]]) - 1)
    for batch in urn.batches(len(chosen)):
        left = chosen[batch, None]
        whole = {s: np.tile(np.arange(len(items)), left.shape) for s, items in urn.items.items()}
        yield from urn.draws(batch, whole | dict.fromkeys(samples, rest + (rest >= left)))


def corrected(shares: Sequence[float], below: float, acceleration: float) -> list[float]:
    """`below` is the share of the replicates under the estimate, with half of those on it."""
    from scipy.special import ndtr, ndtri

    if not 0 < below < 1:
        raise Undefined("Every replicate lies on one side of the estimate, so BCa has no ends.")
    bias = ndtri(below)
    shifted = bias + ndtri(shares)
    if (acceleration * shifted >= 1).any():
        raise Undefined("The estimate is too skewed for BCa at this level.")
    return ndtr(bias + shifted / (1 - acceleration * shifted)).tolist()
