"""Cox regression with Efron's ties. The first column, which is constant, has no coefficient.

statsmodels loops over the times of events in Python, and its score residuals are Breslow's.
"""

import numpy as np

from ..base import Undefined
from .base import Matrices, Solution, centred_within, sums_by
from .peaks.analytic import Likelihood, peak_of
from .sandwich import robust


def fit(matrices: Matrices) -> Solution:
    x, event = matrices.x[:, 1:], matrices.columns["event"]
    if not event.any():
        raise Undefined("No row has an event.")
    sets = RiskSets(x, matrices.y, event, matrices.columns.get("within", np.zeros(len(event))))
    start = np.zeros(x.shape[1])
    if not x.size:
        return Solution(np.zeros(1), np.zeros((1, 1)), log_likelihood=sets.likelihood(start).log)
    beta, bread, height = peak_of(sets.likelihood, start, x)
    fitted = Solution(np.r_[0, beta], np.pad(bread, (1, 0)), log_likelihood=height)
    return robust(matrices, fitted, np.pad(sets.scores(beta) @ bread, ((0, 0), (1, 0))))


class RiskSets:
    """A slot is one time in one stratum. Slots are numbered by stratum, and then by time."""

    def __init__(
        self, x: np.ndarray, times: np.ndarray, event: np.ndarray, within: np.ndarray
    ) -> None:
        strata, ranks = (np.unique(each, return_inverse=True)[1] for each in (within, times))
        keys, self.slot = np.unique(strata * len(x) + ranks, return_inverse=True)
        sizes, self.count, self.event = np.bincount(keys // len(x)), len(keys), event[:, None]
        starts = np.cumsum(sizes) - sizes
        self.rectangles = [starts[sizes == n, None] + np.arange(n) for n in np.unique(sizes)]
        # A stratum's own level cancels out, and could make all its risks underflow.
        self.x = centred_within(strata, x)
        self.at = at = np.sort(self.slot[event == 1])  # the slot of each event
        self.deaths = np.bincount(at, minlength=self.count)[:, None]
        self.gone = (np.arange(len(at)) - np.searchsorted(at, at))[:, None] / self.deaths[at]

    def running(self, labels: np.ndarray, values: np.ndarray, direction: int = 1) -> np.ndarray:
        """For each slot, the sum up to it in its stratum, or from it on."""
        sums = sums_by(labels, values, self.count)
        for slots in (each[:, ::direction] for each in self.rectangles):
            sums[slots] = sums[slots].cumsum(1)
        return sums

    def risks(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log risk; and for each event, its set's sums of risk and of risk times x."""
        linear = self.x @ beta
        linear -= linear.max()
        weighted = np.exp(linear)[:, None] * np.c_[np.ones(len(linear)), self.x]
        tied = sums_by(self.slot, weighted * self.event, self.count)
        return linear, self.running(self.slot, weighted, -1)[self.at] - self.gone * tied[self.at]

    def hazard(self, steps: np.ndarray) -> np.ndarray:
        """For each row, the sum over the events at which it is at risk."""
        spared = sums_by(self.at, self.gone * steps, self.count)[self.slot]
        return self.running(self.at, steps)[self.slot] - self.event * spared

    def likelihood(self, beta: np.ndarray) -> Likelihood:
        linear, sums = self.risks(beta)
        means, expected = sums[:, 1:] / sums[:, :1], np.exp(linear) * self.hazard(1 / sums[:, :1]).T
        return Likelihood(
            linear @ self.event[:, 0] - np.log(sums[:, 0]).sum(),
            self.event[:, 0] @ self.x - means.sum(0),
            self.x.T * expected @ self.x - means.T @ means,
        )

    def scores(self, beta: np.ndarray) -> np.ndarray:
        """Each row's share of the score."""
        linear, sums = self.risks(beta)
        means = sums / sums[:, :1]  # 1, then the mean of x in the risk set
        hazard = self.hazard(means / sums[:, :1])
        centre = sums_by(self.at, means[:, 1:], self.count) / np.maximum(self.deaths, 1)
        expected = np.exp(linear)[:, None] * (self.x * hazard[:, :1] - hazard[:, 1:])
        return self.event * (self.x - centre[self.slot]) - expected
