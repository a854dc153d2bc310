"""The keys of a manuscript, and what `check` says of their files."""

import json

import polars as pl
import pytest
from prereg.report.paper.keys import flat
from prereg.spec.loading.document import read_document
from scipy import stats

TEX = "results/numbers.tex"


def test_keys_reach_estimates_strata_parts_and_standings(amended):
    keys = amended.cited()
    scores = pl.read_csv(amended.path / "scores.csv")
    test = stats.ttest_rel(scores["after"], scores["before"])
    low, high = test.confidence_interval()
    assert keys["H_1.gain.low"] == f"{low:.4g}"
    assert keys["H_1.gain.low"] in amended.read("results/H_1/report.md")
    said = (
        f"t(29) = {test.statistic:.2f}, p < .001, difference 6.67, 95% CI [{low:.2f}, {high:.2f}]"
    )
    assert keys["H_1.gain.sentence"] == f"{said} (plan amended after results were known)"
    assert keys["posthoc.lenient.H_1.gain.sentence"] == f"{said} (post hoc)"
    expected = {
        "H_1.n": "30",
        "H_1.excluded": "0",
        "H_1.gain.p_apa": "< .001",
        "H_1.standing": "amended_after_results",
        "H_1.gain.verdict": "open",
        "H_1.original.gain.verdict": "holds_100%",
        "posthoc.lenient.H_1.standing": "posthoc",
        "H2.site-a_b_c_d_1.größe.value": "7.167",
        "H2.site-Москва.n": "6",
        "H2.site-Москва.flow-estimate.value": "6",
        "H2.early.level.value": "22.5",
    }
    assert {key: keys.get(key) for key in expected} == expected
    alike = {value for key, value in keys.items() if "site-a_b-" in key and "größe.value" in key}
    assert alike == {"40.17", "51.17"}
    stored = read_document("numbers.yml", (amended.path / "results/numbers.yml").read_bytes())
    assert dict(flat(stored.value)) == keys
    assert {key.partition(".")[0] for key in amended.cited("H2")} == {"H2"}
    assert not amended.git("status", "--porcelain")


@pytest.mark.parametrize("path", [TEX, "results/numbers.yml", "results/deviations.md"])
def test_an_edited_or_stale_file_fails(amended, tmp_path, path):
    study = amended.copied(tmp_path / "study")
    earlier = study.git("show", f"prereg-v2:{path}") + "\n"
    for content, word in (study.read(path) + "7\n", "edited"), (earlier, "stale"):
        study.write(path, content.encode())
        assert word in study.prereg("check", expect=1).text
        study.git("add", path)
        assert word in study.prereg("check", "--staged", expect=1).text
    study.prereg("report")
    study.git("add", path)
    study.passes()


def test_the_daily_round_raises_no_alarm(reported, tmp_path):
    study = reported.copied(tmp_path / "study")
    study.amend(
        2,
        ("constants.bar", 1, 7, "Stricter."),
        ("questions.H2.hypothesis", None, "High.", "It had none."),
    )
    study.passes()
    study.run("H2")
    assert "H_1.gain" not in study.read(TEX)  # its result is from before the addendum
    study.run("H_1")
    study.passes()
    study.prereg("report")
    study.git("add", "results/numbers.*")
    study.passes()
    study.commit()


def test_run_renews_what_it_outdates(reported, tmp_path):
    study = reported.copied(tmp_path / "study")
    study.amend(2, ("constants.bar", 1, 7, "Stricter."))
    study.run("H_1")
    assert "amended_after_results" in study.read("results/numbers.yml")
    study.passes()
    study.git("add", "results/H_1", "results/ledger")
    assert "git add" in study.prereg("check", "--staged", expect=1).text
    study.commit()
    study.passes()
    study.prereg("verify")


def test_verify_writes_the_numbers_again(reported, tmp_path, monkeypatch):
    study = reported.copied(tmp_path / "study")
    with monkeypatch.context() as faulty:
        faulty.setattr("prereg.report.paper.keys.shown", lambda *_: "42")
        study.prereg("report")
    study.passes()
    assert f"{TEX} is not what" in study.prereg("verify", expect=1).text


def test_excluded_counts_the_steps_of_a_sample(reported, tmp_path):
    plan = json.loads(reported.read("prereg/v1.yaml"))
    plan["samples"] = {"late": {"experiment": "study", "steps": [{"keep": "before >= 10"}]}}
    asked = {"sample": "late", "where": "before != 11", "estimates": {"level": "mean(after)"}}
    plan["questions"] = {"A": asked, "B": asked | {"by": ["site"]}}
    files = {"prereg/v1.yaml": json.dumps(plan), "scores.csv": reported.read("scores.csv").encode()}
    study = type(reported).create(tmp_path, files)
    study.prereg("lock", "--yes")
    study.run("--all")
    keys = study.cited()
    assert keys["A.n"] == "23"
    assert {k: keys[k] for k in keys if "excluded" in k} == {"A.excluded": "7", "B.excluded": "7"}


def test_no_private_row_gets_a_key(reported, tmp_path):
    plan = json.loads(reported.read("prereg/v1.yaml"))
    del plan["questions"]["H_1"], plan["questions"]["H2"]["tables"]
    plan["data"]["scores"]["person"] = "none"  # so each row counts for itself
    files = {"prereg/v1.yaml": json.dumps(plan), ".gitignore": "scores.csv\n"}
    rows = reported.read("scores.csv") + "Quentin,4242,9797\n"
    study = type(reported).create(tmp_path, files | {"scores.csv": rows.encode()})
    study.write(".gitignore", "")
    study.prereg("lock", "--yes")
    study.git("add", "scores.csv")
    study.run("H2", "--posthoc", "early", "--set", "constants.bar=0", "--reason", "Curious.")
    assert "Quentin" in study.read("results/posthoc/early/H2/result.json")
    study.git("rm", "-q", "--cached", "scores.csv")
    study.write(".gitignore", "scores.csv\n")
    study.run("H2")
    assert study.cited()["H2.site-Москва.größe.value"] == "29.17"
    assert "withheld" in study.cited().values() and "undefined" not in study.cited().values()
    files = ["results/numbers.tex", "results/numbers.yml", "results/deviations.md"]
    assert "Quentin" in study.read("results/private.local/H2/result.json")
    assert not any(
        word in study.read(file) for file in files for word in ("Quentin", "{9797", '"9797')
    )
