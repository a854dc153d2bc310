"""An edit that should not matter changes no number, verdict, warning or withheld value.

The plans are generated from fixed seeds. PREREG_TEST_PLANS=2000 tries that many for each edit.
"""

import hashlib
import json
import os
import random
import re
import tempfile
from functools import cache
from pathlib import Path

import generated_plans as plans
import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st
from prereg.engine.analysis.answer import analyse
from prereg.engine.data.formats.readers import dialects
from prereg.engine.design import review
from prereg.engine.execution.work import Setup
from prereg.engine.kinds.table import Reader
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from support import Repo

PLANS = int(os.environ.get("PREREG_TEST_PLANS", "40"))
# These bring something of their own, which `lock` may refuse or warn of.
ADDITIONS = [
    plans.another_estimate,
    plans.another_question,
    plans.another_part,
    plans.a_where_that_keeps_all,
    plans.a_step_that_changes_nothing,
]
REWORDINGS = [plans.a_later_case, plans.other_names]


def generated(test):
    """A seed cannot shrink to a simpler plan, so the first failure is shown as it is."""
    once = settings(max_examples=PLANS, phases=[Phase.generate], report_multiple_bugs=False)
    return once(given(seed=st.integers(0, 2**32))(test))


def figures(result):
    """Pick what a result says of the estimate `gain`, from its JSON."""
    strata = []
    for stratum in result["strata"]:
        gain = dict(stratum["estimates"]["gain"])
        del gain["ruling"]  # it numbers the rule's cases
        counts = [sum(each["count"] for each in stratum[key]) for key in ("excluded", "flagged")]
        strata.append([stratum["by"], stratum["n"], counts, gain, stratum["models"]])
    return strata


def in_common_words(study, found):
    """Undo the choice of names and the numbering of steps."""
    text = json.dumps(found)
    for role, name in study.names.items():
        text = text.replace(name, f"@{role}").replace(study.header(role), f"@{role}")
    return json.loads(re.sub(r"steps\.\d+", "steps", text))


def outcome(study):
    """Read the real file, make the checks of `lock`, and answer Q. None if it is refused."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study.write(folder)
        try:
            plan = load_plan({"prereg/v1.yaml": study.plan().encode()})
            digest = hashlib.sha256((folder / study.path).read_bytes()).hexdigest()
            pins = {study.path: {study.path: digest}}
            setup = Setup(
                folder, plan, pins, dialects(folder, plan.data["d"], [study.path]), folder
            )
            found = review(setup, list(plan.questions))
            reader = Reader(setup, "E")
            analysis = analyse(plan, "Q", lambda _, __, wanted: reader.read(wanted), folder)
        except BadInput as error:
            note(f"Refused: {error}")
            return None
    # What `lock` asks about still has numbers: those of a plan that was locked before it asked.
    warnings = [*found.warnings, *(choice.message for choice in found.choices)]
    result = analysis.model_dump(mode="json")
    return in_common_words(study, {"figures": figures(result), "warnings": warnings})


@cache
def drawn(seed):
    """Draw a study, and a second if the first is refused, so that most have numbers to compare."""
    draw = random.Random(seed)
    study = plans.study_from(draw)
    found = outcome(study)
    if found is None:
        study = plans.study_from(draw)
        found = outcome(study)
    return study, found


def before_and_after(seed, edit):
    study, before = drawn(seed)
    edited = edit(study, random.Random(seed + 1))
    note(f"{study.kind}\n{edited.plan()}")
    return study, before, outcome(edited)


def is_refused_by_itself(study, seed, edit):
    """Try the addition beside a plain estimate, on the same rows."""
    plain = study.with_plain_question()
    if edit is not plans.a_step_that_changes_nothing:
        rows = {key: study.question[key] for key in plans.ROW_KEYS if key in study.question}
        plain = plain.asking(**rows)
    return outcome(edit(plain, random.Random(seed + 1))) is None


@pytest.mark.parametrize("edit", ADDITIONS)
@generated
def test_an_addition_leaves_the_rest_as_it_was(edit, seed):
    study, before, after = before_and_after(seed, edit)
    if before is None:
        assert after is None
    elif after is None:
        assert is_refused_by_itself(study, seed, edit)
    else:
        assert after["figures"] == before["figures"]
        assert set(after["warnings"]) >= set(before["warnings"])


@pytest.mark.parametrize("edit", REWORDINGS)
@generated
def test_other_words_for_the_same_plan_change_nothing(edit, seed):
    _, before, after = before_and_after(seed, edit)
    assert after == before


@generated
def test_a_function_that_returns_its_input_changes_no_number(seed):
    """`lock` runs no function, so it cannot warn of or refuse what comes after one."""
    _, before, after = before_and_after(seed, plans.a_function_that_returns_its_input)
    if before is not None:
        assert after is not None
        assert after["figures"] == before["figures"]


def published(study, folder):
    study.write(folder)
    repo = Repo.create(folder, {".gitignore": f"{study.path}\n"})
    repo.prereg("lock", "--yes")
    repo.prereg("run", "Q")
    result = json.loads(repo.read("results/Q/result.json"))
    assert result["private"]
    return in_common_words(study, figures(result))


@pytest.mark.parametrize(("kind", "person"), [("one each", "@c"), ("padded", "@row")])
def test_the_same_is_withheld_of_private_data(tmp_path, kind, person):
    question = plans.estimate("mean(@y)", by=["@c"])
    study = edited = plans.Study(plans.KINDS[kind], 1, question, person=person)
    before = published(study, tmp_path / "before")
    assert {gain["value"] is None for _, _, _, gain, _ in before} == {person == "@c"}
    edited = edited.asking(estimates=question["estimates"] | {"other": "count(@twin)"})
    edited = edited.asking(where="@row >= 0", steps=[{"function": "own.py:same"}])
    for seed in range(max(2, PLANS // 100)):
        renamed = plans.other_names(edited, random.Random(seed))
        assert published(renamed, tmp_path / str(seed)) == before, renamed.names
