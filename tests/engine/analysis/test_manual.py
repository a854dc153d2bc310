"""The studies that the manual shows, run through the command line on synthetic tables."""

import re

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.regression.linear_model import OLS
from support import PROJECT, Repo


def files_under(page, heading):
    section = (PROJECT / "docs" / page).read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"`([\w/.]+)`:\n\n```\w+\n(.*?)```", section, re.DOTALL))


def run(tmp_path, files, name, columns, *, arrives_later=False):
    table = {f"data/{name}.csv": pl.DataFrame(columns).write_csv()}
    repo = Repo.create(tmp_path, files if arrives_later else files | table)
    repo.prereg("lock", "--yes")
    repo.write(*table.popitem())
    repo.commit()
    result = repo.prereg("run", "H1", "--json").json
    assert result["standing"] == "registered"
    repo.commit()
    repo.prereg("verify")
    return result


def test_benchmark(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        {"dataset": name, "method": method, "seed": seed, "accuracy": rng.normal(0.8 + gain, 0.002)}
        for name, planted in zip("abcd", [0.02, 0.03, 0.0, 0.02], strict=True)
        for method, gain in (("baseline", 0), ("ours", planted))
        for seed in range(10)
    ]
    result = run(
        tmp_path, files_under("examples.md", "A machine-learning benchmark"), "scores", rows
    )
    verdicts = [stratum["estimates"]["gain"]["verdict"] for stratum in result["strata"]]
    assert (verdicts, result["verdict"]) == (["win", "win", "equivalent", "win"], "supported")


@pytest.mark.parametrize(("new", "verdict"), [(10_000, "launch"), (11_000, "not_tested")])
def test_ab_test(tmp_path, new, verdict):
    is_new = np.arange(20_000) < new
    converted = np.random.default_rng(0).random(20_000) < 0.1 + 0.03 * is_new
    columns = {"variant": np.where(is_new, "new", "old"), "converted": converted}
    files = files_under("examples.md", "An A/B test")
    result = run(tmp_path, files, "visitors", columns, arrives_later=True)
    assert result["strata"][0]["estimates"]["lift"]["verdict"] == verdict


def test_psychology(tmp_path):
    times = np.random.default_rng(0).normal([600, 680], 40, (40, 2))
    columns = {
        "participant": [f"{i:03}" for i in range(40) for _ in range(2)],
        "condition": ["congruent", "incongruent"] * 40,
        "rt": times.ravel(),
        "accuracy": [0.5] + [0.95] * 79,
    }
    files = files_under("examples.md", "A psychology experiment")
    (stratum,) = run(tmp_path, files, "stroop", columns, arrives_later=True)["strata"]
    assert (stratum["verdict"], stratum["excluded"][0]["unit"]) == (
        "replicated",
        {"participant": "000"},
    )
    expected = stats.ttest_rel(times[1:, 1], times[1:, 0], alternative="greater").pvalue
    assert stratum["estimates"]["slowing"]["p"] == pytest.approx(expected, rel=1e-9, abs=0)


def test_regression_coefficient(tmp_path):
    age, dose, noise = np.random.default_rng(0).normal(size=(3, 60))
    columns = {"age": age, "dose": dose + age, "response": dose + 3 * age + noise}
    result = run(tmp_path, files_under("statistics.md", "Your own statistic"), "patients", columns)
    fit = OLS(columns["response"], np.column_stack([dose + age, age, np.ones(60)])).fit()
    slope = result["strata"][0]["estimates"]["slope"]
    assert (slope["value"], slope["verdict"]) == (pytest.approx(fit.params[0]), "rises")
    assert [slope["low"], slope["high"]] == pytest.approx(fit.conf_int()[0], abs=0.1)
