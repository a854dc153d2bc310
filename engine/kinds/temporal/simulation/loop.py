"""The simulation loop: one arm on one window."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....data.streams import Stream
from ....execution.work import Row
from ..sharing import RowBlock, Waits
from ..timeline import Window
from .arm import Sample, TemporalArm, sample_of
from .conformal import Calibrator
from .fit import model_of
from .labels import Batch, Oracle, Pool, route
from .measures import Trace
from .monitors import Watcher
from .policies import History, Policy, fixed_events, matched_events
from .scoring import Scorer
from .selectors import Scored, select


def simulate(arm: TemporalArm, stream: Stream, window: Window) -> Waits[Trace]:
    factors, slots = arm.factors, len(window.test)
    events = fixed_events(factors, slots)
    if factors.policy == "matched":
        # The monitor's arm is simulated here, as its cell may not be in this run. Fits are shared.
        twin = replace(arm, factors=factors._replace(policy="monitor"))
        refits = sum(row["refit"] for row in (yield from simulate(twin, stream, window)).slots)
        events = matched_events(refits, factors.delay, slots)
        arm = replace(arm, factors=factors._replace(monitor=""))
    return (yield from Simulation(arm, stream, window, Policy(arm, events, slots)).run())


class Simulation:
    """Labels reach the pool and the buffer only through the oracle; the scorer only reports."""

    def __init__(self, arm: TemporalArm, stream: Stream, window: Window, policy: Policy) -> None:
        self.arm, self.window, self.policy, self.time = arm, window, policy, stream.time
        self.samples = [sample_of(arm, stream, slot) for slot in window.test]
        self.oracle = Oracle(stream.label, arm.factors.delay)
        self.scorer = Scorer(arm, stream, window)
        self.pool = Pool(window.initial, stream.label[window.initial.start : window.initial.stop])
        self.model = model_of(arm.shared, arm.recipe, self.pool)
        self.calibrator = None
        if window.holdout:
            rows = np.arange(window.holdout.start, window.holdout.stop)
            self.calibrator = Calibrator(arm, window, self.samples, Batch(rows, stream.label[rows]))
        self.watcher = Watcher(arm, window, self.pool) if arm.factors.monitor else None
        self.last_fit, self.newest_trained, self.alarms = 0, 0, ()

    def run(self) -> Waits[Trace]:
        rows, slowest = [], 0.0
        for position, sample in enumerate(self.samples):
            row = {"position": position} | self.receive(position)
            self.pool.require_older_than(self.time, sample.slot.rows.start)
            row |= yield from self.retrain(position)
            slot = yield from self.predict(position, sample, row)
            row |= self.scorer.score(slot, self.pool, self.model.key)
            row |= yield from self.watch(position, slot)
            row |= yield from self.query(position, slot)
            rows.append(row)
            slowest = max(slowest, self.model.fitted.seconds)
        self.model.retire()
        return Trace(rows, len(self.window.initial), slowest)

    def receive(self, position: int) -> Row:
        arrival, experiment = self.oracle.release(position), self.arm.experiment
        contaminate = self.arm.factors.selected_calibrate(experiment)
        train, calibrate = route(arrival, experiment.calibration_in_pool, contaminate)
        self.pool = self.pool.join(train)
        if len(train.rows):
            self.newest_trained = arrival.queried_at
        if self.calibrator:
            self.calibrator.receive(calibrate, position)
        return {
            "released": len(arrival.reserved.rows) + len(arrival.selected.rows),
            "trained": len(train.rows),
            "trained_positives": int(np.count_nonzero(train.labels)),
            "pool_rows": len(self.pool),
        }

    def retrain(self, position: int) -> Waits[Row]:
        new_rows = len(self.pool) - len(self.model.pool)
        history = History(position, self.last_fit, new_rows, self.alarms)
        fires = yield from self.policy.fires(history)
        if fires and new_rows:
            self.model.retire()
            self.model = model_of(self.arm.shared, self.arm.recipe, self.pool)
            self.last_fit = position
            if self.calibrator:
                self.calibrator.is_stale = True
            if self.watcher:
                newest = self.samples[self.newest_trained]
                self.watcher.refer_to(newest.rows, newest.slot.id)
        return {"refit": int(fires and new_rows > 0), "noop": int(fires and not new_rows)}

    def predict(self, position: int, sample: Sample, row: Row) -> Waits[Scored]:
        probability = yield from self.model.predict(sample.block, self.soon(position))
        row["not_converged"] = int(position == self.last_fit and not self.model.fitted.converged)
        if not (calibrator := self.calibrator):
            return Scored(sample, probability, None)
        row["calibration_skipped"] = int((yield from calibrator.recalibrate(self.model)))
        row["buffer_rows"] = len(calibrator.buffer.rows)
        predicted = probability > self.arm.experiment.threshold
        p_values = yield from calibrator.p_values(self.model, sample.block, predicted)
        return Scored(sample, probability, p_values)

    def soon(self, position: int) -> Iterator[RowBlock]:
        """What this model is certain to be asked for. Lazy, since it is seldom read."""
        positions = range(position, self.policy.next_chance(position, self.last_fit))
        yield from (self.samples[later].block for later in positions)
        if self.calibrator:
            buffers = self.calibrator.expected(positions)
            yield from buffers if self.calibrator.reads_probability else ()
            yield from self.watcher.soon(buffers) if self.watcher else ()

    def watch(self, position: int, slot: Scored) -> Waits[Row]:
        if not (self.watcher and self.calibrator and (alarms := self.arm.experiment.alarms)):
            return {}
        p = yield from self.watcher.p_value(self.model, slot, self.calibrator.block)
        alarm = p is not None and p <= alarms.alpha
        self.alarms += (position,) * alarm
        return {"monitor_p": p, "alarm": int(alarm), "undecided": int(p is None)}

    def query(self, position: int, slot: Scored) -> Waits[Row]:
        reserved, selected = yield from select(self.arm, self.window.key, slot)
        self.oracle.query(position, reserved, selected)
        return {
            "queries": len(reserved) + len(selected),
            "reserved_queries": len(reserved),
            "fallback": int(self.arm.factors.selector == "credibility" and not slot.p_values),
        }
