"""Every arm of the DriftWatch study against a second implementation, on synthetic streams."""

import sys
from copy import deepcopy

import pytest
from prereg.engine.data.synthetic import drifting_stream
from support import PROJECT, Repo

sys.path.append(str(PROJECT / "benchmarks"))

import workloads
from workloads_checks import differences, pairs, run_baseline

SLOTS = 10
ARMS = {"E1": 3, "E0_ratio": 1, "E0_single": 1, "E2": 17, "E2_chow": 5, "E3": 16, "E4": 22}


def smaller(name, stride):
    """Few trees, rows and permutations; the level of alarms allows for that."""
    return {
        "v1.yaml": {
            f"data.{name}.windows": {"train": 2, "test": 7, "stride": stride},
            f"data.{name}_chow.windows": {"train": 2, "test": 7, "stride": 4},
            "experiments.E2.min_positives": 10,
            "experiments.E2.models.lgbm.params.n_estimators": 4,
            "experiments.E2.models.lgbm.params.learning_rate": 0.6,
            "experiments.E2.models.lgbm.params.num_leaves": 6,
            "experiments.E2.models.lgbm.params.min_child_samples": 3,
        },
        "v2.yaml": {"experiments.E3.buffer": 165},  # so that it overflows
        "v3.yaml": {
            "experiments.E4.alarms.alpha": 0.2,
            "experiments.E4.monitors.ks": {"method": "ks", "sample": 100, "features": 3},
            "experiments.E4.monitors.mmd.sample": 40,
            "experiments.E4.monitors.mmd.components": 4,
            "experiments.E4.monitors.mmd.permutations": 19,
            "experiments.E4.monitors.domain.sample": 90,
            "experiments.E4.monitors.domain.nulls": 9,
            "experiments.E4.monitors.domain.folds": 2,
            "experiments.E4.monitors.p_uniformity.sample": 150,
        },
    }


def dense():
    """Two windows, and two seeds in RQ2, so that both stages of the bootstrap draw."""
    data = {
        "path": "data/synthetic.csv",
        "time": "time",
        "label": {"column": "malicious", "positive": 1},
        "features": ["x*"],
        "slots": {"every": "2 weeks", "start": "2020-01-06", "end": "2020-05-25"},
    }
    name, entry = "synthetic_dense", workloads.table_entry(data)
    stream = drifting_stream("2020-01-06", 14 * SLOTS, 420 * SLOTS, families=6, seed=0)
    # Whole days, so that the hold-out's cut meets tied timestamps.
    stream = stream.with_columns(stream["time"].dt.truncate("1d"))
    more = smaller(name, stride=1)
    for file in "v2.yaml", "v3.yaml":
        more[file] |= workloads.fewer_seeds(file, 1)
    files = workloads.plan_files(name, entry, 2, more)
    return files | {data["path"]: stream.write_csv().encode()}


def sparse():
    more = smaller("synthetic_sparse", stride=3)
    shape = {"rows": 420, "features": 80, "density": 0.15, "malware": 0.5}
    return workloads.synthetic_sparse(SLOTS, 1, more=more, **shape)


@pytest.fixture(scope="module", params=[dense, sparse])
def both(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    repo = Repo.create(folder / "study", request.param())
    for _ in range(3):
        repo.prereg("lock", "--yes")
    repo.prereg("run", "--all", "--workers", 1)
    return repo.path, run_baseline(repo.path, folder / "baseline.json", "--threads", "1")


def test_every_arm_and_estimate_equals_the_baseline(both):
    study, answers = both
    arms = {}
    for question, answer in answers.items():
        assert answer["estimates"]
        assert differences(pairs(study, question, answer)) == []
        for name, rows in answer["rows"].items():
            arms[name] = len({str(row["cell"] | {"seed": 0, "model": ""}) for row in rows})
    assert arms == ARMS
    check_that_the_monitors_had_work(answers["RQ4"]["rows"]["E4"])
    check_that_a_difference_would_show(study, answers["RQ4"])


def check_that_the_monitors_had_work(rows):
    for monitor in "ks", "mmd", "domain", "p_uniformity":
        wanted = {"policy": "monitor", "monitor": monitor}.items()
        found = [row["measures"] for row in rows if wanted <= row["cell"].items()]
        assert any(measures["refit_slots"] for measures in found), monitor
        assert any(len(m["alarm_slots"]) < len(m["series"]) for m in found), monitor


def check_that_a_difference_would_show(study, answer):
    answer = deepcopy(answer)
    answer["rows"]["E4"].pop()
    answer["rows"]["E4"][0]["measures"]["aut"] += 1e-12
    answer["rows"]["E4"][1]["measures"]["alarm_slots"].append(7)
    answer["estimates"][0]["numbers"]["value"] += 1e-12
    assert len(differences(pairs(study, "RQ4", answer))) == 4
