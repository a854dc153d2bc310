"""One arm on one window, with one seed and one model."""

from collections import Counter
from fractions import Fraction

import numpy as np

from .measures import alarm_measures, aut, drop_measures, drops_in, f1
from .models import calibrate, p_values
from .settings import exact
from .stream import generator, shuffled

QUERY, RESERVE = 0x53454C54, 0x52455356
NO_ROWS = np.array([], int)


class Arm:
    def __init__(self, trial, factors, watchers=(), schedule=()):
        self.trial, self.factors, self.schedule = trial, factors, schedule
        self.experiment, self.stream, self.window = trial.experiment, trial.stream, trial.window
        self.seed, self.initial, self.holdout = trial.seed, trial.initial, trial.holdout
        self.pool, self.model = self.initial, trial.initial_model()
        self.buffer = self.holdout[-self.experiment.get("buffer", 0) :]
        self.calibration, self.buffer_P = None, None
        self.arrivals = {}  # position -> the slot queried, its reserved rows, its selected rows
        self.newest, self.reference = None, ("holdout", self.holdout)
        self.alarms = {name: [] for name in watchers}
        self.series, self.refits, self.coverage, self.counts = [], [], [], Counter()

    def run(self):
        for s, (slot, X) in enumerate(self.trial.presented):
            grew = self.release(s)
            refitted = self.fires(s) and self.refit(s)
            if len(self.holdout) and (s == 0 or grew or refitted):
                self.recalibrate()
            P = self.model.probability(X)
            p = self.score(slot, X, P)
            for name in self.alarms:
                self.watch(name, s, slot, P)
            if "budget" in self.factors:
                self.arrivals[s + 1 + self.factors["delay"]] = slot, *self.query(slot, P, p)
        return self

    def release(self, s):
        """Says whether the buffer grew."""
        slot, reserved, selected = self.arrivals.pop(s, (None, NO_ROWS, NO_ROWS))
        if self.factors.get("reserved") == 0 and self.experiment["zero_reserved"] == "calibrate":
            reserved, selected = selected, NO_ROWS
        if len(selected):
            self.pool, self.newest = np.r_[self.pool, selected], slot
        if len(reserved):
            self.buffer = np.r_[self.buffer, reserved][-self.experiment["buffer"] :]
        return len(reserved) > 0

    def fires(self, s):
        if self.factors["policy"] == "periodic":
            return s > 0 and s % self.factors["period"] == 0
        if self.factors["policy"] == "monitor":
            rested = s - max(self.refits, default=0) >= self.experiment["alarms"]["min_gap"]
            return rested and s - 1 in self.alarms[self.factors["monitor"]]
        return s in self.schedule

    def refit(self, s):
        if len(self.pool) == len(self.model.rows):
            self.counts["noops"] += 1
            return False
        self.model = self.trial.fit(self.pool)
        self.reference = self.newest.id, self.newest.rows
        self.refits.append(s)
        return True

    def recalibrate(self):
        X, y = self.stream.X[self.buffer], self.stream.y[self.buffer]
        self.buffer_P = self.model.probability(X)
        if np.bincount(y, minlength=2).min() < self.experiment["min_per_class"]:
            self.counts["calibration_skips"] += 1
        else:
            scores = self.model.scores(self.factors.get("score"), X, self.buffer_P)
            self.calibration = calibrate(scores, y)

    def score(self, slot, X, P):
        """Gives the conformal p-values, once there is a calibration."""
        y, vector = self.stream.y[slot.rows], self.stream.vector
        self.series.append(f1(y, self.experiment["threshold"] < P))
        self.counts["seen_in_pool"] += int(np.isin(vector[slot.rows], vector[self.pool]).sum())
        if self.calibration is None:
            return None
        kind = self.factors.get("score")
        p = p_values(self.calibration, self.model.scores(kind, X, P), kind)
        self.coverage.append((np.choose(y, p) > self.experiment["set_alpha"]).mean())
        return p

    def watch(self, name, s, slot, P):
        size, (source, rows) = self.experiment["monitors"][name]["sample"], self.reference
        reference = shuffled(rows, self.generator("reference", source))[:size]
        drawn = self.generator("sample", slot.id).permutation(len(P))[:size]
        p = self.trial.monitor(name, self).p(self, slot, reference, slot.rows[drawn], P[drawn])
        if p is not None and p <= self.experiment["alarms"]["alpha"]:
            self.alarms[name].append(s)

    def query(self, slot, P, p):
        q = part(len(P), exact(self.factors["budget"]) / 100)
        c = part(q, exact(self.factors.get("reserved", 0)))
        reserved = generator(self.seed, slot.id, RESERVE).permutation(len(P))[:c] if c else NO_ROWS
        order = generator(self.seed, slot.id, QUERY).permutation(len(P))
        order = order[~np.isin(order, reserved)]
        if (priority := self.priority(P, p)) is not None:
            order = order[np.argsort(priority[order], kind="stable")]
        self.counts["queries"] += q
        return slot.rows[reserved], slot.rows[order[: q - c]]

    def priority(self, P, p):
        selector, threshold = self.factors.get("selector"), self.experiment["threshold"]
        if selector == "uncertainty":
            return abs(P - threshold)
        if selector == "credibility" and p is not None:
            return np.where(threshold < P, p[1], p[0])
        return None

    def generator(self, *words):
        return generator(self.seed, self.window.key, *words)

    def measures(self, monitor):
        drops = list(drops_in(self.series, self.experiment["drops"]))
        found = {"aut": aut(self.series), "series": self.series, "refit_slots": self.refits}
        found |= {name: self.counts[name] for name in ("queries", "noops", "seen_in_pool")}
        if len(self.holdout):
            found["calibration_skips"] = self.counts["calibration_skips"]
            found["coverage"] = float(np.mean(self.coverage)) if self.coverage else None
        if monitor in self.alarms:
            found |= alarm_measures(self.alarms[monitor], drops, self.experiment["alarms"])
        return found | drop_measures(drops)


def part(count, share):
    return min(count, int(share * count + Fraction(1, 2)))


def matched_schedule(refits, delay, slots):
    first = 1 + delay
    n = slots - first
    if refits >= n:
        return range(first, slots)
    return [first + (j + 1) * n // (refits + 1) for j in range(refits)]
