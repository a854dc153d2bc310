"""Collecting to a size: the count, the pin, later arrivals, and interims on record."""

import json
from statistics import mean

import pytest
from support import Repo
from sweep import amend, locked
from trial import events

PLAN = """\
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
data:
  t: {path: data/t.csv, person: id}
experiments:
  E: {kind: table, data: t}
samples:
  usable:
    experiment: E
    size: 6
    order: [started]
    steps:
      - {keep: check == 'pass', reason: Failed the check}
rules:
  significant: {cases: [{verdict: shown, when: p < alpha}, {verdict: not_shown}]}
questions:
  Q:
    hypothesis: It helps.
    sample: usable
    estimates: {gain: mean(y)}
    interval: {method: t}
    test: {method: t}
    rule: significant
"""
WHOLE = "  R: {hypothesis: All., experiment: E, estimates: {gain: mean(y)}}\n"
INTERIMS = "size: 9\n    interims: {at: [3], stop: Q.gain.verdict == 'shown', spending: pocock}"
SEQUENTIAL = PLAN.replace("size: 6", INTERIMS)
PEOPLE = [(f"p{i:02}", i, "pass" if i % 4 else "fail", i * i % 7 - 1.25) for i in range(1, 17)]
REASON = "--reason", "The term ended."


def table(rows):
    return "id,started,check,y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def draft(tmp_path, plan=PLAN, files=None):
    files = {"prereg/v1.yaml": plan, ".gitignore": "data/\n", **(files or {})}
    return Repo.create(tmp_path / "study", files)


def collecting(tmp_path, plan=PLAN, files=None):
    return locked(draft(tmp_path, plan, files))


def count(repo, rows, question="Q"):
    repo.write("data/t.csv", table(rows))
    ran = repo.prereg("run", question, expect=4)
    return ran.out + ran.err


def answer(repo, rows=None, question="Q"):
    if rows:
        repo.write("data/t.csv", table(rows))
    return repo.prereg("run", question, "--json").json


def test_a_short_sample_gives_only_its_count(tmp_path):
    repo = collecting(tmp_path, PLAN + WHOLE)
    assert "0 of 6" in repo.prereg("run", "--all", expect=4).err
    assert "0 of 6" in count(repo, PEOPLE[3:4])  # who failed the check
    for question in "QR":
        assert count(repo, PEOPLE[:5], question) == "prereg: Still collecting usable: 4 of 6.\n"
    assert "usable: 4 of 6\n" in repo.prereg("status").out
    repo.prereg("rows", "Q", expect=4)
    for command in ("plan", "report", "verify"):
        assert "0.75" not in repo.prereg(command).out  # the mean so far
    assert not events(repo, "pinned") and not events(repo, "complete")
    found = answer(repo, PEOPLE[:9][::-1])
    assert found["standing"] == "registered"
    assert found["disclosures"] == ["data/t.csv arrived after the lock, as planned."]
    expected = mean([y for _, _, check, y in PEOPLE if check == "pass"][:6])
    assert found["strata"][0]["estimates"]["gain"]["value"] == pytest.approx(expected)
    assert answer(repo, question="R")["standing"] == "registered"
    repo.prereg("report")
    assert repo.read("results/index.md").count("as planned") == 1


@pytest.mark.parametrize("is_ignored", [True, False])
def test_later_arrivals_change_nothing(tmp_path, is_ignored):
    repo = collecting(tmp_path, files={} if is_ignored else {".gitignore": ""})
    repo.write("data/t.csv", table(PEOPLE[:8]))
    repo.commit()
    before = answer(repo)
    repo.prereg("report")
    repo.commit()
    repo.write("data/t.csv", table(PEOPLE[::-1]))
    if not is_ignored:
        repo.commit()
    repo.prereg("check")
    assert repo.prereg("verify").out.splitlines()[-1].startswith("Verified")
    assert answer(repo) == before
    assert repo.prereg("status", "--json").json["findings"] == []
    repo.prereg("rows", "Q")
    (repo.path / "results/Q/report.html").unlink()
    repo.prereg("report")
    assert json.loads(repo.read("results/Q/result.json")) == before


def test_a_question_on_the_whole_file_keeps_the_rows_that_were_pinned(tmp_path):
    repo = collecting(tmp_path, PLAN + WHOLE)
    answer(repo, PEOPLE[:8])
    assert answer(repo, PEOPLE)["standing"] == "registered"
    assert "as it was pinned" in repo.prereg("run", "R", expect=2).err
    assert answer(repo, PEOPLE[:8], "R")["strata"][0]["n"] == 8


@pytest.mark.parametrize(
    "rows",
    [[*PEOPLE, ("p00", 0, "pass", 1)], [("p01", 1, "pass", 9), *PEOPLE[1:]], PEOPLE[1:]],
    ids=["an earlier arrival", "a changed value", "one gone"],
)
def test_a_change_among_those_who_were_analysed_needs_a_deviation(tmp_path, rows):
    repo = collecting(tmp_path)
    answer(repo, PEOPLE[:8])
    repo.write("data/t.csv", table(rows))
    for command in (["run", "Q"], ["rows", "Q"], ["report"], ["verify"]):
        ran = repo.prereg(*command, expect=1)
        assert "not those who were analysed" in " ".join((ran.out + ran.err).split())
    assert not repo.prereg("status", "--json").json["on_plan"]
    repo.prereg("deviate", *REASON)
    assert answer(repo)["standing"] == "deviated"


def test_a_file_for_each_person_may_be_partial_at_the_lock(tmp_path):
    files = {f"data/{row[0]}.csv": table([row, row]) for row in PEOPLE}
    plan = PLAN.replace("data/t.csv", "data/*.csv").replace(
        "      - {keep",
        "      - {summarise: {y: mean(y)}, by: [id, started, check]}\n      - {keep",
    )
    repo = collecting(tmp_path, plan, dict(list(files.items())[:3]))
    assert "3 of 6" in repo.prereg("run", "Q", expect=4).err
    repo.write("data/p04.csv", "id,sta")  # it is being written
    repo.prereg("run", "Q", expect=2)
    for name in list(files)[:8]:
        repo.write(name, files[name])
    before = answer(repo)
    assert before["standing"] == "registered" and "begun to arrive" in before["disclosures"][0]
    for name, content in files.items():
        repo.write(name, content)
    repo.prereg("check")
    repo.prereg("verify")
    assert answer(repo) == before


def test_without_an_order_the_file_may_not_be_reordered(tmp_path):
    for name, rows, standing in ("a", PEOPLE, "registered"), ("b", PEOPLE[::-1], "deviated"):
        (tmp_path / name).mkdir()
        repo = collecting(tmp_path / name, PLAN.replace("    order: [started]\n", ""))
        count(repo, PEOPLE[:5])
        assert answer(repo, rows)["standing"] == standing


def test_stopping_short_is_a_deviation_even_before_any_run(tmp_path):
    repo = collecting(tmp_path)
    repo.write("data/t.csv", table(PEOPLE[:5]))
    repo.prereg("deviate", *REASON)
    found = answer(repo)
    assert (found["standing"], found["strata"][0]["n"]) == ("deviated", 4)
    repo.prereg("verify")


def test_a_smaller_size_once_people_have_come_is_an_amendment(tmp_path):
    repo = collecting(tmp_path)
    count(repo, PEOPLE[:5])
    amend(repo, {"samples.usable.size": (6, 4)})
    assert answer(repo)["standing"] == "amended_after_results"


def test_a_post_hoc_run_on_a_short_sample_is_a_look(tmp_path):
    repo = collecting(tmp_path)
    count(repo, PEOPLE[:5])
    ran = repo.prereg("run", "Q", "--posthoc", "early", *REASON)
    assert "will be `deviated`" in " ".join((ran.out + ran.err).split())
    found = answer(repo, PEOPLE)
    assert found["standing"] == "deviated"
    assert "grew after the post-hoc run `early` had analysed it" in str(found["because"])


def test_a_size_that_pinned_data_cannot_reach_is_refused(tmp_path):
    repo = collecting(tmp_path, files={"data/t.csv": table(PEOPLE[:8])})
    change = "{path: samples.usable.size, from: 6, to: 7, reason: More.}"
    addendum = f"format: 1\nversion: 2\ntitle: More\nknown_at_lock: All.\nchanges: [{change}]\n"
    repo.write("prereg/v2.yaml", addendum)
    assert "6 of 7" in repo.prereg("lock", "--yes", expect=2).err


def test_an_interim_goes_on_record_once_and_only_by_a_run(tmp_path):
    repo = collecting(tmp_path, SEQUENTIAL)
    repo.write("data/t.csv", table(PEOPLE[:5]))
    assert "usable: 4 of 9\n" in repo.prereg("status").out
    for rows in PEOPLE[:5], PEOPLE[:5], PEOPLE[:6]:
        assert "of 9; the analysis at 3 went on" in count(repo, rows)
    assert "5 of 9; the analysis at 3 went on" in repo.prereg("status").out
    found = answer(repo, PEOPLE)
    assert (found["standing"], [each["n"] for each in found["interims"]]) == ("registered", [3, 9])
    repo.prereg("report")
    assert repo.read("results/index.md").count("The analysis at 3 went on") == 1
    repo.prereg("verify")


def test_blind_data_are_counted_and_unblinding_pins_no_short_sample(tmp_path):
    repo = collecting(tmp_path, SEQUENTIAL.replace("person: id", "person: id, blind: [y]"))
    said = count(repo, PEOPLE[:5])
    assert "4 of 9; the analysis at 3 went on" in said
    assert "usable: 4 of 9; the analysis at 3 went on\n" in repo.prereg("status").out
    assert "4 of 9" in repo.prereg("unblind", "--yes", expect=2).err
    repo.prereg("deviate", "--reason", "The safety board asked.")
    repo.prereg("unblind", "--yes")
    assert "5 of 9; the analysis at 3 went on" in count(repo, PEOPLE[:6])
    found = answer(repo, PEOPLE)
    assert found["standing"] == "deviated" and "before its sample" in found["disclosures"][0]


def test_what_an_own_function_prints_at_an_interim_is_not_shown(tmp_path):
    own = "functions: {loud: 'own.py:loud'}\n    estimates: {gain: mean(y), also: "
    own += "{value: loud(y), interval: null, test: null, rule: null}}"
    code = "def loud(y):\n    print('SO FAR', y.mean())\n    return y.mean()\n"
    plan = SEQUENTIAL.replace("estimates: {gain: mean(y)}", own)
    repo = collecting(tmp_path, plan, {"own.py": code})
    for rows, code in (PEOPLE[:5], 4), (PEOPLE, 0):
        repo.write("data/t.csv", table(rows))
        said = repo.spawn("run", "Q", expect=code).text
        assert ("SO FAR" in said) == (code == 0)


@pytest.mark.parametrize("path", ["data/t.csv", "data/*.csv"])
def test_people_may_arrive_between_the_unblinding_and_the_run(tmp_path, path):
    plan = PLAN.replace("person: id", "person: id, blind: [y]").replace("data/t.csv", path)
    repo = collecting(tmp_path, plan)
    repo.write("data/t.csv", table(PEOPLE[:8]))
    repo.prereg("unblind", "--yes")
    found = answer(repo, PEOPLE)
    assert (found["standing"], found["strata"][0]["n"]) == ("registered", 6)
    repo.prereg("verify")


def test_nobody_may_come_before_those_of_an_interim(tmp_path):
    repo = collecting(tmp_path, SEQUENTIAL)
    count(repo, PEOPLE[:5])
    found = answer(repo, [*PEOPLE, ("p00", 0, "pass", -1)])
    assert found["standing"] == "deviated" and "first 3 of usable changed" in found["because"][0]


@pytest.mark.parametrize(
    ("step", "is_refused"),
    [
        ("{keep: y > mean(y)}", True),
        ("{add: {z: 'y - mean(y, per=check)'}}", True),
        ("{first: 9, by: [started]}", True),
        ("{first: 2, by: [y], per: [check]}", True),
        ("{function: 'steps.py:clean'}", True),
        ("{add: {z: 'y - mean(y, per=id)'}}", False),
        ("{first: 3, by: [started], per: [check]}", False),
    ],
)
def test_steps_before_the_cut_take_one_person_at_a_time(tmp_path, step, is_refused):
    repo = draft(tmp_path, PLAN.replace("    steps:\n", f"    steps:\n      - {step}\n"))
    said = repo.prereg("plan", expect=2 if is_refused else 0).err
    assert ("a later arrival" in " ".join(said.split())) == is_refused


def test_text_as_an_order_is_asked_about(tmp_path):
    rows = [(person, f"day {started}", check, y) for person, started, check, y in PEOPLE]
    repo = draft(tmp_path, files={"data/t.csv": table(rows)})
    assert "letter by letter" in " ".join(repo.prereg("lock", "--yes", expect=2).err.split())


@pytest.mark.parametrize(
    ("rows", "standing"),
    [
        (PEOPLE[:2] + PEOPLE[3:], "deviated"),
        ([("p00", 0, "pass", 1), *PEOPLE[::-1]], "registered"),
        (PEOPLE[:3] + PEOPLE[4:], "registered"),
    ],
    ids=["one who counted is gone", "more have come", "one who never counted is gone"],
)
def test_those_whom_status_has_counted_must_stay(tmp_path, rows, standing):
    repo = collecting(tmp_path)
    repo.write("data/t.csv", table(PEOPLE[:7]))
    assert "6 of 6" in repo.prereg("status").out
    assert not events(repo, "met")
    found = answer(repo, rows)
    assert found["standing"] == standing
    assert ("`status` had counted it" in str(found["because"])) == (standing == "deviated")
    repo.prereg("verify")


def as_files(rows):
    return {f"data/p{row[1]}.csv": table([row]) for row in rows}  # p10 sorts before p2


@pytest.mark.parametrize("gone", [None, "data/p2.csv", "data/p6.csv"])
def test_files_that_status_counted_in_turn_must_all_stay(tmp_path, gone):
    repo = collecting(tmp_path, PLAN.replace("data/t.csv", "data/*.csv"))
    for count in 3, 6, 9:
        for path, content in as_files(PEOPLE[:count]).items():
            repo.write(path, content)
        repo.prereg("status")
    if gone:
        (repo.path / gone).unlink()
    assert answer(repo)["standing"] == ("deviated" if gone else "registered")
    repo.prereg("verify")


def as_export(rows):
    return {"data/t.csv": table(rows[::-1])}


@pytest.mark.parametrize(
    ("saved", "later", "standing"),
    [
        (as_files, PEOPLE, "registered"),
        (as_export, PEOPLE, "registered"),
        (as_files, PEOPLE[1:], "deviated"),
        (as_export, [("p01", 1, "pass", 9), *PEOPLE[1:]], "deviated"),
    ],
)
def test_collection_may_be_finished_in_a_clone(tmp_path, saved, later, standing):
    repo = collecting(tmp_path, PLAN.replace("data/t.csv", "data/*.csv"))
    for name, content in saved(PEOPLE[:5]).items():
        repo.write(name, content)
    repo.prereg("run", "Q", expect=4)
    repo.commit()
    clone = repo.clone(tmp_path / "laptop")
    for name, content in saved(later).items():
        clone.write(name, content)
    assert answer(clone)["standing"] == standing


@pytest.mark.parametrize(
    ("plan", "met", "standing"),
    [
        (PLAN, [*PEOPLE[:3], PEOPLE[0]], "registered"),
        (PLAN.replace(", person: id", ""), [*PEOPLE[:3], PEOPLE[0]], "deviated"),
        (PLAN, [*PEOPLE[:3], PEOPLE[0], ("p01", 1, "pass", 9)], "deviated"),
    ],
    ids=["a copy of a person", "it may be someone else", "it may be another trial"],
)
def test_an_accidental_copy_may_be_removed(tmp_path, plan, met, standing):
    repo = collecting(tmp_path, plan)
    count(repo, met)
    assert answer(repo, PEOPLE + met[4:])["standing"] == standing


def test_an_empty_file_is_named_and_may_be_removed(tmp_path):
    repo = collecting(tmp_path, PLAN.replace("data/t.csv", "data/*.csv"), as_files(PEOPLE[:3]))
    repo.write("data/p99.csv", "")
    assert "usable: its data cannot be counted" in repo.prereg("status").out
    said = repo.prereg("run", "Q", expect=2).err
    assert "data/p99.csv is empty" in said and "Leave the file" not in said
    (repo.path / "data/p99.csv").unlink()
    assert answer(repo, PEOPLE[3:])["standing"] == "registered"


@pytest.mark.parametrize("saved", [as_files, as_export])
def test_a_size_may_be_raised_to_take_in_later_arrivals(tmp_path, saved):
    repo = collecting(tmp_path, PLAN.replace("data/t.csv", "data/*.csv"))
    for rows in PEOPLE[:7], PEOPLE[:10]:
        for name, content in saved(rows).items():
            repo.write(name, content)
        answer(repo)
    addendum = "format: 1\nversion: 2\ntitle: More\nknown_at_lock: All.\nchanges:\n"
    addendum += "  - {path: samples.usable.size, from: 6, to: 8, reason: More.}\n"
    repo.write("prereg/v2.yaml", addendum)
    said = repo.prereg("lock", "--yes", expect=2).err
    assert "8 of 8 on disk" in said
    repo.write("prereg/v2.yaml", addendum + said.splitlines()[-1] + "\n")
    found = answer(locked(repo))
    assert (found["standing"], found["strata"][0]["n"]) == ("amended_after_results", 8)
    repo.prereg("verify")


def test_after_an_early_unblinding_run_and_status_say_how_to_stop(tmp_path):
    repo = collecting(tmp_path, PLAN.replace("person: id", "person: id, blind: [y]"))
    repo.write("data/t.csv", table(PEOPLE[:5]))
    repo.prereg("deviate", *REASON)
    repo.prereg("unblind", "--yes")
    for command, code in (["status"], 0), (["run", "Q"], 4):
        ran = repo.prereg(*command, expect=code)
        assert "To stop here" in " ".join((ran.out + ran.err).split())


def test_the_staff_learn_that_an_interim_was_undecided(tmp_path):
    repo = collecting(tmp_path, SEQUENTIAL)
    said = "4 of 9; the analysis at 3 could not evaluate `stop`: undecided"
    constant = [(*row[:3], 1) for row in PEOPLE[:5]]
    assert count(repo, constant) == f"prereg: Still collecting usable: {said}.\n"
    assert said in repo.prereg("status").out


@pytest.mark.parametrize("plan", [SEQUENTIAL, PLAN.replace("id}", "id, rows: 9}")])
def test_a_blind_study_stops_short_with_one_deviation(tmp_path, plan):
    repo = collecting(tmp_path, plan.replace("person: id", "person: id, blind: [y]"))
    repo.write("data/t.csv", table(PEOPLE[:5]))
    assert "--stop-short" in repo.prereg("unblind", "--yes", expect=2).err
    repo.prereg("unblind", "--yes", "--stop-short", "The money ran out.")
    found = answer(repo)
    assert (found["standing"], found["strata"][0]["n"]) == ("deviated", 4)
    assert [each["reason"] for each in found["deviations"]] == ["The money ran out."]
    repo.prereg("verify")
