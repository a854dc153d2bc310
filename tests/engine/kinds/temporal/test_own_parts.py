"""Models, selectors, policies and monitors from the study's own file."""

import pytest
from prereg.engine.execution.workers import open_workers
from prereg.spec.errors import BadInput
from temporal_study import LR, MONITORED, Study

PARTS = """
import numpy as np
from scipy.stats import ks_2samp
from sklearn.linear_model import LogisticRegression

class Mine:
    def __init__(self, C):
        self.inner = LogisticRegression(C=C)
    def fit(self, x, y):
        print("fitting")
        self.inner.fit(x, y)
    def predict_proba(self, x):
        return self.inner.predict_proba(x)

def margin(slot, rng, centre):
    return np.abs(slot.probability - centre)

def every(history, slots):
    return history.position % slots == 0

def first_feature(reference, sample, rng):
    return ks_2samp(reference.features[:, 0], sample.features[:, 0]).pvalue

def too_few(slot, rng):
    return [1.0]
"""
CELL = {"delay": 0, "budget": 10, "reserved": 0.2, "seed": 0}
OWN = MONITORED | {
    "models": {"m": {"class": "parts.py:Mine", "scale": True, "params": {"C": 1.0}}},
    "selectors": {"margin": {"function": "parts.py:margin", "params": {"centre": 0.5}}},
    "policies": {"every": {"function": "parts.py:every", "params": {"slots": 2}}},
    "monitors": {"one": {"method": "function", "function": "parts.py:first_feature", "sample": 60}},
    "cells": [CELL | {"policy": "every", "selector": "margin", "monitor": "one"}],
}


def test_own_parts_equal_the_built_in_ones_that_they_copy(tmp_path, capsys):
    built_in = MONITORED | {
        "models": {"m": LR},
        "monitors": {"one": {"method": "ks", "sample": 60, "features": 1}},
        "cells": [
            CELL | {"policy": "periodic", "period": 2, "selector": "uncertainty", "monitor": "one"}
        ],
    }
    study = Study(tmp_path, {"E": OWN, "F": built_in}, files={"parts.py": PARTS})
    assert study.plan.experiments["E"].code_paths() == ["parts.py"]
    assert study.inspect().warnings == []
    assert capsys.readouterr().out == ""
    with open_workers(study.setup, count=2) as workers:
        own, expected = study.run(workers).outcomes
    assert own.measured.rows == expected.measured.rows
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def margin", "def margins", "selectors.margin: .*Did you mean 'margins'"),
        ("history, slots", "history", r"policies.every: .*must accept \(history, slots=...\)"),
        ("import numpy as np", "import numpy as", "SyntaxError"),
        ("import numpy as np", "import own_helper", "pinned alone"),
        ("import numpy as np", "try: import own_helper\nexcept Exception: pass", "pinned alone"),
        ('print("fitting")', "import own_helper", "pinned alone"),
        ("return self.inner.predict_proba(x)", "return x", "two probabilities"),
    ],
)
def test_a_part_that_would_fail_is_refused(tmp_path, monkeypatch, old, new, message):
    files = {"parts.py": PARTS.replace(old, new), "own_helper.py": ""}
    study = Study(tmp_path, {"E": OWN}, files=files)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BadInput, match=message):
        study.inspect()


def test_a_model_that_draws_without_a_seed_is_pointed_out(tmp_path):
    parts = PARTS.replace("fit(x, y)", "fit(x, np.random.default_rng().permutation(y))")
    (flaw,) = Study(tmp_path, {"E": OWN}, files={"parts.py": parts}).inspect().warnings
    assert "two fits of the same rows differ" in flaw


def test_a_part_that_fails_fails_only_its_cells(tmp_path):
    cells = [CELL | {"policy": "every", "selector": ["few", "random"]}]
    experiment = OWN | {"selectors": {"few": {"function": "parts.py:too_few"}}, "cells": cells}
    bad, good = Study(tmp_path, {"E": experiment}, files={"parts.py": PARTS}).run().outcomes
    assert bad.why() == "parts.py:too_few must return one number for each row of the slot"
    assert good.state == "complete"
