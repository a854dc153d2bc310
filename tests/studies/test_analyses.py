"""Example analyses lock as they are written, and give the figures that R or their authors got."""

import json

import pytest
from support import Repo, shared


@pytest.mark.parametrize(
    "name", ["survey", "reaction", "trial", "classifiers", "cpi", "forecasts", "pooled"]
)
def test_gives_the_expected_figures(tmp_path, name):
    folder = shared(f"examples/{name}")
    repo = Repo.create(tmp_path, copy=folder)
    repo.prereg("lock", "--yes")
    for question, wanted in json.loads((folder / "expected.json").read_text()).items():
        result = repo.prereg("run", question, "--json").json
        [stratum] = result["strata"]
        assert (result["standing"], stratum["n"]) == ("registered", wanted["n"])
        assert stratum["verdict"] == wanted.get("verdict", stratum["verdict"])
        for estimate, figures in wanted["estimates"].items():
            tolerance = figures.pop("tolerance", wanted["tolerance"])
            verdict = stratum["estimates"][estimate]["verdict"]
            assert verdict == figures.pop("verdict", verdict)
            found = {key: stratum["estimates"][estimate][key] for key in figures}
            assert found == pytest.approx(figures, rel=tolerance), f"{question}.{estimate}"
    repo.commit()
    repo.prereg("verify")
