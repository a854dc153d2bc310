"""Every method against R, through the command line. reference/reference.R made the figures."""

import json
from pathlib import Path

import pytest
from support import Repo

REFERENCE = Path(__file__).parent / "reference"
EXPECTED = json.loads((REFERENCE / "expected.json").read_text())
ITERATIVE = {"cox": 1e-6, "ordinal": 1e-5, "mixed": 5e-4}
ITERATIVE |= dict.fromkeys(["crossed", "nested", "uncorrelated", "singular"], 1e-4)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("models"), copy=REFERENCE)
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all")
    return repo


def stratum_of(repo, question):
    return json.loads(repo.read(f"results/{question}/result.json"))["strata"][0]


@pytest.mark.parametrize("question", EXPECTED)
def test_figures_are_those_of_r(study, question):
    found = stratum_of(study, question)["estimates"]
    tolerance = ITERATIVE.get(question.split("_")[0], 1e-7)
    for name, figures in EXPECTED[question].items():
        assert {key: found[name][key] for key in figures} == pytest.approx(figures, rel=tolerance)
        of_the_fit = [flag for flag in found[name]["flags"] if flag not in found[name]["flaws"]]
        assert of_the_fit == ["singular"] * (question == "singular")


def test_table_of_coefficients(study):
    fit, expected = stratum_of(study, "crossed")["models"]["m"], EXPECTED["crossed"]["high"]
    row = fit["coefficients"]["dose[high]"]
    for key in ("value", "se", "df", "p"):
        assert row[key] == pytest.approx(expected[key], rel=1e-4)
    assert fit["groups"] == {"pupil": 60, "item": 12}
    assert fit["parameters"] == pytest.approx(
        json.loads((REFERENCE / "spreads.json").read_text()), rel=1e-4
    )
    page = study.read("results/crossed/report.md").replace("\\", "")
    assert "dose[high]:cue[word]" in page
    assert "60 groups of pupil" in page


def test_words_and_versions(study):
    study.prereg("render")
    prose = "".join(path.read_text() for path in study.path.glob("docs/**/*.md"))
    assert "Each pupil has its own random intercept and slope of cue." in prose
    assert {"statsmodels", "mixedlm"} <= json.loads(study.read("prereg/v1.lock"))[
        "libraries"
    ].keys()
