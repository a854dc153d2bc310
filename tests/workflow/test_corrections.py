"""A later release may get other figures from the same record. That is no tampering."""

import json

import pytest
from support import PROJECT, Repo
from trial import events


@pytest.fixture
def old(tmp_path):
    """Synthetic, and written by the first release. The bundle is never made anew."""
    Repo(tmp_path).git(
        "clone", "-q", "-b", "main", str(PROJECT / "tests/format-1-wrong.bundle"), "study"
    )
    return Repo(tmp_path / "study")


def stored(repo, question):
    return json.loads(repo.read(f"results/{question}/result.json"))


def test_verify_shows_both_values_and_exits_3(old):
    old.prereg("check")
    report = old.prereg("verify", "--json", expect=3).json
    assert {row["question"]: row["state"] for row in report["questions"]} == {
        **dict.fromkeys(["right", "fixed"], "recomputes"),
        **dict.fromkeys(["ties", "cases", "piloted"], "needs a correction"),
    }
    said = old.prereg("verify", expect=3).out
    assert 'standing: "registered" under prereg 0.1.0, "seen_before_lock" under' in said
    assert "0.0625 under" in said and said.splitlines()[-1].startswith("2 of 5 results recomputed")


def test_report_puts_the_correction_on_record_beside_the_earlier_value(old, tmp_path):
    earlier, started = (
        stored(old, "ties")["strata"][0]["estimates"]["m"]["p"],
        len(events(old, "started")),
    )
    old.prereg("report")
    corrections = {
        each["what"]: (each["earlier"], each["now"]) for each in stored(old, "ties")["corrections"]
    }
    assert corrections == {"m.p": (earlier, 2 / 32), "m.verdict": ("shown", "not_shown")}
    assert str(earlier) in old.read("results/ties/report.md")
    assert stored(old, "cases")["verdict"] == "not_computed"
    assert stored(old, "right")["corrections"] == stored(old, "fixed")["corrections"] == []
    old.commit()
    old.prereg("run", "--all")
    assert (len(events(old, "started")), len(events(old, "correction"))) == (started, 3)
    old.clone(tmp_path / "clone").prereg("verify")


def test_a_record_that_moved_on_is_no_correction(old):
    old.prereg("invalidate", "C", "--reason", "They ran before the fix.")
    assert "results/fixed/result.json does not recompute" in old.prereg("verify", expect=1).out
    found = old.prereg("run", "fixed", "--json").json
    assert (found["strata"][0]["estimates"]["m"]["value"], found["corrections"]) == (11.5, [])


def test_an_older_release_corrects_nothing(ran, monkeypatch):
    monkeypatch.setattr("prereg.__version__", "0.1.5")
    for command in ["verify"], ["run", "RQ1"]:
        assert "Upgrade prereg" in ran.prereg(*command, expect=3).err
