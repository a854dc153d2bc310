"""The registered operating rules: one worker, the memory cap, and the order of shrinking."""

import pytest
from prereg.engine.execution import schedule
from small_study import locked
from temporal_study import work_in_process

ONE_MODEL = {"experiments.E2.models.lgbm": None}
STEPS = ["delay 2", "budget 0.5%", "every second window", "two of five seeds"]


def test_one_worker_is_obeyed(tmp_path, monkeypatch):
    repo, widths, execute = locked(tmp_path, {0}, ONE_MODEL), [], schedule.execute
    refused = repo.prereg("run", "RQ1", "--workers", 2, expect=1)
    assert "workers: registered 1, now 2" in refused.text
    assert not (repo.path / "results/E1").exists()

    def watched(jobs, workers):
        widths.append(workers.width())
        return execute(jobs, workers)

    monkeypatch.setattr(schedule, "execute", watched)
    assert repo.prereg("run", "RQ1", "--json").json["standing"] == "registered"
    assert widths == [1]


def test_a_cell_past_the_cap_is_never_rescued(tmp_path):
    caps = {f"experiments.{name}.memory": "1.5 GiB" for name in ("E0_ratio", "E0_single")}
    repo = locked(tmp_path, {0}, ONE_MODEL | caps | {"experiments.E1.memory": "20 MiB"})
    result = repo.prereg("run", "RQ1", "--json", expect=4).json
    assert {(cell["experiment"], cell["state"]) for cell in result["missing"]} == {("E1", "failed")}
    assert len(result["missing"]) == 6
    assert all("cap-limited" in cell["reason"] for cell in result["missing"])
    assert {s["estimates"]["gap"]["verdict"] for s in result["strata"]} == {"not_computed"}
    assert "cap-limited" in repo.read("results/RQ1/report.md")
    assert repo.prereg("run", "RQ1", "--json", expect=4).json == result
    raised = repo.prereg("run", "RQ1", "--set", "experiments.E1.memory=4 GiB", expect=1)
    assert "experiments.E1.memory" in raised.text


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    """Every fit of E2 is too slow."""
    limits = {"experiments.E2.max_fit_seconds": 1e-9}
    limits |= {f"experiments.{name}.max_fit_seconds": 60 for name in ("E1", "E2_chow")}
    return locked(tmp_path_factory.mktemp("slow"), {3}, ONE_MODEL | limits)


def test_slow_fits_take_the_shrink_steps_in_order_and_no_other(slow, monkeypatch):
    work_in_process(monkeypatch)
    shrink = ["deviate", "--shrink", "--reason", "Too slow"]
    assert "No slow fit" in slow.prereg(*shrink, expect=1).text
    for number, step in enumerate(STEPS, 1):
        stopped = slow.prereg("run", "RQ2", expect=4)
        assert "a fit took longer" in stopped.text and f"next step ({step}" in stopped.text
        assert "Refusing to run E2" in slow.prereg("run", "RQ2", expect=1).text
        assert f"shrink step {number}: {step}" in slow.prereg(*shrink).text
    assert "no step left" in slow.prereg("run", "RQ2", expect=4).text
    assert "no registered shrink step left" in slow.prereg(*shrink, expect=1).text

    slow.prereg("deviate", "--experiment", "E2", "--reason", "There is time after all")
    result = slow.prereg("run", "RQ2", "--json", expect=None).json
    assert result["standing"] == "deviated"
    assert [each["kind"] for each in result["deviations"]] == ["shrink"] * 4 + ["deviation"]
    assert {c["experiment"] for c in result["noted"] if c["state"] == "slow_fit"} == {"E2"}
    dropped = {(c["factors"]["delay"], c["factors"]["budget"]) for c in result["missing"]}
    kept = {(0, 1), (0, 2), (0, 5), (3, 1), (3, 5)}
    assert dropped == {(delay, budget) for delay in range(4) for budget in (0.5, 1, 2, 5)} - kept
    for stratum in result["strata"]:
        assert stratum["n"] == 1  # of two windows
        lacking = [name for name, e in stratum["estimates"].items() if e["value"] is None]
        assert lacking == ["C-B", "queries_per_slot_b05", "labels_per_window_b05"]
        assert stratum["estimates"]["C-B"]["verdict"] == "not_computed"
    # The longer stride is that of E1 too.
    assert slow.prereg("run", "RQ1", "--json").json["standing"] == "deviated"
    slow.prereg("verify")
