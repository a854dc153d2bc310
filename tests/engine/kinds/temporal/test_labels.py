"""No label is used before it arrives, and each goes only where the plan sends it."""

import numpy as np
import polars as pl
import pytest
from prereg.engine.kinds.temporal.simulation import conformal, labels, loop
from temporal_study import CALIBRATED, MONITORED, Study, synthetic

ROWS = 200
ONE_WINDOW = {"frame": synthetic(8), "slots": 8}
EVERY_SLOT = {"policy": "periodic", "period": 1, "budget": 20, "seed": 0}


@pytest.mark.parametrize("delay", [0, 1, 3, 5])
def test_a_label_queried_at_t_first_trains_at_t_plus_one_plus_delay(tmp_path, delay):
    study = Study(tmp_path, {"E": {"cells": [EVERY_SLOT | {"delay": delay}]}}, **ONE_WINDOW).run()
    slots, window = study.rows("slots"), study.rows().row(0, named=True)
    queries = slots["queries"].to_list()
    assert slots["released"].to_list() == ([0] * (1 + delay) + queries)[:6]
    assert slots["refit"].to_list() == [int(position > delay) for position in range(6)]
    assert window["noops"] == min(delay, 5)
    assert window["ignored"] == sum(queries[-1 - delay :])
    newest = [pool.rows().max() // ROWS - 2 for pool in study.pools()]
    assert newest == list(range(-1, 5 - delay))


def behaviour(folder, frame, cell):
    """All that the workers were asked and answered, without the scoring."""
    experiment = MONITORED | {"ratio": None, "cells": [cell]}  # the ratio would read the labels
    study = Study(folder, {"E": experiment}, frame, slots=8).run()
    slots = study.rows("slots")
    decided = slots.select(
        "refit", "monitor_p", "set_size", "credibility", slots["tp"] + slots["fp"]
    )
    return study, decided.rows(), [pool.rows().tolist() for pool in study.pools()]


def flipped(frame, rows):
    return frame.with_columns(
        y=pl.Series(np.isin(np.arange(len(frame)), rows) ^ frame["y"].to_numpy())
    )


@pytest.fixture
def buffers(monkeypatch):
    """Every batch that reaches a calibration buffer."""
    seen, receive = [], conformal.Calibrator.receive

    def record(self, batch, position):
        seen.extend(batch.rows.tolist())
        receive(self, batch, position)

    monkeypatch.setattr(conformal.Calibrator, "receive", record)
    return seen


@pytest.mark.parametrize(
    ("selector", "monitor"),
    [
        ("random", "ks"),
        ("uncertainty", "mmd"),
        ("credibility", "p_uniformity"),
        ("random", "domain"),
    ],
)
def test_labels_that_never_arrive_change_no_decision(tmp_path, buffers, selector, monitor):
    cell = EVERY_SLOT | {"delay": 1, "reserved": 0.25, "selector": selector, "monitor": monitor}
    frame = synthetic(8)
    _, *honest = behaviour(tmp_path / "a", frame, cell)
    arrived = {*honest[1][-1], *buffers}
    unknown = [row for row in range(2 * ROWS, len(frame)) if row not in arrived]
    assert behaviour(tmp_path / "b", flipped(frame, unknown), cell)[1:] == tuple(honest)
    assert behaviour(tmp_path / "c", flipped(frame, honest[1][-1][300:]), cell)[1] != honest[0]


def test_a_pool_with_a_row_of_the_scored_slot_fails_the_cell(tmp_path, monkeypatch):
    def early(self, position):
        rows = np.array([(2 + position) * ROWS])
        return labels.Arrival(selected=labels.Batch(rows, self._labels[rows]))

    monkeypatch.setattr(labels.Oracle, "release", early)
    study = Study(tmp_path, {"E": {"cells": [EVERY_SLOT | {"delay": 0}]}}, **ONE_WINDOW).run()
    assert "not older than the scored slot" in study.outcomes[0].why()


def routing(tmp_path, monkeypatch, buffers, reserved=0.25, **settings):
    """The calibration rows that trained, and the selected rows that calibrated."""
    selected, query = set(), labels.Oracle.query

    def record(self, position, reserved, chosen):
        selected.update(chosen.tolist())
        query(self, position, reserved, chosen)

    monkeypatch.setattr(labels.Oracle, "query", record)
    cell = EVERY_SLOT | {"delay": 0, "reserved": reserved, "selector": "credibility"}
    study = Study(tmp_path, {"E": CALIBRATED | settings | {"cells": [cell]}}, **ONE_WINDOW).run()
    trained = {row for pool in study.pools() for row in pool.rows().tolist()}
    assert selected
    return study, trained & {*range(300, 400), *buffers}, selected & set(buffers)


def test_no_calibration_row_trains_and_no_selected_row_calibrates(tmp_path, monkeypatch, buffers):
    study, trained, calibrated = routing(tmp_path, monkeypatch, buffers)
    assert not trained and not calibrated
    slots = study.rows("slots")
    assert len(buffers) == slots["reserved_queries"][:-1].sum() > 0
    assert slots["trained"].sum() + len(buffers) == slots["released"].sum()
    assert slots["buffer_rows"].max() == 120


@pytest.mark.parametrize(
    ("router", "faults"),
    [
        (lambda a, *_: (a.reserved.join(a.selected), a.reserved), [True, False]),
        (lambda a, *_: (labels.NOTHING, a.reserved.join(a.selected)), [False, True]),
    ],
)
def test_a_broken_router_is_noticed(tmp_path, monkeypatch, buffers, router, faults):
    monkeypatch.setattr(loop, "route", router)
    assert [bool(rows) for rows in routing(tmp_path, monkeypatch, buffers)[1:]] == faults


def test_calibration_in_pool_trains_on_every_calibration_row(tmp_path, monkeypatch, buffers):
    _, trained, calibrated = routing(tmp_path, monkeypatch, buffers, calibration_in_pool=True)
    assert trained == {*range(300, 400), *buffers}
    assert not calibrated


@pytest.mark.parametrize(("target", "refits"), [("calibrate", 0), ("train", 5)])
def test_without_a_reserve_the_plan_says_where_rows_go(
    tmp_path, monkeypatch, buffers, target, refits
):
    study, _, calibrated = routing(tmp_path, monkeypatch, buffers, 0, zero_reserved=target)
    assert study.rows()["refits"].item() == refits
    assert bool(calibrated) == (target == "calibrate")
