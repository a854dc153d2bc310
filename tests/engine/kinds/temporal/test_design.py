"""What is refused or pointed out before the lock."""

import polars as pl
import pytest
from prereg.engine.kinds.temporal.tasks import learners
from prereg.spec.errors import BadInput
from prereg.spec.plan.cells import cells_of
from temporal_study import CALIBRATED, LGBM, LR, MONITORED, Study, plan_of, registration, synthetic

NEVER = {"policy": "never", "seed": 0}
PERIODIC = {"policy": "periodic", "period": 3, "delay": 0, "budget": 10, "seed": 0}
RESERVING = PERIODIC | {"reserved": 0.2}
WEEK = pl.int_range(pl.len()) // 200


def lgbm(**params):
    return {"models": {"m": LGBM | {"params": LGBM["params"] | params}}}


@pytest.mark.parametrize(
    ("settings", "cell", "message"),
    [
        ({}, PERIODIC | {"policy": "periodc"}, "Did you mean 'periodic'"),
        ({}, {"policy": "periodic", "seed": 0}, "needs a `period`"),
        ({}, NEVER | {"budget": 1}, "needs a `delay`"),
        ({}, NEVER | {"period": 3}, "only under `policy: periodic`"),
        ({}, PERIODIC | {"selector": "credibility"}, "needs the experiment's `holdout`"),
        ({}, PERIODIC | {"split": "random_window"}, "needs `policy: never`"),
        ({}, PERIODIC | {"budget": 101}, "100"),
        ({"data": ["x"]}, NEVER, "Unknown data 'x'"),
        ({"holdout": 0.2}, NEVER, "needs `buffer`"),
        ({"set_alpha": 0.1}, NEVER, "no effect without `holdout`"),
        (CALIBRATED, PERIODIC, "needs `reserved`"),
        (CALIBRATED, RESERVING | {"reserved": 0}, "`zero_reserved`"),
        (MONITORED, RESERVING | {"monitor": "kss"}, "Did you mean 'ks'"),
        ({"selectors": {"random": {"function": "a.py:f"}}}, NEVER, "is built in"),
    ],
)
def test_a_cell_that_cannot_run_as_written_is_refused(settings, cell, message):
    with pytest.raises(BadInput, match=message):
        plan_of(registration({"E": settings | {"cells": [cell]}}))


def test_measures_without_their_settings_are_not_offered():
    plan = plan_of(registration({"E": {"cells": [NEVER]}}))
    columns = plan.experiments["E"].columns("windows")
    assert {"aut", "policy", "seed"} <= columns
    assert not {"drops", "coverage", "alarms", "delay"} & columns


def test_settings_cover_a_cells_own_model_and_monitor_only():
    def settings(**changes):
        experiment = MONITORED | {"cells": [RESERVING | {"monitor": "ks"}]} | changes
        plan = plan_of(registration({"E": experiment}))
        return plan.experiments["E"].settings(plan.data, cells_of(plan, "E")[0].factors)

    ks = MONITORED["monitors"]["ks"]
    assert settings() == settings(models={"lr": LR, "m": LGBM}, monitors={"ks": ks})
    assert settings() == settings(cells=[RESERVING | {"monitor": "ks"}, NEVER], max_fit_seconds=9)
    assert settings() != settings(models={"lr": LR | {"threads": 2}})
    assert settings() != settings(monitors={"ks": ks | {"sample": 61}})
    assert settings() != settings(alarms={"alpha": 0.2})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LR | {"params": {"max_itr": 5}}, "no parameter 'max_itr'. Did you mean 'max_iter'"),
        (LGBM | {"params": {"num_leavs": 5}}, "Did you mean 'num_leaves'"),
        (LR | {"params": {"C": -1}}, "'C' parameter"),
        (LGBM | {"params": {"num_leaves": 1}}, "num_leaves"),
        ({"class": "sklearn.linear_model.LogisticRegresion"}, "Did you mean 'LogisticRegression'"),
        ({"class": "no_such_package.Model"}, "install it"),
        ({"class": "sklearn.svm.LinearSVC"}, "no `predict_proba`"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, model, message):
    with pytest.raises(BadInput, match=f"experiments.E.models.m: .*{message}"):
        Study(tmp_path, {"E": {"models": {"m": model}, "cells": [NEVER]}}).inspect()


def test_a_model_that_needs_many_rows_is_not_refused(tmp_path):
    model = {"class": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 300}}
    study = Study(tmp_path, {"E": {"models": {"m": model}, "cells": [NEVER]}})
    assert study.inspect().warnings == []


def test_a_missing_openmp_library_is_named(tmp_path, monkeypatch):
    def fail(module):
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")

    monkeypatch.setattr(learners, "import_module", fail)
    with pytest.raises(BadInput, match="apt-get install libgomp1"):
        Study(tmp_path, {"E": lgbm() | {"cells": [NEVER]}}).inspect()


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (synthetic().filter(WEEK != 4), {}, "needs 8 adjacent slots.* has 4 .*gap: 1w:2020-02-03"),
        (synthetic(), {"min_positives": 99}, r"size_gate: 1w:2020-01-06 to 1w:2020-03-02 \(9\)"),
        (synthetic().filter((WEEK != 4) | (pl.col("y") == 1)), {"ratio": None}, "0 negative rows"),
        (synthetic(), CALIBRATED | {"holdout": 0.999}, "older than the hold-out"),
        (
            synthetic().filter((WEEK < 2) | (pl.int_range(pl.len()).over(WEEK, "y") < 1)),
            {"ratio": None, "min_positives": 1, "cells": [NEVER | {"split": "random_per_slot"}]},
            "only one class",
        ),
    ],
)
def test_slots_that_cannot_be_scored_are_refused(tmp_path, frame, settings, message):
    with pytest.raises(BadInput, match=message):
        Study(tmp_path, {"E": {"cells": [NEVER]} | settings}, frame).inspect()


def test_facts_and_outline(tmp_path):
    data = {
        "slots": {"every": "2 weeks", "start": "2020-01-06", "end": "2020-04-13"},
        "windows": {"train": 1, "test": 2, "stride": 1},
    }
    frame = synthetic(15).filter(WEEK != 9)
    study = Study(tmp_path, {"E": {"cells": [NEVER | {"seed": [0, 1]}]}}, frame, data=data)
    design = study.inspect()
    assert design.facts["s: skipped slots"] == "partial: 2w:2020-03-02"
    counted = ["slots", "passing slots", "windows", "runs too short for a window"]
    assert [design.facts[f"s: {name}"] for name in counted] == [7, 6, 2, 1]
    assert design.facts["s: rows outside the slots"] == 200
    assert "the model ignores them" in design.facts["lr: seeds"]
    assert design.warnings == []
    assert design.outline == study.run().rows().select(*design.outline[0]).to_dicts()


@pytest.mark.parametrize(
    ("settings", "flaw"),
    [
        (
            {"cells": [PERIODIC | {"delay": [2, 3]}]},
            "by construction: policy=periodic period=3 delay=3",
        ),
        ({"cells": [PERIODIC | {"budget": [0.1, 1]}]}, "delay=0 budget=0.1."),
        ({"cells": [PERIODIC | {"budget": [1, 1.01]}]}, "make the same fits"),
        ({"ratio": None, "cells": [NEVER | {"seed": [0, 1]}]}, "seeds of model=lr"),
        (lgbm(colsample_bytree=1) | {"ratio": 0.9, "cells": [NEVER | {"seed": [0, 1]}]}, "copies"),
        ({"models": {"m": LR | {"params": {"warm_start": True}}}}, "`warm_start` has no effect"),
        ({"models": {"m": LR | {"params": {"solver": "liblinear", "n_jobs": 2}}}}, "effect"),
        (lgbm(subsample=0.8), "without `subsample_freq: 1`"),
        (lgbm(min_child_samples=5, min_data_in_leaf=9), "are one parameter"),
        (lgbm(force_col_wise=False), "a rerun may differ"),
        (
            MONITORED | {"alarms": {"alpha": 0.01}, "cells": [NEVER | {"monitor": "mmd"}]},
            "never alarm",
        ),
    ],
)
def test_flaws(tmp_path, settings, flaw):
    (found,) = Study(tmp_path, {"E": {"cells": [NEVER]} | settings}).inspect().warnings
    assert flaw in found


@pytest.mark.parametrize("sparse", [False, True])
def test_a_feature_that_is_the_label_or_the_time(tmp_path, sparse):
    day = pl.col("t").dt
    frame = synthetic().with_columns(x9=1 - pl.col("y"), Y=day.year(), M=day.month(), D=day.day())
    frame = frame.rename({"Y": "year"})
    data = {"time": {"year": "year", "month": "M", "day": "D"}, "features": ["x*", "M"]}
    flaws = (
        Study(tmp_path, {"E": {"cells": [NEVER]}}, frame, data=data | {"sparse": sparse})
        .inspect()
        .warnings
    )
    assert "'M' is a time column" in flaws[0]
    assert "'x9' has one value for each class" in flaws[1]
