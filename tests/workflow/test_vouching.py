"""`verify` makes again all that it vouches for, and accuses no honest study. Data are synthetic."""

import json
import shutil

import pytest
from prereg.guard.recording import Recorder
from prereg.workflow.verifying.pictures import is_same_picture
from support import Repo

PLAN = """\
format: 1
version: 1
title: Two groups
known_at_lock: Nothing.
data: {t: {path: t.csv, rows: [8, 16]}}
experiments: {e: {kind: table, data: t}}
rules: {above: {cases: [{verdict: supported, when: low > 0}, {verdict: not_shown}]}}
questions:
  H1:
    hypothesis: It helps.
    experiment: e
    arms: {control: {group: control}, treated: {group: treated}}
    estimates: {gain: mean(treated.score) - mean(control.score)}
    interval: {method: t}
    rule: above
"""
SCENARIO = """\
samples: {s: {experiment: e, steps: [{function: "steps.py:score"}]}}
scenarios:
  p: {data: t, runs: 5, rows: {group: [control, treated], n: 8}, columns: {score: "normal(0, 1)"}}
"""
STEP = 'def score(rows):\n    rows["score"] += {} * (rows.group == "treated")\n    return rows\n'


def table(rows):
    lines = (f"{('control', 'treated')[n % 2]},{n * 7 % 11}\n" for n in range(rows))
    return "group,score\n" + "".join(lines)


def answer(repo, rows):
    repo.write("t.csv", table(rows))
    repo.prereg("run", "H1", "--workers", 1)
    repo.prereg("report")
    repo.commit()


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    repo = Repo.create(
        tmp_path_factory.mktemp("vouch"), {"prereg/v1.yaml": PLAN, "t.csv": table(16)}
    )
    repo.prereg("lock", "--yes")
    answer(repo, 16)
    return repo


@pytest.fixture
def study(reported, tmp_path):
    return Repo(shutil.copytree(reported.path, tmp_path / "study"))


def misreport(study, monkeypatch, name, old, new, release=None):
    """Have `report` write one file wrongly, so that the ledger's digests agree with it."""
    write = Recorder.write

    def faulty(self, folder, files, *rest, **summary):
        files = {
            p: text.replace(old, new) if p.endswith(name) else text for p, text in files.items()
        }
        write(self, folder, files, *rest, **summary)

    shutil.rmtree(study.path / "results/H1")
    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "write", faulty)
        if release:
            patch.setattr("prereg.__version__", release)
        study.prereg("report")
    study.commit()


def test_an_honest_clone_is_verified_whatever_its_line_ends(study, tmp_path):
    clone = study.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    report = clone.prereg("verify", "--json").json
    assert report["verified"] and report["summary"] == "Verified. 1 of 1 result recomputed."


@pytest.mark.parametrize("name", ["report.html", "estimates.tex", "index.md", "numbers.yml"])
def test_a_page_that_contradicts_its_result_fails(study, monkeypatch, name):
    misreport(study, monkeypatch, name, b"shown", b"refuted")
    assert f"{name} is not what the record gives" in study.prereg("verify", expect=1).out


@pytest.mark.parametrize(
    ("name", "old", "release", "remedy"),
    [
        ("report.md", b"not_shown", "0.4.0.dev1", "prereg report"),
        (".svg", b"gain", None, "Matplotlib"),
    ],
)
def test_what_cannot_be_compared_is_not_verified(study, monkeypatch, name, old, release, remedy):
    misreport(study, monkeypatch, name, old, b"other", release)
    report = study.prereg("verify", "--json").json
    assert report["ok"] and not report["verified"]
    assert not report["summary"].startswith("Verified") and remedy in report["summary"]


def test_a_plot_may_move_by_a_fonts_metrics_and_no_more(study):
    svg = min(study.path.glob("results/H1/figures/*.svg")).read_bytes()
    assert b'<path d="M 0 ' in svg
    assert is_same_picture(svg.replace(b'<path d="M 0 ', b'<path d="M 0.2 '), svg)
    assert not is_same_picture(svg.replace(b'<path d="M 0 ', b'<path d="M 3 '), svg)


def test_report_settles_the_conflict_of_two_departures(study, tmp_path):
    clone = study.clone(tmp_path / "clone")
    for repo, reason in (study, "The room was loud."), (clone, "The clock was slow."):
        repo.prereg("deviate", "--reason", reason)
        repo.prereg("report")
        repo.commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        study.git("pull", "--no-rebase", "--no-edit", str(clone.path), "main")
    study.prereg("report")
    study.git("commit", "--no-edit")
    assert study.git("status", "--short") == ""
    assert all(word in study.read("results/deviations.md") for word in ("loud", "slow"))
    assert study.prereg("verify", "--json").json["verified"]


@pytest.mark.parametrize(("rows", "code"), [(16, 0), (10, 1)])
def test_check_fails_only_if_a_merge_changes_a_cited_standing(tmp_path, rows, code):
    ours = Repo.create(tmp_path / "ours", {"prereg/v1.yaml": PLAN, ".gitignore": "t.csv\n"})
    ours.prereg("lock", "--yes")
    theirs = ours.clone(tmp_path / "theirs")
    answer(ours, 16)
    answer(theirs, rows)
    ours.git("pull", "-q", "--no-rebase", "--no-edit", "-Xours", str(theirs.path), "main")
    said = ours.prereg("check", "--staged", expect=code).text
    assert ("no longer registered" in said) == bool(code), said


def test_the_power_table_follows_its_code(tmp_path, monkeypatch):
    plan = PLAN.replace("experiment: e\n", "sample: s\n") + SCENARIO
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": plan, "steps.py": STEP.format(9)})
    repo.prereg("render")
    assert "100.0%" in repo.read("docs/PREREG.md")
    repo.write("steps.py", STEP.format(-90))
    assert "no longer follows" in repo.prereg("lock", "--yes", expect=1).err
    with monkeypatch.context() as patch:
        patch.setattr("prereg.workflow.planning.render.power_table", lambda _: b"All is well.\n")
        repo.prereg("render")
    repo.edit("prereg/v1.yaml", "Two groups", "Other words")
    repo.prereg("render")
    assert "All is well." in repo.read("docs/PREREG.md")
    repo.prereg("lock", "--yes")
    assert "power table of" in json.dumps(repo.prereg("verify", "--rerun", "--json", expect=1).json)
    (repo.path / "docs/PREREG.md").unlink()
    repo.prereg("render")
    assert "power table" not in repo.prereg("verify", "--rerun").out
