"""The later questions of the shipped DriftWatch study, on synthetic rows with planted effects."""

from pathlib import Path

import numpy as np
import pytest
from asking import measured
from prereg.engine.analysis.answer import analyse
from prereg.spec.load import load_plan

import prereg

STUDY = Path(prereg.__file__).parent / "studies/driftwatch"
PLAN = load_plan(
    {p.relative_to(STUDY).as_posix(): p.read_bytes() for p in STUDY.glob("prereg/**/*.yaml")}
)
SIZE = {"lamda": 2.0, "bodmas": 1.0}
COUNTS = ["drops", "alarms", "matched_alarms", "matched_drops", "alarm_lag", "watched_slots"]


def effect(cell):
    """Selectors gain only without delay. Monitors gain, and `ks` refits as its control does."""
    if cell.get("selector", "random") != "random":
        return 0.03 * (cell["delay"] == 0) + 0.01 * cell["reserved"]
    is_same = cell.get("monitor") == "ks" and cell["policy"] == "matched"
    return 0.02 * (cell["policy"] == "monitor" or is_same) + 0.001 * cell["delay"]


def measure(cell):
    noise = np.random.default_rng(cell["seed"]).normal(1, 0.1, 6)
    differs = cell["policy"] == "matched" and cell["monitor"] != "ks"
    fixed = dict.fromkeys(COUNTS, 1) | {"refit_slots": "4" if differs else "3 6"}
    fixed |= {"queries_by_slot": f"{cell['budget']} 7", "queries": 8, "queries_per_slot": 4}
    return [
        fixed | {"window": window, "aut": 0.5 + SIZE[cell["data"]] * effect(cell) * factor}
        for window, factor in enumerate(noise)
    ]


def answer(question, fails=lambda _: False):
    return analyse(PLAN, question, measured(PLAN, measure, fails), None)


def test_random_selection_is_a_control_in_every_stratum_and_makes_none():
    analysis = answer("RQ3")
    assert len(analysis.strata) == 16
    for stratum in analysis.strata:
        found = stratum.estimates["interaction"]
        assert found.value == pytest.approx(0.033 * SIZE[stratum.by["data"]], rel=0.05)
        assert (found.verdict, found.p_adjusted) == ("detected", 16 * 2 / 2**10)
    ablation = analysis.parts["ablation"].strata
    assert len(ablation) == 20 and {stratum.n for stratum in ablation} == {30}
    for stratum in ablation:
        expected = (0.03 + 0.01 * stratum.by["reserved"]) * SIZE[stratum.by["data"]]
        assert stratum.estimates["advantage"].value == pytest.approx(expected, rel=0.05)


def test_periodic_retraining_is_shared_among_monitors_but_not_among_delays():
    analysis = answer("RQ4", lambda c: (c["policy"], c["delay"], c["seed"]) == ("periodic", 3, 9))
    assert len(analysis.strata) == 32
    for stratum, matched in zip(analysis.strata, analysis.parts["matched"].strata, strict=True):
        expected = "not_computed" if stratum.by["delay"] else "detected"
        assert stratum.estimates["M-P"].verdict == expected
        is_same = matched.by["monitor"] == "ks"
        expected = "not_informative_identical_schedule" if is_same else "detected"
        assert matched.estimates["M-C"].verdict == expected
    recalls = [s.estimates["recall"] for s in analysis.parts["quality"].strata]
    assert {(each.value, each.lost, each.low) for each in recalls} == {(1, 0, None)}


def test_platforms_are_compared_on_independent_replicates():
    for stratum in answer("RQ5_later").parts["matched"].strata:
        ratio = stratum.estimates["ratio"]
        if stratum.by["monitor"] == "ks":
            assert (stratum.verdict, ratio.value, ratio.low) == ("unresolved", None, None)
        else:
            assert (stratum.verdict, ratio.value) == ("agree", pytest.approx(2))
            assert 1.8 < ratio.low < 1.99 and 2.01 < ratio.high < 2.2
