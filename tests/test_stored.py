"""What a release has stored opens in every later one. The bundle is never made anew."""

import json
import os
import shutil

import jsonschema
import pytest
from prereg.spec.json_schemas import schema
from prereg.spec.stored import resolved
from support import PROJECT, Repo
from trial import FILES, events

import prereg

BUNDLES = {
    # Synthetic: a table, a program and a stream, with a retry, a deviation and an amendment.
    "format-1": {"RQ1": "amended_after_results", "ratings": "registered", "delay": "deviated"},
    # Synthetic: a scan and temporal experiments with most optional keys, late data and a pilot.
    "format-1-kinds": dict.fromkeys(["refits", "monitors", "ratings", "sites"], "registered")
    | dict.fromkeys(["stability", "leakage"], "amended_after_results"),
}
# It was defined after its cells had run, and the first release let its announcement excuse that.
# Its test is per window, while the first release's interval took each seed for a unit of its own.
CORRECTED = {"leakage": {"standing", "gap.low", "gap.high", "gap.verdict"}}


@pytest.fixture(scope="module")
def later_release(tmp_path_factory):
    """The environment of a copy of the source in which every model has one more key."""
    folder = tmp_path_factory.mktemp("release")
    for name in "prereg", "commands", "workflow", "report", "engine", "guard", "spec":
        shutil.copytree(PROJECT / name, folder / name)
    shutil.copy(PROJECT / "cli.py", folder)
    added = '    later: int = Field(7, description="A key of a later release.")\n'
    base = Repo(folder)
    base.edit("spec/base.py", "(BaseModel):\n", f"(BaseModel):\n{added}")
    base.edit("spec/base.py", "from pydantic import ", "from pydantic import Field, ")
    env = os.environ | {"PYTHONPATH": str(folder)}
    definitions = base.spawn("schema", env=env).json["$defs"]
    assert all("later" in model["properties"] for model in definitions.values())
    return env


def cloned(bundle, folder):
    Repo(folder).git("clone", "-q", "-b", "main", str(PROJECT / f"tests/{bundle}.bundle"), "study")
    return Repo(folder / "study")


@pytest.mark.parametrize("with_more_keys", [False, True])
@pytest.mark.parametrize("bundle", BUNDLES)
def test_study_written_by_format_1(tmp_path, bundle, with_more_keys, later_release):
    repo, env = cloned(bundle, tmp_path), later_release if with_more_keys else None
    code = 3 if CORRECTED.keys() & BUNDLES[bundle].keys() else 0
    report = repo.spawn("verify", "--json", env=env, expect=code).json
    assert {row["question"]: (row["state"], row["standing"]) for row in report["questions"]} == {
        question: ("needs a correction" if question in CORRECTED else "recomputes", standing)
        for question, standing in BUNDLES[bundle].items()
    }
    started = len(events(repo, "started"))
    repo.spawn("run", "--all", env=env)
    assert len(events(repo, "started")) == started
    corrections = events(repo, "correction")
    assert {
        each["folder"]: {row[0] for row in each["figures"] if not row[0].startswith("model ")}
        for each in corrections
    } == {
        f"results/{question}": CORRECTED[question]
        for question in CORRECTED.keys() & BUNDLES[bundle].keys()
    }


# Synthetic, written by commit 5156301: every kind of step, four kinds of model, stages, private,
# late and sealed data, a pilot, a post-hoc arm, a deviation and an addendum. Its columns hold `08`,
# yes and no, dates, `NA` and labelled SPSS codes. The branch `private` has what git ignores.
SAMPLES = "format-1-samples"
SAMPLES_OFF_PLAN = {"piloted": "seen_before_lock", "late": "deviated"}
SAMPLES_OFF_PLAN["sites"] = "amended_after_results"
# By question: the figures that a later release corrects.
SAMPLES_CORRECTED = {
    # `mean(hour)` had turned the model's hours into a line.
    "hours_counted": {"gain.value", "gain.low", "gain.high"},
    # The plan names no `person`, so nothing shows that its ward holds several people.
    "patients": {"figures that are now withheld"},
}


def test_study_with_samples_models_and_private_data(tmp_path):
    repo = cloned(SAMPLES, tmp_path)
    repo.git("restore", "--source=origin/private", "data/clinic.csv", "results/private.local")
    questions = prereg.load(folder=repo.path).questions
    assert len(questions) == 16

    report = repo.prereg("verify", "--rerun", "--json", expect=3 if SAMPLES_CORRECTED else 0).json
    assert {row["question"]: (row["state"], row["standing"]) for row in report["questions"]} == {
        question: (
            "needs a correction" if question in SAMPLES_CORRECTED else "recomputes",
            SAMPLES_OFF_PLAN.get(question, "registered"),
        )
        for question in questions
    }

    started = len(events(repo, "started"))
    repo.prereg("run", "--all")
    assert len(events(repo, "started")) == started
    corrections = events(repo, "correction")
    assert {
        each["folder"]: {row[0] for row in each["figures"] if not row[0].startswith("model ")}
        for each in corrections
    } == {f"results/{question}": figures for question, figures in SAMPLES_CORRECTED.items()}


def test_a_later_key_changes_no_lock_record(tmp_path, later_release):
    records = []
    for name, env in ("now", None), ("later", later_release):
        repo = Repo.create(tmp_path / name, FILES)
        repo.spawn("lock", "--yes", env=env)
        records.append(repo.read("prereg/v1.lock"))
    assert records[0] == records[1]


@pytest.mark.parametrize("bundle", [*BUNDLES, SAMPLES])
def test_a_plan_resolves_as_format_1_recorded_it(tmp_path, bundle):
    repo = cloned(bundle, tmp_path)
    record = json.loads(max(repo.path.glob("prereg/v*.lock")).read_bytes())
    assert json.dumps(resolved(prereg.load(folder=repo.path))) == json.dumps(record["resolved"])


@pytest.mark.parametrize("study", ["bookings", "demo", "stability"])
def test_shipped_results_follow_the_schema(study):
    results = list((PROJECT / "results" / study).glob("*/result.json"))
    assert results
    validator = jsonschema.Draft202012Validator(schema("result"))
    validator.check_schema(validator.schema)
    for path in results:
        validator.validate(json.loads(path.read_bytes()))
