"""What arms must have in common, and what sharing work may not change."""

import json
import subprocess
import sys
from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from prereg.engine.execution import schedule
from prereg.engine.execution.workers import open_workers
from prereg.engine.kinds.temporal.simulation import fit as model
from prereg.engine.kinds.temporal.simulation import scoring
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from support import Repo
from temporal_study import CALIBRATED, LGBM, LR, MONITORED, Study, registration, synthetic

BOTH = {"models": {"lr": LR, "lgbm": LGBM}}
NEVER = {"policy": "never", "seed": 0}
PERIODIC = {"policy": "periodic", "period": 2, "delay": [0, 2], "budget": 10, "seed": 0}
RESERVING = {"delay": [0, 2], "budget": 10, "reserved": 0.2, "seed": 0}
E4 = [
    PERIODIC | RESERVING,
    RESERVING | {"policy": ["monitor", "matched"], "monitor": list(MONITORED["monitors"])},
]


@pytest.fixture
def predictions(monkeypatch):
    """The bytes of every probability that an arm is scored on."""
    seen, score = {}, scoring.Scorer.score

    def record(self, slot, *arguments):
        seen[self.initial, slot.sample.slot.id] = slot.probability.tobytes()
        return score(self, slot, *arguments)

    def of(folder, experiment):
        seen.clear()
        Study(folder, {"E": experiment}).run().rows()
        return dict(seen)

    monkeypatch.setattr(scoring.Scorer, "score", record)
    return of


def test_never_is_the_same_at_any_delay_and_budget(tmp_path, predictions):
    plain = predictions(tmp_path, {"cells": [NEVER]})
    assert len(plain) == 12
    for delay, budget in [(0, 0.5), (0, 100), (3, 5)]:
        cell = NEVER | {"delay": delay, "budget": budget}
        assert predictions(tmp_path, {"cells": [cell]}) == plain
    assert predictions(tmp_path, {"cells": [PERIODIC | {"delay": 0}]}) != plain


@pytest.mark.parametrize("classifier", [LR, LGBM])
def test_a_watched_periodic_arm_equals_the_random_selector(tmp_path, predictions, classifier):
    cell, models = PERIODIC | RESERVING | {"delay": 0}, {"models": {"m": classifier}}
    e3 = CALIBRATED | models | {"cells": [cell | {"selector": "random", "score": "probability"}]}
    for watched in ({}, {"monitor": "mmd"}):
        e4 = MONITORED | models | {"cells": [cell | watched]}
        assert predictions(tmp_path, e4) == predictions(tmp_path, e3)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    selectors = PERIODIC | RESERVING | {"selector": ["uncertainty", "credibility"]}
    cells = [*E4, selectors, selectors | {"selector": "credibility", "score": "centroid"}]
    return Study(tmp_path_factory.mktemp("grid"), {"E": MONITORED | BOTH | {"cells": cells}}).run()


def test_results_do_not_depend_on_the_workers(grid, tmp_path):
    alone = [outcome.measured for outcome in grid.outcomes]
    with open_workers(grid.setup, count=2) as workers:
        assert [outcome.measured for outcome in grid.run(workers).outcomes] == alone


def test_a_cell_alone_gives_what_it_gives_in_the_grid(grid, tmp_path):
    for outcome in grid.outcomes[1::3]:
        experiment = MONITORED | BOTH | {"cells": [outcome.cell.factors]}
        assert Study(tmp_path, {"E": experiment}).run().outcomes[0].measured == outcome.measured


def test_models_that_are_not_kept_are_fitted_again_with_the_same_results(
    grid, tmp_path, monkeypatch
):
    monkeypatch.setattr(model, "KEPT_BYTES", 0)
    monkeypatch.setattr(schedule, "CACHE_BYTES", 0)
    cells = [PERIODIC | RESERVING, E4[1] | {"monitor": "mmd"}]
    study = Study(tmp_path, {"E": MONITORED | BOTH | {"cells": cells}}).run()
    assert len(study.pools()) > len({fitted.key for _, (fitted, _) in study.calls("learners.fit")})
    expected = {outcome.cell.key: outcome.measured for outcome in grid.outcomes}
    assert all(outcome.measured == expected[outcome.cell.key] for outcome in study.outcomes)


def test_rows_have_exactly_the_offered_columns(grid):
    experiment = grid.plan.experiments["E"]
    for level in experiment.levels():
        rows = grid.rows(level)
        assert set(rows.columns) == experiment.columns(level)
        assert not [column.name for column in rows if column.is_null().all()]


def test_nothing_is_fitted_or_predicted_twice(grid):
    fitted = [fitted.key for _, (fitted, _) in grid.calls("learners.fit")]
    predicted = [(f.key, key) for _, (f, blocks) in grid.calls("learners.fit") for key in blocks]
    predicted += [(a[1].key, key) for a, blocks in grid.calls("learners.predict") for key in blocks]
    assert set(Counter(fitted).values()) == set(Counter(predicted).values()) == {1}
    assert len(grid.calls("shifts.null_aucs")) == 2  # one for each window
    assert len(fitted) <= grid.inspect().facts["distinct fits, at most"]


def test_the_monitor_policy_refits_after_an_alarm_and_the_gap(grid):
    series = grid.rows("slots", policy="monitor").group_by("model", "monitor", "delay", "window")
    for _, slots in series:
        last, alarmed = 0, False
        for slot in slots.iter_rows(named=True):
            assert slot["refit"] + slot["noop"] == (alarmed and slot["position"] - last >= 2)
            last, alarmed = slot["position"] if slot["refit"] else last, slot["alarm"]
    refits = [grid.rows(policy=policy)["refits"].to_list() for policy in ("monitor", "matched")]
    assert refits[0] == refits[1]
    assert len(set(refits[0])) > 1


def test_every_selector_spends_the_same_labels_on_other_rows(grid):
    rows = grid.rows(policy="periodic", delay=0, model="lr").group_by("window")
    assert set(rows.agg(pl.col("queries").n_unique())["queries"]) == {1}
    assert set(rows.agg(pl.col("credibility").n_unique())["credibility"]) == {4}


def test_fits_are_shared_by_experiments_entries_and_seeds_as_planned(tmp_path):
    cells = [NEVER | {"seed": [0, 1]}, PERIODIC | {"seed": [0, 1]}]
    cells.append(NEVER | {"split": ["random_per_slot", "random_window"]})
    experiments = {"E": BOTH | {"cells": cells}, "F": BOTH | {"data": ["t"], "cells": cells[:2]}}
    strided = {"like": "s", "windows": {"train": 2, "test": 6, "stride": 2}}
    study = Study(tmp_path, experiments, t=strided).run()
    # For each of 2 windows: 1 + 2 initial fits, 2 models x 2 seeds x 2 pools, 2 random splits.
    assert len(study.pools()) == study.inspect().facts["distinct fits"] == 2 * (3 + 8 + 2)
    first = study.rows(experiment="F")["window"][0]
    same = study.rows(window=first).filter(pl.col("split").is_null())
    assert_frame_equal(same.drop("data", "split"), study.rows(experiment="F").drop("data"))


def test_sparse_features_give_lightgbm_the_same_results(tmp_path):
    experiment = {"E": MONITORED | {"models": {"m": LGBM}, "cells": E4}}
    dense, sparse = (
        Study(tmp_path, experiment, data={"sparse": sparse}).run().rows("slots")
        for sparse in (False, True)
    )
    watched = pl.col("monitor").is_null() | pl.col("monitor").is_in(["ks", "p_uniformity"])
    assert_frame_equal(dense.filter(watched), sparse.filter(watched))


def test_random_splits_match_the_training_set_and_score_only_other_rows(tmp_path):
    cells = [NEVER | {"split": ["time", "random_per_slot", "random_window"]}]
    frame, unscaled = synthetic(8), {"class": LR["class"]}
    experiment = {"ratio": None, "models": {"lr": unscaled}, "cells": cells}
    study = Study(tmp_path, {"E": experiment}, frame, slots=8).run()
    aware, shuffled = study.pools()
    assert np.array_equal(np.bincount(aware.labels()), np.bincount(shuffled.labels()))
    x, y = frame.select("^x.*$").to_numpy().astype(np.float32), frame["y"].to_numpy()
    fitted = LogisticRegression().fit(x[shuffled.rows()], y[shuffled.rows()])
    rest = np.setdiff1d(np.arange(len(y)), shuffled.rows())
    scores = [f1_score(y[rows], fitted.predict(x[rows])) for rows in (rest, rest[rest // 200 == 2])]
    pooled = study.rows(split="random_window").row(0, named=True)
    assert (pooled["f1"], pooled["aut"]) == (pytest.approx(scores[0]), None)
    assert study.rows("slots", split="random_per_slot")["f1"][0] == pytest.approx(scores[1])
    assert study.rows("slots", split="random_window").is_empty()


def test_pool_repeats_count_initial_and_arrived_vectors(tmp_path):
    frame = synthetic(8).with_columns(pl.col("^x.*$").round())
    cell = {"policy": "periodic", "period": 1, "delay": 0, "budget": 30, "seed": 0}
    study = Study(tmp_path, {"E": {"ratio": None, "cells": [cell]}}, frame, slots=8).run()
    vectors, slots = frame.select("^x.*$").rows(), study.rows("slots")
    for position, pool in enumerate(study.pools()):
        for column, rows in [("seen_in_pool", pool.rows()), ("seen_in_initial_train", range(400))]:
            known = {vectors[row] for row in rows}
            seen = sum(vector in known for vector in vectors[(2 + position) * 200 :][:200])
            assert slots[column][position] == seen > 0


def test_flags(tmp_path):
    week = pl.int_range(pl.len()) // 200
    frame = synthetic(9).filter(week != 3)  # runs of 3 and 5 slots
    slow = {"models": {"lr": LR | {"params": {"max_iter": 1}}}, "max_fit_seconds": 1e-9}
    experiments = {"E": slow | {"ratio": 0.5, "cells": [NEVER]}, "F": {"cells": [NEVER]}}
    study = Study(tmp_path, experiments, frame, data={"windows": {"train": 2, "test": "rest"}})
    flagged, plain = (outcome.measured for outcome in study.run().outcomes)
    assert flagged.flags == {
        "excluded_windows": "windows with fewer than two evaluation slots: 1",
        "below_target": "slots scored below the target ratio: 3",
        "not_converged": "fits that did not converge: 1",
        "slow_fit": flagged.halt,
    }
    assert flagged.halt and plain.halt is None
    assert list(plain.flags) == ["excluded_windows"]
    assert study.rows().select("window", "test_slots").rows() == [("1w:2020-02-03", 3)]


def test_a_thin_buffer_skips_calibration_and_selects_at_random(tmp_path):
    cell = PERIODIC | RESERVING | {"delay": 0, "selector": ["random", "credibility"]}
    study = Study(tmp_path, {"E": CALIBRATED | {"min_per_class": 100, "cells": [cell]}}).run()
    random, credibility = (study.rows(selector=name) for name in cell["selector"])
    assert credibility["aut"].equals(random["aut"])
    assert (
        credibility.select("fallback_slots", "calibration_skips", "coverage").rows()
        == [(6, 6, None)] * 2
    )
    assert "2 of 2 windows start without a calibration" in study.inspect().warnings[0]


def test_a_run_imports_no_model_library_into_the_client(tmp_path):
    cells = [E4[1] | {"delay": 0, "score": "centroid"}]
    plan = registration({"E": MONITORED | BOTH | {"cells": cells}})
    plan["questions"] = {
        "Q": {"experiment": "E", "hypothesis": "None.", "estimates": {"mean_aut": "mean(aut)"}}
    }
    synthetic().write_parquet(tmp_path / "stream.parquet")
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": json.dumps(plan)})
    repo.prereg("lock", "--yes")
    script = (
        "import sys; from prereg.cli import main; "
        "sys.exit(main(['run', 'Q']) or bool({'sklearn', 'lightgbm'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
