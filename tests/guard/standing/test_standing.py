"""The honest ways off the plan, and the standing that each gives."""

import json

import pytest
from support import Repo
from trial import (
    RESULT,
    V1,
    addendum,
    answer,
    caught,
    events,
    executions,
    gain,
    passes,
    raise_threshold,
    threshold_change,
)

MEAN = "{hypothesis: H., experiment: %s, estimates: {gain: mean(score)}}"


def lock_addendum(repo, version, body):
    repo.write(f"prereg/v{version}.yaml", addendum(version, body))
    return repo.prereg("lock", "--yes").out


def test_second_run_repeats_nothing_and_writes_nothing(committed):
    assert answer(committed) == json.loads(committed.read(RESULT))
    assert executions() == []
    assert committed.git("status", "--short") == ""


def test_failed_cell_runs_again_only_after_retry(locked, monkeypatch):
    monkeypatch.setenv("BREAK", "new 1")
    assert "the instrument broke" in locked.prereg("run", "RQ1", expect=4).err
    monkeypatch.delenv("BREAK")
    answer(locked, expect=4)
    assert "prereg retry" in locked.prereg("status").out
    locked.prereg("retry", "--reason", "It is mended.")
    result = answer(locked)
    assert (result["standing"], gain(result)["verdict"]) == ("registered", "supported")
    assert [note["state"] for note in result["noted"]] == ["retried"]
    assert executions().count("new 1") == 2 and len(executions()) == 7
    locked.prereg("retry", "--reason", "Once more.", expect=2)


def test_after_a_fix_exactly_the_invalidated_cells_run_again(committed):
    committed.write("lib/bonus.py", "BONUS = 0.25\n")
    committed.prereg("deviate", "--reason", "The bonus was four times too large.")
    committed.prereg("invalidate", "E1", "--cell", "method=new", "--reason", "They used it.")
    assert "out of date" in committed.prereg("status").out
    assert "does not recompute" in committed.prereg("verify", expect=1).text
    result = answer(committed)
    assert executions() == ["new 0", "new 1", "new 2"]
    assert (result["standing"], gain(result)["value"]) == ("deviated", 0.25)
    assert [each["kind"] for each in result["deviations"]] == ["deviation", "invalidation"]
    assert len(list((committed.path / "results/E1").glob("new_*.json"))) == 6
    committed.commit()
    assert "four times too large" in committed.prereg("verify", "--rerun").out


def test_replaced_data_are_measured_anew(ran):
    ran.write("data/offsets.txt", "1\n2\n3\n")
    ran.prereg("deviate", "data/offsets.txt", "--reason", "The first export was cut short.")
    assert answer(ran)["standing"] == "deviated"
    assert len(executions()) == 6


def test_attempts_that_differ_count_for_nothing_until_one_is_named(locked, tmp_path, monkeypatch):
    clone = locked.clone(tmp_path / "clone")
    answer(locked)
    locked.commit()
    monkeypatch.setenv("NOISE", "3")
    answer(clone)
    clone.commit()
    clone.git("pull", "-q", "--no-rebase", "--no-edit", "-X", "ours")
    discard_result(clone)
    result = answer(clone, expect=4)
    assert (gain(result)["verdict"], result["missing"][0]["state"]) == (
        "not_computed",
        "conflicting",
    )
    attempts = clone.prereg("status", "--json").json["experiments"]["E1"]["stuck"][0]["attempts"]
    clone.prereg("invalidate", "--attempt", attempts[0], "--reason", "A noisy machine.")
    result = answer(clone)
    assert result["standing"] == "deviated" and gain(result)["value"] in (1.0, 2.0)
    assert len(executions()) == 12


def discard_result(repo):
    """Two different results cannot both stand; the next run writes the one that does."""
    for file in (repo.path / "results/RQ1").rglob("*.*"):
        file.unlink()


def test_addendum_before_results_keeps_registered(locked):
    lock_addendum(locked, 2, threshold_change(0.5, 2.5))
    result = answer(locked)
    assert (result["standing"], result["tag"], result["original"]) == (
        "registered",
        "prereg-v2",
        None,
    )
    assert gain(result)["verdict"] == "refuted"


def test_added_question_reruns_nothing_and_changes_no_standing(ran):
    before = answer(ran)
    lock_addendum(ran, 2, f"constants: {{more: 1}}\nquestions: {{RQ2: {MEAN % 'E1'}}}")
    assert answer(ran) == before
    assert answer(ran, question="RQ2")["standing"] == "amended_after_results"
    assert executions() == []


@pytest.mark.parametrize(
    ("cells", "standing"),
    [
        ("[{method: new, seed: 0}]", "amended_after_results"),
        ("[{method: new2, seed: 0}]", "registered"),
    ],
)
def test_new_experiment_is_registered_unless_it_repeats_known_cells(ran, cells, standing):
    body = f"experiments: {{E2: {{like: E1, cells: {cells}}}}}\nquestions: {{RQ2: {MEAN % 'E2'}}}"
    lock_addendum(ran, 2, body)
    assert answer(ran, question="RQ2")["standing"] == standing


@pytest.mark.parametrize("announced_in_time", [True, False])
def test_announced_question(draft, announced_in_time):
    announcement = "  RQ2: {hypothesis: H., defined_in: 3}\n"
    if announced_in_time:
        draft.write(V1, draft.read(V1) + announcement)
    draft.prereg("lock", "--yes")
    answer(draft)
    lock_addendum(draft, 2, "" if announced_in_time else f"questions:\n{announcement}")
    assert "prereg addendum --for RQ2" in draft.prereg("run", "RQ2", expect=2).text
    lock_addendum(draft, 3, f"questions: {{RQ2: {MEAN % 'E1'}}}")
    result = answer(draft, question="RQ2")
    assert result["standing"] == "amended_after_results"
    assert "after cells of E1 had completed" in result["because"][0]
    assert f"prereg-v{1 if announced_in_time else 2} announced" in result["disclosures"][0]


def test_added_cells_run_alone_and_the_original_verdict_stays(ran):
    path = "experiments.E1.cells.0.seed"
    lock_addendum(ran, 2, f"changes: [{{path: {path}, from: [0, 1, 2], to: [0, 1], reason: R.}}]")
    result = answer(ran)
    assert (result["strata"][0]["n"], result["original"]["strata"][0]["n"]) == (2, 3)
    assert executions() == []


def test_addendum_repins_only_what_it_names(locked):
    locked.write("lib/bonus.py", "BONUS = 2.0\n")
    locked.write("prereg/v2.yaml", addendum(2))
    assert "lib/bonus.py" in locked.prereg("lock", "--yes", expect=1).text
    locked.write(
        "prereg/v2.yaml", addendum(2, "changes: [{path: pins.lib, from: a, to: b, reason: R.}]")
    )
    words = locked.prereg("lock", "--yes", expect=2).text.split('"')
    locked.edit("prereg/v2.yaml", "from: a, to: b", f'from: "{words[1]}", to: "{words[3]}"')
    locked.prereg("lock", "--yes")
    passes(locked)
    result = answer(locked)
    assert (result["standing"], result["tag"], gain(result)["value"]) == (
        "registered",
        "prereg-v2",
        2,
    )


def test_posthoc_arm_stands_beside_the_registered_result(committed):
    before = committed.read(RESULT)
    committed.prereg("run", "RQ1", "--posthoc", "strict", expect=2)
    committed.prereg("run", "RQ1", "--posthoc", "../x", "--reason", "R.", expect=2)
    arm = "--posthoc", "strict", "--reason", "A reviewer asked."
    result = answer(committed, *arm, "--set", "constants.threshold=2.5")
    assert (result["standing"], gain(result)["verdict"]) == ("posthoc", "refuted")
    assert "constants.threshold: registered 0.5, now 2.5" in result["because"]
    assert json.loads(committed.read("results/posthoc/strict/RQ1/result.json")) == result
    assert executions() == []
    committed.write("lib/bonus.py", "BONUS = 4.0\n")
    assert gain(answer(committed, *arm))["value"] == 4
    committed.git("restore", "lib")
    assert gain(answer(committed))["value"] == 1
    assert committed.read(RESULT) == before
    assert "A reviewer asked." in committed.prereg("verify").out


def test_pilot_is_on_record_and_never_counts(draft):
    assert "prereg lock" in draft.prereg("run", "RQ1", expect=1).text
    assert answer(draft, "--pilot")["standing"] == "pilot"
    passes(draft)
    assert "a pilot of E1" in draft.prereg("lock", "--yes").out
    draft.prereg("run", "RQ1", "--pilot", expect=1)
    result = answer(draft)
    assert result["standing"] == "seen_before_lock" and "pilot" in result["disclosures"][0]
    assert len(executions()) == 12


@pytest.mark.parametrize(
    ("stage", "standing"), [("locked", "registered"), ("ran", "amended_after_results")]
)
def test_withdrawn_tag(request, tmp_path, stage, standing):
    repo = request.getfixturevalue(stage)
    repo.prereg("withdraw", "prereg-v1", "--reason", "The wrong draft.")
    passes(repo)
    raise_threshold(repo)
    repo.commit()
    repo.prereg("lock", "--yes")
    result = answer(repo)
    assert (result["standing"], gain(result)["verdict"]) == (standing, "refuted")
    assert "withdrawn/prereg-v1" in repo.git("tag")
    repo.commit()
    assert "The wrong draft." in repo.clone(tmp_path / "clone").prereg("verify").out


def test_colleague_took_the_number_first(committed, tmp_path):
    clone = committed.clone(tmp_path / "clone")
    lock_addendum(committed, 2, "constants: {theirs: 1}")
    lock_addendum(clone, 2, "constants: {mine: 1}")
    clone.git("fetch", "-q", "--no-tags")
    caught(clone, "prereg withdraw prereg-v2")
    clone.prereg("withdraw", "prereg-v2", "--reason", "The number was taken.")
    clone.git("mv", "prereg/v2.yaml", "mine.yaml")
    clone.commit()
    clone.git("pull", "-q", "--no-rebase", "--no-edit", "--tags")
    passes(clone)
    lock_addendum(clone, 3, "constants: {mine: 1}")
    assert answer(clone)["standing"] == "registered"


def test_libraries_upgraded_in_mid_experiment(locked, monkeypatch):
    from prereg.workflow.running import measuring

    monkeypatch.setattr(measuring, "library_versions", lambda _: {"learner": "1.0"})
    monkeypatch.setenv("BREAK", "new 1")
    answer(locked, expect=4)
    monkeypatch.setattr(measuring, "library_versions", lambda _: {"learner": "2.0"})
    monkeypatch.delenv("BREAK")
    locked.prereg("retry", "--reason", "Upgraded.")
    result = answer(locked)
    assert (result["standing"], result["because"]) == (
        "deviated",
        ["E1 ran on learner 1.0 and 2.0."],
    )


LATE = """\
format: 1
version: 1
title: Synthetic ratings, yet to be collected
known_at_lock: Nothing.
constants: {threshold: 0.5}
data: {ratings: {path: ratings.csv, rows: 3}}
experiments: {E1: {kind: table, data: ratings}}
rules: {gain: {cases: [{verdict: supported, when: value > threshold}, {verdict: refuted}]}}
questions: {RQ1: {hypothesis: H., experiment: E1, estimates: {gain: mean(rating)}, rule: gain}}
"""


@pytest.fixture
def late(tmp_path, tally):
    repo = Repo.create(tmp_path / "late", {V1: LATE})
    repo.prereg("lock", "--yes")
    return repo


def test_late_table_is_pinned_only_at_its_registered_size(late):
    assert "waits for ratings.csv" in late.prereg("run", "RQ1", expect=2).text
    assert late.prereg("run", "--all", "--json", expect=4).json == []
    late.write("ratings.csv", "rating\n1\n2\n")
    late.prereg("run", "RQ1", expect=2)
    assert not events(late, "pinned")
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    result = answer(late)
    assert (result["standing"], gain(result)["value"]) == ("registered", 3)
    assert len(events(late, "pinned")) == 1
    late.write("ratings.csv", "rating\n1\n2\n9\n")
    caught(late, "ratings.csv")


def test_late_table_counts_as_results_once_it_has_arrived(late):
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    lock_addendum(late, 2, threshold_change(0.5, 5))
    result = answer(late)
    assert result["standing"] == "amended_after_results"
    assert (gain(result)["verdict"], gain(result["original"])["verdict"]) == (
        "refuted",
        "supported",
    )


def test_original_verdict_stays_when_its_table_is_replaced(late):
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    answer(late)
    (late.path / "ratings.csv").unlink()
    late.write("other.csv", "rating\n0\n0\n0\n")
    lock_addendum(
        late,
        2,
        "changes: [{path: data.ratings.path, from: ratings.csv, to: other.csv, reason: R.}]",
    )
    result = answer(late)
    assert (gain(result)["value"], gain(result["original"])["value"]) == (0, 3)


def test_added_question_cannot_retype_a_column_for_an_earlier_one(tmp_path):
    plan = LATE.replace(", rows: 3", "").replace("estimates:", "by: [site], estimates:")
    repo = Repo.create(tmp_path / "sites", {V1: plan, "ratings.csv": "site,rating\n07,1\n7,3\n"})
    repo.prereg("lock", "--yes")
    before = answer(repo)
    assert len(before["strata"]) == 2
    lock_addendum(
        repo, 2, "questions: {RQ2: {hypothesis: H., experiment: E1, estimates: {m: mean(site)}}}"
    )
    assert answer(repo) == before


def test_pilot_cannot_peek_at_locked_cells_under_a_new_name(locked):
    body = f"experiments: {{E2: {{like: E1}}}}\nquestions: {{RQ2: {MEAN % 'E2'}}}"
    locked.write("prereg/v2.yaml", addendum(2, body))
    assert "cells of E2 are locked" in locked.prereg("run", "RQ2", "--pilot", expect=1).text
    locked.edit("prereg/v2.yaml", "like: E1", "like: E1, cells: [{method: third, seed: 0}]")
    assert answer(locked, "--pilot", question="RQ2")["standing"] == "pilot"


def test_deviation_under_a_withdrawn_tag_pins_nothing(locked):
    locked.write("lib/bonus.py", "BONUS = 2.0\n")
    locked.prereg("deviate", "--reason", "A fix.")
    locked.prereg("withdraw", "prereg-v1", "--reason", "Too early.")
    locked.write("lib/bonus.py", "BONUS = 3.0\n")
    locked.prereg("lock", "--yes")
    passes(locked)
    assert gain(answer(locked))["value"] == 3


def test_late_data_that_changed_after_a_posthoc_look(late):
    late.write("ratings.csv", "rating\n0\n0\n0\n")
    answer(late, "--posthoc", "peek", "--reason", "Curious.")
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    assert answer(late)["standing"] == "deviated"


def test_withdrawal_remembers_late_data_that_were_committed(late):
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    late.commit()
    late.git("rm", "-q", "ratings.csv")
    late.prereg("withdraw", "prereg-v1", "--reason", "A mistake.")
    raise_threshold(late)
    late.prereg("lock", "--yes")
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    assert answer(late)["standing"] == "amended_after_results"


def test_announced_hypothesis_that_is_reversed_after_results(draft):
    draft.write(V1, draft.read(V1) + "  RQ2: {hypothesis: It falls., defined_in: 2}\n")
    draft.prereg("lock", "--yes")
    answer(draft)
    body = "changes: [{path: questions.RQ2.hypothesis, from: It falls., to: H., reason: R.}]\n"
    lock_addendum(draft, 2, body + f"questions: {{RQ2: {MEAN % 'E1'}}}")
    assert answer(draft, question="RQ2")["standing"] == "amended_after_results"


def test_amendment_after_a_pilot_of_nearly_the_same_cells(locked):
    command = '[python, -S, -u, score.py, "{method}", "{seed}"]'
    body = (
        f"experiments: {{E2: {{like: E1, command: {command}}}}}\nquestions: {{RQ2: {MEAN % 'E2'}}}"
    )
    locked.write("prereg/v2.yaml", addendum(2, body))
    answer(locked, "--pilot", question="RQ2")
    lock_addendum(locked, 2, threshold_change(0.5, 0.9))
    assert answer(locked)["standing"] == "amended_after_results"


def test_no_addendum_removes_a_question(draft):
    draft.write(V1, draft.read(V1) + f"  RQ2: {MEAN % 'E1'}\n")
    draft.prereg("lock", "--yes")
    change = f"changes: [{{path: questions.RQ2, from: {MEAN % 'E1'}, to: null, reason: R.}}]"
    draft.write("prereg/v2.yaml", addendum(2, change))
    assert "removes RQ2" in draft.prereg("lock", "--yes", expect=1).text
    draft.commit()
    draft.git("tag", "-a", "prereg-v2", "-m", "By hand")
    caught(draft, "removes RQ2")


def test_pilot_shows_why_a_cell_failed_and_tries_it_again(draft, monkeypatch):
    monkeypatch.setenv("BREAK", "new 1")
    assert "the instrument broke" in draft.prereg("run", "RQ1", "--pilot", expect=4).err
    monkeypatch.delenv("BREAK")
    assert gain(answer(draft, "--pilot"))["value"] == 1
    assert len(executions()) == 7


def test_deviation_follows_its_file_into_a_copied_experiment(draft):
    draft.write(V1, draft.read(V1) + "  RQ2: {hypothesis: H., defined_in: 2}\n")
    draft.prereg("lock", "--yes")
    draft.write("data/offsets.txt", "1\n2\n3\n")
    draft.prereg("deviate", "--reason", "Another export.")
    lock_addendum(draft, 2, f"experiments: {{E2: {{like: E1}}}}\nquestions: {{RQ2: {MEAN % 'E2'}}}")
    assert answer(draft, question="RQ2")["standing"] == "deviated"


def test_amendment_after_a_later_experiment_scouted_its_cells(locked):
    command = '[python, -S, -u, score.py, "{method}", "{seed}"]'
    body = f"experiments: {{E2: {{like: E1, command: {command}}}}}\n"
    lock_addendum(locked, 2, body + f"questions: {{RQ2: {MEAN % 'E2'}}}")
    answer(locked, question="RQ2")
    lock_addendum(locked, 3, threshold_change(0.5, 0.9))
    assert answer(locked)["standing"] == "amended_after_results"


def test_rule_changed_after_failures_that_left_logs_is_an_amendment(locked, monkeypatch):
    monkeypatch.setenv("NOISE", "no number")
    answer(locked, expect=4)
    monkeypatch.delenv("NOISE")
    lock_addendum(locked, 2, threshold_change(0.5, 0.9))
    locked.prereg("retry", "--reason", "Mended.")
    result = answer(locked)
    assert result["standing"] == "amended_after_results"
    assert "had failed and left logs" in result["because"][0]


def test_tag_made_by_hand_cannot_vouch_that_late_data_were_absent(late):
    late.write("prereg/v2.yaml", addendum(2, threshold_change(0.5, 5)))
    late.commit()
    late.git("tag", "-a", "prereg-v2", "-m", "By hand")
    late.write("ratings.csv", "rating\n1\n2\n6\n")
    assert "cannot show that ratings.csv had not arrived" in answer(late)["disclosures"][0]


def test_added_constant_does_not_reach_a_registered_program(draft, monkeypatch):
    extra = 'json.loads(os.environ["PREREG_CELL"]).get("extra", 0)'
    draft.edit("score.py", "+ BONUS *", f"+ (BONUS + {extra}) *")
    draft.prereg("lock", "--yes")
    monkeypatch.setenv("BREAK", "new 1")
    answer(draft, expect=4)
    monkeypatch.delenv("BREAK")
    lock_addendum(draft, 2, "constants: {extra: 3}")
    draft.prereg("retry", "--reason", "Mended.")
    result = answer(draft)
    assert (result["standing"], gain(result)["value"], len(executions())) == ("registered", 1, 7)
    draft.prereg("verify", "--rerun")
    assert gain(answer(draft, "--posthoc", "extra", "--reason", "With it."))["value"] == 4


def test_addendum_can_mend_a_rule_that_could_not_be_evaluated(late):
    late.write("ratings.csv", "score\n1\n2\n6\n")
    change = "{path: questions.RQ1.estimates.gain, from: mean(rating), to: mean(score), reason: R.}"
    lock_addendum(late, 2, f"changes: [{change}]")
    result = answer(late)
    assert (gain(result)["value"], result["original"]["verdict"]) == (3, "not_computed")
