"""Consoles, locales and file names that are not UTF-8."""

import os

import pytest
from prereg.guard.ledger.events import Deviated
from prereg.guard.recording import recording
from prereg.guard.study import find_study
from prereg.workflow.checkout import open_for_writing
from trial import V1, passes

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
LATIN_1 = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize("console", [ASCII, {"PYTHONIOENCODING": "cp1252"}])
def test_greek_letters_in_a_title_and_a_file_name(draft, console):
    draft.edit(V1, "A synthetic trial", "Δ ≥ 0")
    draft.write("lib/Δ.py", "")
    draft.commit()
    options = {"env": os.environ | console, "errors": "replace"}
    assert "\\u0394" in draft.spawn("lock", "--yes", **options).out
    assert "Δ ≥ 0" in draft.git("log", "-1")
    assert draft.spawn("run", "RQ1", "--json", **options).json["standing"] == "registered"
    passes(draft)


def test_an_argument_that_is_not_utf8_is_refused(ran):
    assert "caf\\xe9" in ran.prereg("deviate", "--reason", LATIN_1, expect=2).text


def test_such_a_reason_that_is_on_record_breaks_no_report(ran):
    study = find_study(ran.path)
    event = Deviated(reason=LATIN_1, what="Moved.", experiments=["E1"], pins={}, dialects={})
    with open_for_writing(study) as checkout, recording(study, checkout.evidence, "x") as recorder:
        recorder.log(event)
    ran.prereg("report")
    ran.prereg("verify")
    assert "caf" in ran.read("results/index.md")


@pytest.mark.parametrize("command", [["lock", "--yes"], ["deviate", "--reason", "More code."]])
def test_a_file_name_that_is_not_utf8_is_not_pinned(trial, command):
    repo = trial("draft" if "lock" in command else "locked")
    repo.write(f"lib/{LATIN_1}.py", "")
    repo.commit()
    assert "lib/caf\\xe9.py" in repo.prereg(*command, expect=2).text
