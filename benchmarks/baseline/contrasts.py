"""The registered contrasts of RQ1 to RQ4, with their two-stage bootstrap.

Of the secondary analyses only RQ2.chow and RQ4.matched are here; `prereg run` computes them all.
"""

from itertools import product

import numpy as np
from scipy.stats import wilcoxon

from .settings import arms_of


class Stratum:
    """The rows of one experiment and model."""

    def __init__(self, rows, model):
        self.rows = [row for row in rows if row["cell"]["model"] == model]

    def __call__(self, measure="aut", *, seeds=None, **factors):
        """An arm, as a matrix of windows by seeds."""
        windows = {}
        for row in self.rows:
            if factors.items() <= row["cell"].items():
                windows.setdefault(row["window"], []).append(row["measures"][measure])
        return np.array(list(windows.values()))[:, :seeds]


def rq1(arm, experiment):
    yield {}, "gap", arm(split="random_per_slot") - arm(split="time")
    yield {}, "gap_window_level", arm("f1", split="random_window") - arm(split="time")


def rq2_chow(arm, experiment, seeds=5):
    best = arm(delay=0, budget=5, seeds=seeds)
    yield {}, "C-D1", arm(delay=0, budget=1, seeds=seeds) - arm(delay=3, budget=1, seeds=seeds)
    yield {}, "C-D2", best - arm(delay=3, budget=5, seeds=seeds)
    yield {}, "C-P", best - arm(policy="never", seeds=seeds)


def rq2(arm, experiment):
    yield from rq2_chow(arm, experiment, seeds=None)
    yield {}, "C-B", arm(delay=0, budget=5) - arm(delay=0, budget=0.5)


def rq3(arm, experiment):
    for budget, selector in product(levels(experiment, "budget"), ["uncertainty", "credibility"]):
        same = {"budget": budget, "reserved": 0.2, "score": "probability"}
        at_0, at_3 = (
            arm(selector=selector, delay=delay, **same)
            - arm(selector="random", delay=delay, **same)
            for delay in (0, 3)
        )
        by = {"budget": budget, "selector": selector}
        yield by, "advantage_d0", at_0
        yield by, "advantage_d3", at_3
        yield by, "interaction", at_0 - at_3


def rq4(arm, experiment):
    for delay, monitor in product(levels(experiment, "delay"), experiment["monitors"]):
        by = {"delay": delay, "monitor": monitor}
        yield by, "M-P", arm(policy="monitor", **by) - arm(policy="periodic", delay=delay)


def rq4_matched(arm, experiment):
    for delay, monitor in product(levels(experiment, "delay"), experiment["monitors"]):
        by = {"delay": delay, "monitor": monitor}
        yield by, "M-C", arm(policy="monitor", **by) - arm(policy="matched", **by)


# Question -> experiment -> part -> its contrasts.
QUESTIONS = {
    "RQ1": {"E1": {"": rq1}, "E0_ratio": {}, "E0_single": {}},
    "RQ2": {"E2": {"": rq2}, "E2_chow": {"chow": rq2_chow}},
    "RQ3": {"E3": {"": rq3}},
    "RQ4": {"E4": {"": rq4, "matched": rq4_matched}},
}


def levels(experiment, factor):
    return sorted({arm[factor] for arm in arms_of(experiment)})


def estimates(contrasts, rows, experiment, question):
    for model in experiment["models"]:
        for by, name, differences in contrasts(Stratum(rows, model), experiment):
            low, high = bootstrap(differences, rows[0]["block_length"], question["interval"])
            numbers = {"value": differences.mean(), "low": low, "high": high}
            if "test" in question and not name.startswith("advantage"):
                by_seed = differences.mean(axis=0)
                numbers["p"] = wilcoxon(by_seed).pvalue if by_seed.any() else 1.0
            yield {"by": {"model": model} | by, "name": name, "numbers": numbers}


def bootstrap(differences, block_length, settings):
    (windows, seeds), count = differences.shape, settings["replicates"]
    k, rng = min(block_length, windows), np.random.default_rng(settings["seed"])
    if k == windows and seeds == 1:  # every replicate would be the data
        return None, None
    starts = rng.integers(0, windows - k + 1, (count, -(-windows // k)))
    picked = (starts[:, :, None] + np.arange(k)).reshape(count, -1)[:, :windows]
    means = differences[picked[:, :, None], rng.integers(0, seeds, (count, windows, seeds))]
    tail = (1 - settings["level"]) / 2
    return np.quantile(means.mean(axis=(1, 2)), [tail, 1 - tail])
