"""Statistics and tests beside R, on synthetic data with ties. `r/reference.R` wrote both files."""

import json
from pathlib import Path

import polars as pl
import pytest
from asking import estimate

FOLDER = Path(__file__).parent / "r"
DATA = pl.read_csv(FOLDER / "synthetic.csv")
EXPECTED = json.loads((FOLDER / "reference.json").read_text())
ARMS = {"arms": {name: {"g": name} for name in "abc"}}


def by(test=None, interval=None, **settings):
    methods = {"test": test and {"method": test, **settings}}
    return methods | {"interval": interval and {"method": interval}}


CASES = [
    ("friedman", "friedman(x, y, z)", {}),
    ("kruskal", "kruskal(g, z)", {}),
    ("kruskal", "kruskal(a.z, b.z, c.z)", ARMS),
    ("chi_square", "chi_square(g, sick)", {}),
    ("yates", "chi_square(died, sick)", {}),
    ("log_rank", "log_rank(g, time, died)", {}),
    ("concordance", "concordance(z, time, died)", {}),
    ("kendall", "kendall(x, z)", {}),
    ("pearson", "pearson(x, y)", by("t", "fisher_z")),
    ("spearman", "spearman(z, time)", by("t", alternative="less")),
    ("auc", "auc(x, sick)", by("delong", "delong", against=0.5)),
    ("paired_auc", "auc(x, sick) - auc(y, sick)", by("delong", "delong")),
    ("independent_auc", "auc(a.x, a.sick) - auc(b.x, b.sick)", by("delong") | ARMS),
    ("t", "mean(x)", by("t", "t", against=0.4)),
    ("welch", "mean(a.x) - mean(b.x)", by("t", "t", against=-0.3) | ARMS),
    # R was given whole numbers, so that the shift breaks no tie there either.
    ("wilcoxon", "median(x)", by("wilcoxon", against=0.3, exact=False)),
    ("mann_whitney", "mean(a.x) - mean(b.x)", by("mann_whitney", against=-0.2) | ARMS),
    ("binomial", "mean(sick)", by("binomial", against=0.3)),
    ("fisher_exact", "mean(a.died) - mean(b.died)", by("fisher_exact", alternative="less") | ARMS),
]


@pytest.mark.parametrize(("name", "value", "question"), CASES, ids=[case[0] for case in CASES])
def test_same_as_r(name, value, question):
    found = estimate(value, DATA, **question).model_dump(include=set(EXPECTED[name]))
    assert found == pytest.approx(EXPECTED[name], rel=1e-9)


def test_stratified_bca_is_near_that_of_boot():
    interval = {"method": "bootstrap", "kind": "bca", "within": "g", "replicates": 100_000}
    found = estimate("mean(time)", DATA, interval=interval)
    assert {"low": found.low, "high": found.high} == pytest.approx(EXPECTED["bca"], rel=0.01)
