"""The bookings example, from a copy of its folder to its verdicts."""

import json

import pytest
from support import Repo, shared


def test_part_of_the_bookings_grid(tmp_path):
    folder = shared("examples/bookings")
    expected = json.loads((folder / "expected.json").read_text())
    repo = Repo.create(tmp_path, copy=folder)
    plan = repo.read("prereg/v1.yaml")
    # One contrast with logistic regression, and LightGBM without retraining.
    cells = plan[plan.index("      - {policy: never") : plan.index("\nrules:")]
    arms = plan[plan.index("      never: {policy") : plan.index("    interval:\n")]
    repo.edit(
        "prereg/v1.yaml",
        cells,
        "      - {policy: never, model: lgbm, seed: 0}\n"
        "      - {policy: periodic, model: lr, period: 3, delay: [0, 3], budget: 5,\n"
        "         seed: [0, 1, 2, 3, 4]}\n",
    )
    repo.edit(
        "prereg/v1.yaml",
        arms,
        "      d0: {delay: 0}\n      d3: {delay: 3}\n"
        "    estimates: {C-D2: mean(d0.aut - d3.aut)}\n",
    )
    assert "windows: 11" in repo.prereg("lock", "--yes").out
    repo.prereg("check")
    result = repo.prereg("run", "RQ2", "--json").json
    (stratum,) = result["strata"]
    assert (result["standing"], stratum["n"]) == ("registered", 55)
    wanted = expected["models"]["lr"]["estimates"]["C-D2"]
    assert {key: stratum["estimates"]["C-D2"][key] for key in wanted} == pytest.approx(
        wanted, abs=1e-3
    )
    (file,) = (tmp_path / "results/E2").glob("*lgbm*.json")
    table = json.loads(file.read_text())["levels"]["windows"]
    columns = dict(zip(table["columns"], zip(*table["rows"], strict=True), strict=True))
    assert list(columns["window"]) == expected["windows"]
    by_window = expected["models"]["lgbm"]["never_aut_seed0_by_window"]
    assert columns["aut"] == pytest.approx(by_window, abs=1e-9)
