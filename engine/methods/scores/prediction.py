"""How well a score predicts an outcome."""

import math
from typing import Any

import numpy as np

from ....spec.expressions.syntax import BadExpression
from ..base import each_replicate
from ..labels import codes_of
from ..ranks import average_ranks
from ..summaries import Array, products, single_number, total

MOST_BINS = 10_000


def auc(score: Array, label: Array) -> Array:
    positives = total(label)
    wins = products(average_ranks(score), label) - positives * (positives + 1) / 2
    return wins / (positives * (label.shape[-1] - positives))


def ece(chance: Array, label: Array, bins: Any = 10) -> Array:
    """Bins are equally wide, and a chance on an edge belongs to the lower."""
    count = single_number(bins)
    if count % 1 or not 1 <= count <= MOST_BINS:
        raise BadExpression(f"ece() needs a whole number of bins, from 1 to {MOST_BINS:,}.")
    if ((chance < 0) | (chance > 1)).any():
        raise BadExpression("ece() needs chances between 0 and 1 as its first argument.")
    places = np.ceil(np.round(chance * count, 9)).clip(1).astype(int)
    gaps = each_replicate(lambda at, gap: abs(np.bincount(at, gap)).sum(), places, label - chance)
    return gaps / label.shape[-1]


def concordance(risk: Array, time: Array, event: Array) -> Array:
    """A higher risk should go with an earlier event. Who is censored at a time outlives it."""
    return each_replicate(_concordance, codes_of(risk), 2 * codes_of(time) + (event == 0), event)


def _concordance(risk: Array, end: Array, event: Array) -> float:
    """Counts each pair at the highest bit in which its ends differ, and so never lists pairs."""
    width, twice_right, pairs, is_event = int(risk.max(initial=0)) + 1, 0, 0, event == 1
    for bit in range(int(end.max(initial=0)).bit_length()):
        block, is_later = end >> bit + 1, (end >> bit & 1) == 1
        places = block * width + risk
        later, cases = (np.sort(places.compress(x)) for x in (is_later, ~is_later & is_event))
        sizes, own = np.bincount(later // width, minlength=block.max() + 1), cases // width
        passed = sum(later.searchsorted(cases, side).sum() for side in ("left", "right"))
        twice_right += passed - 2 * (sizes.cumsum() - sizes)[own].sum()
        pairs += sizes[own].sum()
    return twice_right / (2 * pairs) if pairs else math.nan
