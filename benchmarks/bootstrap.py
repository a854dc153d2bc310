"""Speed and memory of the analysis, on synthetic data: python benchmarks/bootstrap.py [--small]"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from memory import watched
from prereg.engine.analysis.answer import analyse
from prereg.engine.data.rows import Rows, tidy
from prereg.spec.load import load_plan
from prereg.spec.plan.cells import cells_of
from processes import PREREG, call
from scipy import stats

import prereg

SCALE = 10 if "--small" in sys.argv else 1
REPLICATES = 10_000
STATISTICS = {
    "mean(x)": lambda x, axis: x.mean(axis),
    "median(x)": lambda x, axis: np.median(x, axis),
    "mean(x - y)": lambda x, y, axis: (x - y).mean(axis),
    "pearson(x, y)": lambda x, y, axis: stats.pearsonr(x, y, axis=axis).statistic,
    "spearman(x, y)": lambda x, y, axis: stats.spearmanrho(x, y, axis=axis).statistic,
}
PLAN = """
format: 1
version: 1
title: Synthetic benchmark
known_at_lock: Nothing.
data: {d: {path: d.csv}}
experiments: {E: {kind: table, data: d}}
rules: {r: {cases: [{verdict: above, when: low > 0}, {verdict: not_above}]}}
questions: {Q: {experiment: E, estimates: {e: "%s"}, interval: {method: %s}, rule: r}}
"""


def synthetic(units):
    x, y = np.random.default_rng(1).normal(0.1, 1, (2, units))
    return pl.DataFrame({"x": x, "y": y})


def timed(work, repeats=3):
    """The least CPU time of a few runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def draw_indices(units):
    """What any bootstrap with these draws must do, in batches that stay in the cache."""
    generator = np.random.default_rng(0)
    for _ in range(REPLICATES // 50):
        generator.integers(0, units, (50, units))


def against_scipy(expression, units):
    frame, statistic = synthetic(units), STATISTICS[expression]
    plan = load_plan({"prereg/v1.yaml": (PLAN % (expression, "bootstrap")).encode()})
    data = [frame[name].to_numpy() for name in frame.columns if name in expression]
    options = {"paired": len(data) > 1, "n_resamples": REPLICATES, "method": "percentile"}
    ours, analysis = timed(lambda: analyse(plan, "Q", lambda *_: Rows(frame), None))
    theirs, expected = timed(lambda: stats.bootstrap(data, statistic, rng=0, **options), 2)
    drawing, _ = timed(lambda: draw_indices(units))
    found = analysis.strata[0].estimates["e"]
    np.testing.assert_allclose((found.low, found.high), expected.confidence_interval, rtol=1e-9)
    times = f"{ours:.3f} s, SciPy {theirs:.3f} s, indices alone {drawing:.3f} s"
    figure = f"{theirs / ours:.1f}x ({times})"
    return f"{expression}, {units:,} units", figure, "2x, or bound by the draws"


def whole_process(frame, method):
    """Seconds and peak megabytes of `prereg run`, with its workers."""
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(Path(folder, "d.csv"))
        Path(folder, "prereg").mkdir()
        Path(folder, "prereg/v1.yaml").write_text(PLAN % ("mean(x - y + 0.1)", method))
        for step in (["init"], ["add", "prereg"], ["commit", "-m", "Plan"]):
            call(folder, "git", *step)
        call(folder, PREREG, "lock", "--yes")
        out, seconds, _, peak = watched(folder, "run", "Q", "--json")
    (stratum,) = json.loads(out)["strata"]
    np.testing.assert_allclose(
        stratum["estimates"]["e"]["value"], (frame["x"] - frame["y"]).mean() + 0.1
    )
    assert stratum["estimates"]["e"]["verdict"] == "above"
    return seconds, peak / 1e6


def driftwatch():
    """RQ2 of the shipped study with its parts, on random measures in 16 and 6 windows."""
    folder = Path(prereg.__file__).parent / "studies/driftwatch"
    plan = load_plan(
        {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.glob("prereg/**/*.yaml")}
    )
    generator, frames = np.random.default_rng(0), {}

    def rows(experiment, level, wanted):
        if (experiment, level) not in frames:
            frame = tidy(
                (
                    cell.factors,
                    [{"window": w} for w in range(16 if "lamda" in cell.factors["data"] else 6)],
                )
                for cell in cells_of(plan, experiment)
            )
            measures = sorted(plan.experiments[experiment].columns(level) - set(frame.columns))
            random = {name: generator.random(frame.height) for name in measures}
            frames[experiment, level] = frame.with_columns(**random)
        return Rows(frames[experiment, level])

    seconds, analysis = timed(lambda: analyse(plan, "RQ2", rows, None), 2)
    strata = [stratum for part in (analysis, *analysis.parts.values()) for stratum in part.strata]
    count = sum(e.low is not None for stratum in strata for e in stratum.estimates.values())
    return f"DriftWatch RQ2, {count} bootstrapped estimates", f"{seconds:.2f} s", "about 1 s"


def main():
    lines = [against_scipy(e, units) for units in (100 // SCALE, 1000 // SCALE) for e in STATISTICS]
    lines.append(driftwatch())
    seconds, peak = whole_process(synthetic(100_000 // SCALE), "bootstrap")
    figure = f"{peak:.0f} MB ({seconds:.1f} s)"
    lines.append((f"run: bootstrap of {100_000 // SCALE:,} units", figure, "under 500 MB"))
    seconds, peak = whole_process(synthetic(1_000_000 // SCALE), "t")
    figure = f"{seconds:.1f} s ({peak:.0f} MB)"
    lines.append((f"run: t interval of {1_000_000 // SCALE:,} rows", figure, "under 5 s"))
    for line in [("Synthetic data", "Measured", "Target"), *lines]:
        print("{:46}{:58}{}".format(*line))


if __name__ == "__main__":
    main()
