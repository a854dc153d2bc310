"""No field is decoration. This is a seeded sample; benchmarks/fields.py changes every value."""

import random
from fnmatch import fnmatch

import lightgbm
import pytest
from effects import UNSHOWN, Trial, excuse, name_of, plan_of
from mutants import leaves, mutated
from prereg.spec.plan.cells import cells_of
from small_study import V1, small_documents

PATHS = [path for path, _ in leaves(small_documents())]
LGBM = (V1, "experiments", "E2", "models", "lgbm", "params")


def sample():
    """The long lists of seeds would crowd out all else."""
    paths = [path for path in PATHS if not excuse(path) and path[-2] != "seed"]
    return random.Random(0).sample(paths, 30)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("fields"))


@pytest.mark.parametrize("path", sample(), ids=name_of)
def test_another_value_changes_something(trial, path):
    assert trial.effect(path)


def test_a_value_without_effect_is_noticed(trial):
    assert trial.effect((V1, "data", "lamda", "source")) is None


def test_every_excuse_names_a_value():
    for pattern in UNSHOWN:
        assert any(fnmatch(name_of(path), pattern) for path in PATHS), pattern


@pytest.mark.parametrize(
    ("name", "value"), [("n_jobs", 2), ("deterministic", False), ("force_col_wise", False)]
)
def test_a_setting_for_speed_reaches_lightgbm(trial, monkeypatch, name, value):
    given, train = [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda p, *a, **k: given.append(p) or train(p, *a, **k))
    plan = plan_of(mutated(trial.documents, (*LGBM, name), value))
    cell = next(cell for cell in cells_of(plan, "E2") if cell.factors["model"] == "lgbm")
    trial.measured(None, plan, cell)
    assert {params[name] for params in given} == {value}
