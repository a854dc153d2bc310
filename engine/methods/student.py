"""Student's t for a mean, and Welch's for the difference of two."""

import numpy as np

from ...spec.methods.intervals import Interval
from ...spec.methods.tests import Test
from .base import Compared, Figures, Samples, Undefined, around, ratio_test
from .summaries import in_range, magnitude, total, var


def t_parts(samples: Samples) -> tuple[float, float, float]:
    """The mean or difference of means, its standard error, and Welch's degrees of freedom."""
    sizes = np.array([sample.shape[-1] for sample in samples])
    if sizes.min() < 2:
        raise Undefined("Student's t needs at least two values in each sample.")
    squares = np.concatenate([var(sample) for sample in in_range(*samples)], -1) / sizes
    freedom = 1 / ((squares / total(squares)) ** 2 / (sizes - 1)).sum(-1)
    centre = samples[0].mean(-1) - (samples[1].mean(-1) if len(samples) == 2 else 0)
    return centre, np.sqrt(squares.sum(-1)) * magnitude(*samples), freedom


def _parts(samples: Samples, test_share: float | None) -> tuple[float, float, float]:
    """Folds that share training data vary less than new data would (Nadeau and Bengio)."""
    centre, error, freedom = t_parts(samples)
    if test_share:
        error *= np.sqrt(1 + samples[0].shape[-1] * test_share / (1 - test_share))
    return centre, error, freedom


def interval(interval: Interval, samples: Samples) -> Figures:
    centre, error, freedom = _parts(samples, interval.test_share)
    return around(centre, interval.level, error, freedom)


def test(test: Test, compared: Compared) -> Figures:
    return ratio_test(test, *_parts(compared.samples, test.test_share))
