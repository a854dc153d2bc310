"""The Bayes factor of a t test by Rouder et al. (2009), as R's `ttestBF` has it."""

import math

import numpy as np

from .effect_sizes import cohen_d, design_of
from .summaries import Array

MEDIUM_SCALE = math.sqrt(2) / 2
LARGEST = 1e300  # an overflow would leave the strongest evidence without a verdict
# The Cauchy prior is a normal whose variance g is inverse gamma. The integrand is smooth in
# log(g), and dies away on both sides, so equal steps give every digit.
STEP = 0.2
LOG_G = np.arange(-6, 70, STEP)


def t_test(*arguments: Array) -> Array:
    """Give the odds for an effect. One or two samples may be followed by the prior's scale."""
    from scipy.special import logsumexp

    samples = [each for each in arguments if np.ndim(each)]
    scale = arguments[-1] if len(samples) < len(arguments) else MEDIUM_SCALE
    size, df = design_of(*samples)
    t_squared = cohen_d(*samples) ** 2 * size
    t_squared = np.where(np.isfinite(t_squared), t_squared, np.nan)
    widening = 1 + size * scale**2 * np.exp(LOG_G)
    misfit = np.log1p(t_squared / (widening * df)) - np.log1p(t_squared / df)
    likelihood_ratio = -np.log(widening) / 2 - (df + 1) / 2 * misfit
    prior = -(math.log(2 * math.pi) + LOG_G + np.exp(-LOG_G)) / 2
    log_factor = logsumexp(likelihood_ratio + prior, -1, b=STEP, keepdims=True)
    return np.minimum(np.exp(np.asarray(log_factor)), LARGEST)
