"""RQ1 to RQ5 through the command line, on a small synthetic variant of the shipped study."""

import json
import shutil

import pytest
from small_study import locked
from support import Repo
from temporal_study import work_in_process

OPTION_B = ["--set", "experiments.E3.calibration_in_pool=true"]
SEEDS = {3, 5}  # one of the grid and one of the headline cells
# Two windows that do not overlap, so that a single seed still gives an interval.
APART = {name: {"train": 3, "test": 7, "stride": 7} for name in ("lamda", "lamda_chow")}
APART |= {name: {"train": 3, "test": 4, "stride": 4} for name in ("bodmas", "bodmas_chow")}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    changes = {"experiments.E2.models.lgbm": None, "experiments.E2.workers": None}
    changes |= {f"data.{name}.windows": each for name, each in APART.items()}
    with pytest.MonkeyPatch.context() as monkeypatch:
        work_in_process(monkeypatch)
        folder = tmp_path_factory.mktemp("study")
        repo = locked(folder, SEEDS, changes, versions=4, run=["RQ2", "RQ3", "RQ4"])
    repo.results = {each["question"]: each for each in repo.prereg("run", "--all", "--json").json}
    repo.commit()
    return repo


@pytest.fixture
def copy(study, tmp_path):
    return Repo(shutil.copytree(study.path, tmp_path / "copy"))


def estimates(analysis):
    return [each for stratum in analysis["strata"] for each in stratum["estimates"].values()]


def test_every_question_is_answered_and_verifies(study):
    versions = {name: int(result["tag"][-1]) for name, result in study.results.items()}
    assert versions == {"RQ1": 1, "RQ2": 1, "RQ3": 2, "RQ4": 3, "RQ5": 1, "RQ5_later": 4}
    for name, result in study.results.items():
        # It is made of the estimates of RQ3 and RQ4, which had been seen.
        standing = "amended_after_results" if name == "RQ5_later" else "registered"
        assert (result["standing"], result["missing"]) == (standing, [])
        for analysis in [result, *result["parts"].values()]:
            verdicts = [each["verdict"] for each in [*analysis["strata"], *estimates(analysis)]]
            assert analysis["strata"] and "not_computed" not in verdicts
    study.prereg("verify")


def test_the_holm_families_are_full(study):
    results = study.results
    families = [results["RQ2"], results["RQ3"], results["RQ4"], results["RQ4"]["parts"]["matched"]]
    sizes = [sum(each["p_adjusted"] is not None for each in estimates(f)) for f in families]
    assert sizes == [8, 8, 16, 16]  # for one of the two models


def test_the_labels_spent_stand_beside_each_budget(study):
    for question, name in {"RQ2": "_b1", "RQ3": "", "RQ4": ""}.items():
        for stratum in study.results[question]["strata"]:
            per_slot, per_window = (
                stratum["estimates"][count + name]["value"]
                for count in ("queries_per_slot", "labels_per_window")
            )
            assert per_window == pytest.approx(per_slot * APART[stratum["by"]["data"]]["test"])
            assert per_slot > 0


def test_the_reports_open_with_the_primary_estimates(study):
    for question, names in {"RQ1": "gap", "RQ3": "interaction", "RQ4": "M-P"}.items():
        opening = study.read(f"results/{question}/report.md").partition("\n## ")[0]
        assert f"**Primary:** {names}\n" in opening
    assert "M-C, in the part matched" in opening


def test_rq5_is_the_ratio_of_the_contrasts(study):
    rq2 = {
        stratum["by"]["data"]: stratum["estimates"] for stratum in study.results["RQ2"]["strata"]
    }
    strata = study.results["RQ5"]["strata"]
    assert [stratum["by"]["estimate"] for stratum in strata] == ["C-D1", "C-D2", "C-P", "C-B"]
    for stratum in strata:
        lamda, bodmas = (rq2[data][stratum["by"]["estimate"]] for data in ("lamda", "bodmas"))
        signs = [(each["low"] > 0) - (each["high"] < 0) for each in (lamda, bodmas)]
        assert stratum["verdict"] == ["unresolved", "agree", "disagree"][signs[0] * signs[1]]
        ratio = stratum["estimates"]["ratio"]
        assert ratio["value"] == (lamda["value"] / bodmas["value"] if bodmas["value"] else None)
        assert (ratio["low"] is None) == (signs[1] == 0)


def test_option_b_runs_only_as_a_posthoc_arm(study, copy, monkeypatch):
    work_in_process(monkeypatch)
    assert (
        "calibration_in_pool: registered false"
        in copy.prereg("run", "RQ3", *OPTION_B, expect=1).text
    )
    label = ["--posthoc", "option-b", "--reason", "A sensitivity check"]
    result = copy.prereg("run", "RQ3", *OPTION_B, *label, "--json").json
    assert result["standing"] == "posthoc"
    values = [[each["value"] for each in estimates(r)] for r in (result, study.results["RQ3"])]
    assert values[0] != values[1]
    assert json.loads(copy.read("results/RQ3/result.json")) == study.results["RQ3"]


@pytest.mark.parametrize("pair", ["E2, E3", "E2, E4", "E1, E3"])
def test_no_question_sets_the_later_experiments_beside_e2(copy, pair):
    addendum = f"""
        format: 1
        version: 5
        title: Side by side
        known_at_lock: Everything.
        questions:
          RQ6: {{experiment: [{pair}], by: [experiment], estimates: {{a_aut: mean(aut)}}}}
    """
    copy.write("prereg/v5.yaml", addendum)
    assert "ADR-0009 declares incomparable" in copy.prereg("lock", "--yes", expect=2).text
    assert "prereg-v5" not in copy.git("tag")
