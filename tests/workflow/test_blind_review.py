"""A blind review: nothing shows the true arms before `prereg unblind`. All data are synthetic."""

import hashlib
import json
from collections import Counter

import pytest
from prereg.engine.data.tables.shuffle import donors_for
from support import Repo

import prereg

PLAN = """\
format: 1
version: 1
title: A trial
known_at_lock: Nothing.
data:
  t: {path: data/t.csv, rows: 60, person: pid, blind: [arm]}
experiments:
  e: {kind: table, data: t}
rules:
  above: {cases: [{verdict: supported, when: low > 0}, {verdict: not_shown}]}
questions:
  H1:
    hypothesis: It helps.
    experiment: e
    where: age < 90
    arms: {a: {arm: a}, b: {arm: b}}
    estimates: {gain: mean(b.x) - mean(a.x)}
    interval: {method: t}
    rule: above
  Pooled:
    hypothesis: All get better.
    experiment: e
    estimates: {level: mean(x)}
    interval: {method: t}
    rule: above
"""
NARROWER = "{path: questions.H1.where, from: age < 90, to: age < 80, reason: The limit.}"
EFFECT = 7654.321
ARMS = "ab" * 30


def patients(arms=ARMS, outcomes=ARMS):
    rows = [
        f"p{i},{55 + i // 2},{arm},{i // 2 % 7 + EFFECT * (outcomes[i] == 'b')}\n"
        for i, arm in enumerate(arms)
    ]
    return "pid,age,arm,x\n" + "".join(rows)


def locked(path, plan=PLAN, files=None):
    repo = Repo.create(path, {"prereg/v1.yaml": plan, ".gitignore": "data/\n", **(files or {})})
    repo.prereg("lock", "--yes")
    return repo


@pytest.fixture
def trial(tmp_path):
    repo = locked(tmp_path / "trial")
    repo.write("data/t.csv", patients())
    return repo


def draft(repo, changes="", rest=""):
    head = "format: 1\nversion: 2\ntitle: After the review\nknown_at_lock: Pooled data.\n"
    repo.write("prereg/v2.yaml", f"{head}changes: [{changes}]\n{rest}")


def amend(repo, changes):
    repo.commit()
    draft(repo, changes)
    return repo.prereg("lock", "--yes").text


def result(repo, *options, question="H1"):
    return repo.prereg("run", question, "--json", *options).json


def gain(found):
    return found["strata"][0]["estimates"]["gain"]["value"]


def test_no_command_and_no_file_holds_a_trace_of_the_effect(trial):
    true_file = (trial.path / "data/t.csv").read_bytes()
    trial.write("data/copy.csv", true_file)
    posthoc = "run", "H1", "--posthoc", "peek", "--reason", "Curious."
    without = "--set", "data.t.blind=[]"
    refused = [
        ("run", "H1"),
        ("run", "Pooled"),
        ("run", "--all"),
        ("rows", "H1"),
        posthoc,
        (*posthoc, *without),
        (*posthoc, *without, "--set", "data.t.path=data/copy.csv"),
        (*posthoc, *without, "--set", "data.t.path=./data/t.*"),
    ]
    said = []
    for command in refused:
        ran = trial.prereg(*command, expect=None)
        assert ran.code and "prereg unblind" in ran.text, command
        said.append(ran.text)
    others = "run --all --blind", "plan", "status", "report", "verify", "diff", "render"
    said += [trial.prereg(*command.split()).text for command in others]
    said.append(trial.prereg("deviate", "--reason", "To see.", "data/t.csv", expect=2).text)
    trial.commit()
    second = (
        "data: {u: {path: data/t.csv, rows: 60, person: pid}}\n"
        "experiments: {f: {kind: table, data: u}}\n"
        "questions: {H2: {experiment: f, arms: {a: {arm: a}, b: {arm: b}},"
        " estimates: {gain: mean(b.x) - mean(a.x)}}}\n"
    )
    draft(trial, "{path: data.t.blind, from: [arm], to: [], reason: To see.}", second)
    for command in "plan", "run H2 --pilot", "lock --yes", "run --all", "run --all --blind":
        said.append(trial.prereg(*command.split(), expect=None).text)
    assert trial.prereg("status", "--json").json["tag"] == "prereg-v2"
    files = [
        path.read_bytes().decode(errors="replace")
        for folder in ("results", "prereg", "docs", ".git/prereg")
        for path in (trial.path / folder).rglob("*")
        if path.is_file()
    ]
    for trace in "7654.32", "7,654", hashlib.sha256(true_file).hexdigest()[:12]:
        assert not [text for text in said + files if trace in text]
    trial.prereg("unblind", "--yes")
    assert gain(result(trial)) == pytest.approx(EFFECT)


def test_a_review_is_the_same_whoever_had_which_arm(tmp_path):
    found = []
    for name, arms in ("true", ARMS), ("sorted", "a" * 30 + "b" * 30):
        repo = locked(tmp_path / name)
        repo.write("data/t.csv", patients(arms))
        shown = repo.prereg("run", "H1", "--blind").text
        ledger = "".join(path.read_text() for path in repo.path.glob("results/ledger/*"))
        [met] = [json.loads(line) for line in ledger.splitlines() if "met_blind" in line]
        found.append((shown, repo.read("results/blind/H1/result.json"), met["digest"]))
    assert found[0] == found[1] and json.loads(found[0][1])["standing"] == "blind"


def test_a_reviewed_corrected_and_amended_study_is_verified(trial):
    result(trial, "--blind")
    trial.edit("data/t.csv", "\np4,57,", "\np4,75,")
    result(trial, "--blind")
    assert "H1 will be amended_while_blind" in amend(trial, NARROWER)
    assert "--yes" in trial.prereg("unblind", expect=2).err
    assert prereg.unblind(folder=trial.path) == ["data/t.csv"]
    assert "already" in trial.prereg("unblind", "--yes").out
    found = result(trial)
    assert found["standing"] == "amended_while_blind" and found["original"]["tag"] == "prereg-v1"
    told = " ".join(found["disclosures"])
    assert "corrected while blind" in told and "true file was on the disk" in told
    assert result(trial, question="Pooled")["standing"] == "registered"
    assert "without --blind" in trial.prereg("run", "H1", "--blind", expect=2).err
    trial.prereg("report")
    table = trial.read("results/deviations.md")
    assert "Correction while blind" in table and "No, the study was blind" in table
    assert "blind/H1" not in trial.read("results/index.md")
    assert "blind review" not in trial.read("results/numbers.yml")
    trial.commit()
    assert trial.prereg("verify", "--json").json["verified"]


def test_a_review_hides_nothing_of_a_question_without_a_blind_column(trial):
    result(trial, "--blind", question="Pooled")
    amend(trial, "{path: questions.Pooled.where, from: null, to: age < 80, reason: The limit.}")
    trial.prereg("unblind", "--yes")
    assert result(trial, question="Pooled")["standing"] == "amended_after_results"


def test_unblinding_counts_on_another_branch(trial):
    trial.git("switch", "-qc", "peek")
    trial.prereg("unblind", "--yes")
    trial.commit()
    trial.git("switch", "-q", "main")
    assert "already" in trial.prereg("unblind", "--yes").out
    amend(trial, NARROWER)
    found = result(trial)
    assert found["standing"] == "amended_after_results"
    assert "still blind" not in " ".join(found["because"])


@pytest.mark.parametrize("is_unblinded", [False, True])
def test_a_withdrawal_neither_ends_nor_renews_the_blind(trial, is_unblinded):
    result(trial, "--blind")
    if is_unblinded:
        trial.prereg("unblind", "--yes")
    trial.prereg("withdraw", "prereg-v1", "--reason", "A mistake.")
    trial.commit()
    if not is_unblinded:
        peek = trial.prereg("run", "H1", "--pilot", "--set", "data.t.blind=[]", expect=2)
        assert "prereg unblind" in peek.err
    trial.prereg("lock", "--yes")
    trial.prereg("unblind", "--yes")
    standing = "amended_after_results" if is_unblinded else "amended_while_blind"
    assert result(trial)["standing"] == standing


def test_a_stand_in_serves_until_the_data_are_whole(tmp_path):
    plan = PLAN.replace("blind: [arm]", "blind: [arm], stand_in: dummy.csv")
    repo = locked(tmp_path, plan, {"dummy.csv": patients().replace("7654", "1000")})
    assert "dummy.csv stands in" in result(repo, "--blind")["because"][0]
    assert "has not arrived" in repo.prereg("unblind", "--yes", expect=2).err
    repo.write("data/t.csv", patients(ARMS[:50]))
    assert "has 50 rows" in repo.prereg("unblind", "--yes", expect=2).err
    repo.write("data/t.csv", patients())
    repo.prereg("unblind", "--yes")
    found = result(repo)
    assert found["standing"] == "registered" and gain(found) == pytest.approx(EFFECT)
    assert "No command met the true file" in " ".join(found["disclosures"])


def test_a_joined_list_is_shuffled_before_only_selects(tmp_path):
    entry = (
        "person: pid, join: {path: data/key.csv, key: pid}, only: {arm: [a, b]}, rename: {trt: arm}"
    )
    rows = [line.split(",") for line in patients().replace("arm", "trt").splitlines()]
    files = {
        "data/t.csv": "".join(f"{pid},{age},{x}\n" for pid, age, _, x in rows),
        "data/key.csv": "".join(f"{pid},{arm}\n" for pid, _, arm, _ in rows),
    }
    repo = locked(tmp_path, PLAN.replace("person: pid", entry), files)
    assert not json.loads(repo.read("prereg/v1.lock"))["pins"]
    assert abs(gain(result(repo, "--blind"))) < EFFECT / 2
    repo.prereg("unblind", "--yes")
    found = result(repo)
    assert found["standing"] == "registered" and gain(found) == pytest.approx(EFFECT)


def test_own_code_is_not_handed_the_true_file(tmp_path):
    code = "def peek(x):\n    return float(len(open('data/t.csv').read()))\n"
    own = "functions: {peek: 'own.py:peek'}\n    estimates: {level: peek(x)}\n"
    plan = PLAN[: PLAN.index("estimates: {level")] + own
    repo = locked(tmp_path, plan, {"own.py": code, "data/t.csv": patients()})
    assert str(len(patients())) not in repo.prereg("run", "Pooled", "--blind", expect=None).text
    repo.prereg("unblind", "--yes")
    level = result(repo, question="Pooled")["strata"][0]["estimates"]["level"]
    assert level["value"] == len(patients())


def test_a_tag_made_by_hand_pins_no_blind_file(tmp_path):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": PLAN, "data/t.csv": patients()})
    repo.git("tag", "-a", "prereg-v1", "-m", "By hand")
    assert "prereg unblind" in repo.prereg("run", "H1", expect=2).err


def test_pinned_data_cannot_be_made_blind(tmp_path):
    repo = locked(tmp_path, PLAN.replace(", blind: [arm]", ""), {"data/t.csv": patients()})
    draft(repo, "{path: data.t.blind, from: [], to: [arm], reason: Forgotten.}")
    assert "cannot be made blind" in repo.prereg("lock", "--yes", expect=1).err


def test_the_plan_and_the_forms_state_the_blinding(trial):
    trial.prereg("render")
    pages = [trial.prereg("render", "--form", form).out for form in ("osf", "aspredicted")]
    assert all("are blind in arm" in page for page in [trial.read("docs/PREREG.md"), *pages])


SAMPLE = """\
samples:
  usable:
    experiment: e
    size: 60
    order: [age]
    interims: {at: [20, 40], stop: H1.gain.verdict == 'supported', spending: pocock}
rules:"""
SEQUENTIAL = (
    PLAN[: PLAN.index("  Pooled")]
    .replace("rows: 60, ", "")
    .replace("    experiment: e", "    sample: usable")
    .replace("rules:", SAMPLE)
)
LATE_EFFECT = "a" * 20 + ARMS[20:]  # it shows from the second interim on


def arrive(repo, count):
    repo.write("data/t.csv", patients(ARMS[:count], LATE_EFFECT))
    return repo.prereg("run", "H1", expect=4).text + repo.prereg("status").text


def test_an_interim_decides_on_the_true_arms_while_all_stay_blind(tmp_path):
    repo = locked(tmp_path, SEQUENTIAL)
    said = arrive(repo, 26)
    assert said.count("26 of 60; the analysis at 20 went on") == 2
    assert result(repo, "--blind")["standing"] == "blind"
    assert "26 of 60" in repo.prereg("unblind", "--yes", expect=2).err
    amend(repo, NARROWER)
    said += arrive(repo, 44)
    assert said.count("the analysis at 40 says stop: run `prereg unblind`") == 2
    ledger = "".join(path.read_text() for path in repo.path.glob("results/ledger/*"))
    digest = hashlib.sha256((repo.path / "data/t.csv").read_bytes()).hexdigest()
    assert "3827" not in said and digest not in ledger and '"values"' not in ledger
    repo.prereg("unblind", "--yes")
    found = result(repo)
    assert found["standing"] == "amended_while_blind" and gain(found) == pytest.approx(EFFECT / 2)
    assert [(each["n"], each["stopped"]) for each in found["interims"]] == [(20, False), (40, True)]
    repo.commit()
    assert repo.prereg("verify", "--json").json["verified"]


def test_what_a_function_prints_at_an_interim_is_not_shown(tmp_path):
    code = "def apart(a, b):\n    d = b.mean() - a.mean()\n    print(d)\n    return d\n"
    plan = SEQUENTIAL[: SEQUENTIAL.index("    estimates:")].replace(", spending: pocock", "")
    plan = plan.replace("H1.gain.verdict == 'supported'", "H1.gain.value > 100")
    plan += "    functions: {apart: 'own.py:apart'}\n    estimates: {gain: 'apart(a.x, b.x)'}\n"
    repo = locked(tmp_path, plan, {"own.py": code})
    repo.write("data/t.csv", patients(ARMS[:26]))
    said = repo.spawn("run", "H1", expect=4).text
    assert "says stop" in said and "7654" not in said


def test_private_rows_stay_out_of_a_blind_result(trial):
    assert result(trial, "--blind")["private"]
    published = list(trial.path.glob("results/blind/H1/*.md"))
    assert published and not [path for path in published if "p59" in path.read_text()]


def test_a_stop_gives_the_verdict_away(tmp_path):
    repo = locked(tmp_path, SEQUENTIAL)
    arrive(repo, 44)
    assert "H1 will be amended_after_results" in amend(repo, NARROWER)


def test_a_stop_cannot_be_corrected_away(tmp_path):
    repo = locked(tmp_path, SEQUENTIAL)
    arrive(repo, 44)
    repo.write("data/t.csv", patients(ARMS, "a" * 60))
    repo.prereg("unblind", "--yes")
    found = result(repo)
    assert found["standing"] == "deviated" and "had said to stop" in " ".join(found["because"])


def test_a_typo_is_named_without_its_row_and_mended_before_unblinding(trial):
    trial.edit("data/t.csv", "p3,56,b", "p3,56,B")
    for command in ("run", "H1", "--blind"), ("unblind", "--yes"):
        said = trial.prereg(*command, expect=2).err
        assert "'B'" in said and "line" not in said
    trial.write("data/t.csv", patients())
    trial.prereg("unblind", "--yes")
    assert result(trial)["standing"] == "registered"


def test_a_trial_that_ends_short_is_unblinded_after_a_deviation(trial):
    trial.write("data/t.csv", patients(ARMS[:50]))
    assert "prereg deviate" in trial.prereg("unblind", "--yes", expect=2).err
    trial.prereg("deviate", "--reason", "The funding ended.")
    trial.prereg("unblind", "--yes")
    trial.prereg("deviate", "--reason", "It ended at 50.")
    assert result(trial)["standing"] == "deviated"


def dealt(values, people, counted=()):
    return [values[row] for row in donors_for(values, people, counted)]


def test_a_person_keeps_one_value_and_columns_move_together():
    people = [str(i) for i in range(30) for _ in range(1 + i % 3)]
    values = [("a", "0") if int(person) < 20 else ("b", "5") for person in people]
    pairs = set(zip(people, dealt(values, people), strict=True))
    assert Counter(value for _, value in pairs) == {("a", "0"): 20, ("b", "5"): 10}


def test_a_crossover_is_shuffled_within_people():
    people, values = [str(i // 2) for i in range(80)], [("a",), ("b",)] * 40
    found = dealt(values, people)
    orders = Counter(zip(found[::2], found[1::2], strict=True))
    assert orders.keys() == {(("a",), ("b",)), (("b",), ("a",))} and min(orders.values()) > 10


def test_one_more_person_is_not_given_away_by_the_counts():
    people, values = [str(i) for i in range(31)], [("a",), ("b",)] * 15
    assert dealt([*values, ("a",)], people, [30]) == dealt([*values, ("b",)], people, [30])
