"""Student's t for a mean, and Welch's for the difference of two."""

import numpy as np

from ...spec.methods.tests import Test
from .base import Compared, Samples, Undefined, sided
from .summaries import in_range, magnitude, var


def t_parts(samples: Samples) -> tuple[float, float, float]:
    """The mean or difference of means, its standard error, and Welch's degrees of freedom."""
    if min(map(len, samples)) < 2:
        raise Undefined("Student's t needs at least two values in each sample.")
    squares = np.array([var(sample)[0] / len(sample) for sample in in_range(*samples)])
    freedoms = np.array([len(sample) - 1 for sample in samples])
    freedom = 1 / ((squares / squares.sum()) ** 2 / freedoms).sum()
    centre = samples[0].mean() - (samples[1].mean() if len(samples) == 2 else 0)
    return centre, np.sqrt(squares.sum()) * magnitude(*samples), freedom


def interval(samples: Samples, level: float) -> tuple[float, float]:
    from scipy.special import stdtrit  # scipy.stats would take three times as long to import

    centre, error, freedom = t_parts(samples)
    half = stdtrit(freedom, (1 + level) / 2) * error
    return centre - half, centre + half


def test(test: Test, compared: Compared) -> float:
    from scipy.special import stdtr

    centre, error, freedom = t_parts(compared.samples)
    t = centre / error
    return sided(test, stdtr(freedom, t), stdtr(freedom, -t))
