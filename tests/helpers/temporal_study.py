"""Small synthetic studies, run below the command line."""

import json
import pickle
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from prereg.engine.data.rows import tidy
from prereg.engine.execution.schedule import execute
from prereg.engine.execution.work import Reply, Setup
from prereg.engine.execution.workers import local
from prereg.engine.execution.workers.failures import failure
from prereg.engine.kinds import temporal
from prereg.spec.load import load_plan
from prereg.spec.plan.cells import cells_of

LR = {"class": "sklearn.linear_model.LogisticRegression", "scale": True}
LGBM = {
    "class": "lightgbm.LGBMClassifier",
    "params": {"n_estimators": 5, "colsample_bytree": 0.5, "force_col_wise": True},
}
CALIBRATED = {"holdout": 0.25, "buffer": 120, "min_per_class": 5, "set_alpha": 0.1}
MONITORED = CALIBRATED | {
    "drops": {"trailing": 2, "fall": 0.05, "recovery": 0.9},
    "alarms": {"alpha": 0.1, "min_gap": 2, "count_from": 2, "within": 2},
    "monitors": {
        "ks": {"method": "ks", "sample": 60, "features": 3},
        "mmd": {"method": "mmd", "sample": 40, "components": 2, "permutations": 19, "clip": 1e-6},
        "domain": {"method": "domain", "sample": 60, "nulls": 9, "null_seed": 0, "folds": 2}
        | {"C": 1.0, "max_iter": 200},
        "p_uniformity": {"method": "p_uniformity", "sample": 60, "min_per_class": 5},
    },
}
START = np.datetime64("2020-01-06")


def synthetic(slots=9, rows=200, drift=0.3, share=0.3, seed=0):
    """Weekly slots. `drift` moves the features: so much per slot, or to each slot's value."""
    rng, size = np.random.default_rng(seed), slots * rows
    week = np.repeat(np.arange(slots), rows)
    label = (rng.random(size) < share).astype(int)
    shift = np.asarray(drift)[week] if np.ndim(drift) else drift * week
    x = (
        rng.normal(size=(4, size))
        + np.outer([1.5, -1, 0.5, 0], label)
        + np.outer([1, 0, 1, 1], shift)
    )
    seconds = week * 7 * 86400 + np.tile(np.arange(rows) * (7 * 86400 // rows), slots)
    time = START.astype("datetime64[us]") + seconds.astype("timedelta64[s]")
    return pl.DataFrame({"t": time, "y": label} | {f"x{i}": x[i] for i in range(4)})


def registration(experiments, slots=9, data=None, **more):
    stream = {
        "path": "stream.parquet",
        "time": "t",
        "label": {"column": "y", "positive": 1},
        "features": ["x*"],
        "slots": {"every": "1 week", "start": str(START), "end": str(START + 7 * slots)},
        "windows": {"train": 2, "test": 6, "stride": 1},
    }
    base = {"kind": "temporal", "data": ["s"], "ratio": 0.2, "min_positives": 5, "threshold": 0.5}
    return {
        "format": 1,
        "version": 1,
        "title": "Synthetic",
        "known_at_lock": "Nothing.",
        "data": {"s": stream | (data or {})} | more,
        "experiments": {name: base | {"models": {"lr": LR}} | e for name, e in experiments.items()},
    }


def plan_of(document):
    return load_plan({"prereg/v1.yaml": json.dumps(document).encode()})


@dataclass
class Inline:
    """Workers that are this process, and that remember each task with its value."""

    setup: Setup
    calls: list = field(default_factory=list)

    def width(self):
        return 1

    def submit(self, task, done):
        try:
            value = task.function(self.setup, *pickle.loads(pickle.dumps(task.arguments)))
        except Exception as error:
            return done(failure(error, self.setup))
        self.calls.append((task, value))
        return done(Reply("complete", pickle.dumps(value)))

    def stop(self):
        pass

    close = stop


def work_in_process(monkeypatch):
    """For a test of many runs that is not about workers: each would import the libraries anew."""
    monkeypatch.setattr(local, "LocalWorkers", lambda setup, *_: Inline(setup))


class Study:
    def __init__(self, folder, experiments, frame=None, files=None, **options):
        folder.mkdir(exist_ok=True)
        self.frame = synthetic() if frame is None else frame
        self.frame.write_parquet(folder / "stream.parquet")
        for name, text in (files or {}).items():
            (folder / name).write_text(text)
        self.plan = plan_of(registration(experiments, **options))
        pins = {name: {name: "digest"} for name in ["stream.parquet", *(files or ())]}
        (folder / "scratch").mkdir(exist_ok=True)
        self.setup = Setup(folder, self.plan, pins, {}, folder / "scratch")
        self.workers = Inline(self.setup)

    def inspect(self, name="E"):
        return temporal.inspect(self.setup, name)

    def run(self, workers=None):
        cells = [cell for name in self.plan.experiments for cell in cells_of(self.plan, name)]
        outcomes = execute(temporal.jobs(self.setup, cells), workers or self.workers)
        ended = {o.cell.key: o for o in outcomes if o.state != "started"}
        self.outcomes = [ended[cell.key] for cell in cells]
        return self

    def rows(self, level="windows", experiment="E", **factors):
        ours = [o for o in self.outcomes if o.cell.experiment == experiment]
        assert all(o.measured for o in ours), [(o.reason, o.log) for o in ours if o.reason][:1]
        frame = tidy((o.cell.factors, o.measured.rows[level]) for o in ours)
        return frame.filter(**factors) if factors else frame

    def calls(self, function):
        """The arguments and value of each task that ran."""
        found = [(task.arguments, value) for task, value in self.workers.calls]
        return [(arguments[2:], value) for arguments, value in found if arguments[0] == function]

    def pools(self):
        return [arguments[1] for arguments, _ in self.calls("learners.fit")]
