"""An experiment: for each window, seed and model, one arm after another."""

import time
from functools import cached_property

import numpy as np

from .arm import NO_ROWS, Arm, matched_schedule
from .measures import aut, f1
from .models import Model, uses_seed
from .monitors import METHODS
from .settings import arms_of
from .stream import Slot, at_ratio, generator, rows_of, shuffled, split_holdout, windows_of

PRESENT, SPLIT = 0x70756231, 0x72616E64


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


class Shared:
    """Initial fits and prepared monitors, with their cost, which a question alone would bear."""

    def __init__(self):
        self.values, self.seconds, self.used = {}, {}, set()

    def once(self, key, make):
        if key not in self.values:
            start = clocks()
            self.values[key] = make()
            self.seconds[key] = clocks() - start
        self.used.add(key)
        return self.values[key]


class Trial:
    """What the arms of one window, seed and model have in common."""

    def __init__(self, shared, threads, experiment, stream, window, seed, model):
        self.shared, self.threads, self.experiment = shared, threads, experiment
        self.stream, self.window, self.seed, self.model = stream, window, seed, model
        self.initial, self.holdout = rows_of(window.train), NO_ROWS
        if "holdout" in experiment:
            self.initial, self.holdout = split_holdout(stream, self.initial, experiment["holdout"])

    def fit(self, rows):
        settings = self.experiment["models"][self.model]
        return Model(settings, self.seed, self.threads, self.stream, rows)

    def initial_model(self):
        seed = self.seed if uses_seed(self.experiment["models"][self.model]) else None
        key = id(self.stream), self.initial[0], len(self.initial), self.model, seed
        return self.shared.once(key, lambda: self.fit(self.initial))

    def monitor(self, name, arm):
        settings = self.experiment["monitors"][name]
        method = METHODS[settings["method"]]
        key = self.window.key, name, self.seed if method.uses_seed else None
        return self.shared.once(key, lambda: method(settings, arm))

    def sampled(self, rows, text):
        return at_ratio(self.stream, rows, self.experiment["ratio"], generator(self.seed, text))

    @cached_property
    def presented(self):
        slots = []
        for slot in self.window.test:
            rng = generator(self.seed, slot.id, PRESENT)
            rows = shuffled(self.sampled(slot.rows, slot.id), rng)
            slots.append((Slot(slot.id, rows), self.stream.X[rows]))
        return slots

    @cached_property
    def random_split(self):
        """The one fit of both comparators."""
        y, rng = self.stream.y, generator(self.seed, self.window.key, SPLIT, 1)
        rows = rows_of(self.window.train + self.window.test)
        drawn = [shuffled(rows[y[rows] == c], rng)[: (y[self.initial] == c).sum()] for c in (1, 0)]
        return self.fit(np.sort(np.concatenate(drawn)))

    def held_out_f1(self, rows, text):
        rows = self.sampled(np.setdiff1d(rows, self.random_split.rows), text)
        P = self.random_split.probability(self.stream.X[rows])
        return f1(self.stream.y[rows], self.experiment["threshold"] < P)

    def comparator(self, split):
        window = self.window
        if split == "random_window":
            rows = rows_of(window.train + window.test)
            return {"f1": self.held_out_f1(rows, f"e0-random-matched:{window.key}")}
        series = [self.held_out_f1(s.rows, f"e1-random:{window.key}:{s.id}") for s in window.test]
        return {"aut": aut(series), "series": series}

    def run(self, arms):
        never, refits = None, {}
        watchers = [arm["monitor"] for arm in arms if arm["policy"] == "never" and "monitor" in arm]
        for factors in arms:
            policy, monitor, delay = map(factors.get, ("policy", "monitor", "delay"))
            if factors.get("split", "time") != "time":
                yield self.comparator(factors["split"])
                continue
            if policy == "never":  # all monitors watch one pass
                arm = never = never or Arm(self, factors, watchers).run()
            elif policy == "matched":
                schedule = matched_schedule(refits[monitor, delay], delay, len(self.window.test))
                arm = Arm(self, factors, schedule=schedule).run()
            else:
                arm = Arm(self, factors, [monitor] if monitor else []).run()
                refits[monitor, delay] = len(arm.refits)
            yield arm.measures(monitor)


def run_experiment(experiment, data, stream, shared, threads):
    """One row for each arm, window, seed and model. `data` is an entry's name and settings."""
    by_seed = {}
    for arm in arms_of(experiment):
        by_seed.setdefault(arm["seed"], []).append(arm)
    for window in windows_of(stream, *data, experiment):
        where = {"window": window.train[0].id, "block_length": window.block_length}
        for seed, arms in by_seed.items():
            for model in experiment["models"]:
                trial = Trial(shared, threads, experiment, stream, window, seed, model)
                for factors, measures in zip(arms, trial.run(arms), strict=True):
                    cell = {"data": data[0], "model": model} | factors
                    yield where | {"cell": cell, "measures": measures}
