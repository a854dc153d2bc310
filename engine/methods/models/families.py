"""The families of generalised linear models. A model's entry names its family."""

from abc import ABC, abstractmethod

import numpy as np


class Family(ABC):
    """How an outcome depends on the linear predictor. Replicates may lie along a first axis.

    `score`, `weights` and `curvature` are those of a canonical link. Another overrides them.
    """

    mixedlm_name: str  # of its class in `mixedlm.families`

    @abstractmethod
    def link(self, mean: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def inverse_link(self, linear: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def log_likelihoods(self, y: np.ndarray, linear: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Give each row's log likelihood, without the terms that no coefficient changes."""

    def starting_mean(self, y: np.ndarray) -> np.ndarray:
        """Give means near the outcomes at which the link is finite."""
        return y

    def score(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Give the slope of each row's log likelihood in its linear predictor."""
        return y - mean

    def weights(self, mean: np.ndarray) -> np.ndarray:
        """Give each row's expected information about its linear predictor."""
        return self.variance(mean)

    def curvature(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """Give the observed information, with which a search takes Newton's steps."""
        return self.weights(mean)


class Gaussian(Family):
    mixedlm_name = "Gaussian"

    def link(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def inverse_link(self, linear: np.ndarray) -> np.ndarray:
        return linear

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def log_likelihoods(self, y: np.ndarray, linear: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return -((y - mean) ** 2) / 2


class Binomial(Family):
    mixedlm_name = "Binomial"

    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean / (1 - mean))

    def inverse_link(self, linear: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # an infinite denominator rightly gives 0
            return 1 / (1 + np.exp(-linear))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def log_likelihoods(self, y: np.ndarray, linear: np.ndarray, mean: np.ndarray) -> np.ndarray:
        # By way of the likelier outcome, whose chance never rounds to zero.
        likelier = np.log(np.maximum(mean, 1 - mean))
        return y * linear - np.maximum(linear, 0) + likelier

    def starting_mean(self, y: np.ndarray) -> np.ndarray:
        return (y + 0.5) / 2


class Poisson(Family):
    mixedlm_name = "Poisson"

    def link(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean)

    def inverse_link(self, linear: np.ndarray) -> np.ndarray:
        return np.exp(linear)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def log_likelihoods(self, y: np.ndarray, linear: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return y * linear - mean

    def starting_mean(self, y: np.ndarray) -> np.ndarray:
        return y + 0.1


class NegativeBinomial(Poisson):
    """With a known theta. Its log link is not canonical."""

    def __init__(self, theta: float) -> None:
        self.theta = theta

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean + mean**2 / self.theta

    def log_likelihoods(self, y: np.ndarray, linear: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return y * linear - (y + self.theta) * np.log1p(mean / self.theta)

    def score(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return (y - mean) / (1 + mean / self.theta)

    def weights(self, mean: np.ndarray) -> np.ndarray:
        return mean / (1 + mean / self.theta)

    def curvature(self, y: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return self.weights(mean) * (y + self.theta) / (mean + self.theta)


FAMILIES: dict[str, Family] = {"gaussian": Gaussian(), "binomial": Binomial(), "poisson": Poisson()}
