"""What `simulate` and `lock` warn of and refuse, and what a draft assumes."""

import json
import subprocess
import sys

import pytest
from asking import plan_of
from prereg.spec.scenarios.labels import label_problems
from support import Repo

PLAN = "prereg/v1.yaml"
ARMS = {"a": {"arm": "drug"}, "b": {"arm": "placebo"}}
GAIN = {"arms": ARMS, "estimates": {"g": "mean(a.y) - mean(b.y)"}, "test": {"method": "t"}}
ROWS = {"arm": ["placebo", "drug"], "ward": 4, "id": 8}
NOISE, CLUSTERED = "normal(0, 1)", "normal(0, 1) + normal(0, 0.3, per=[site, arm, ward])"
CONDITIONS = {"sig": "p < 0.05", "up": "p < 0.05 and value > 0", "holm": "p_adjusted < 0.05"}
CONDITIONS |= {"above": "low > 2", "below": "high < 1"}
RULES = {
    name: {"cases": [{"verdict": "yes_", "when": when}, {"verdict": "no_"}]}
    for name, when in CONDITIONS.items()
}


def study(tmp_path, questions, **scenario):
    plan = {
        "format": 1,
        "version": 1,
        "title": "Synthetic data",
        "known_at_lock": "Nothing.",
        "data": {name: {"path": f"{name}.csv", "rows": 64} for name in "de"},
        "experiments": {name.upper(): {"kind": "table", "data": name} for name in "de"},
        "rules": RULES,
        "questions": {k: {"experiment": "D", "rule": "sig"} | x for k, x in questions.items()},
    }
    plan |= {"scenarios": {"s": {"data": "d", "rows": ROWS} | scenario}} if scenario else {}
    return Repo.create(
        tmp_path, {PLAN: "".join(f"{k}: {json.dumps(x)}\n" for k, x in plan.items())}
    )


def warned(repo):
    """The estimates and families that get a warning."""
    ran = repo.prereg("simulate", "--json", "--workers", 1)
    return {line.split()[1] for line in ran.err.splitlines() if "in the scenario" in line}


@pytest.mark.parametrize("method", ["holm", "bh"])
def test_a_family_is_judged_as_a_whole(tmp_path, method):
    family = GAIN | {"by": ["site"], "adjust": {"method": method}, "rule": "holm"}
    sound = family | {"estimates": {"g": "mean(a.z) - mean(b.z)"}}
    repo = study(
        tmp_path,
        {"bad": family, "sound": sound},
        rows={"site": 6, **ROWS},
        # Under `bh`, true effects let some null be rejected in far more than 5% of runs.
        columns={"y": CLUSTERED, "z": f"{NOISE} + (2 if site > 3 and arm == 'drug' else 0)"},
        truth={"bad.g": 0, "sound.g": "2 if site > 3 else 0"},
        runs=1000,
    )
    assert warned(repo) == {"bad.(overall)"}


def test_gates_and_one_sided_tests(tmp_path):
    def on(column, **keys):
        return GAIN | {"estimates": {"g": f"mean(a.{column}) - mean(b.{column})"}} | keys

    gated = {"gate": "first.g.verdict == 'yes_'", "interval": {"method": "t"}}
    questions = {
        "first": GAIN,
        "second": on("y", **gated),  # whenever it is tested, it errs
        "open": on("c", **gated | {"gate": "first.g.value < 0.2"}),
        "inside": on("c", test={"method": "t", "alternative": "greater"}),
        "outside": on("c", test={"method": "t", "alternative": "less"}),
        "signed": on("c", rule="up"),
    }
    columns = {"y": NOISE, "site": 1, "c": f"{CLUSTERED} - 0.01 * (arm == 'drug')"}
    truth = {f"{name}.g": 0 if name in ("first", "second") else -0.01 for name in questions}
    repo = study(tmp_path, questions, columns=columns, truth=truth)
    assert warned(repo) == {"open.g", "inside.g", "signed.g"}
    assert "whose gate opened" in repo.prereg("simulate", "second", "--runs", 99).out


def model(method="linear", **keys):
    fit = {"method": method, "formula": "y ~ arm", "levels": {"arm": ["placebo", "drug"]}} | keys
    return {
        "models": {"m": fit},
        "estimates": {"g": "coef(m, 'arm[drug]')"},
        "test": {"method": "wald"},
    }


@pytest.mark.parametrize(
    ("question", "y", "message"),
    [
        (GAIN, "where(bernoulli(0.9998), normal(0, 1))", "y is missing for 1 of 32"),
        (model(), "where(bernoulli(0.9998), normal(0, 1))", "y is missing for 1 of 64"),
        (model("poisson"), "poisson(3) - bernoulli(0.2)", "must hold only whole numbers"),
        (GAIN, "normal(arm == 'Drug', 1)", "'arm' is never 'Drug'. Did you mean 'drug'?"),
    ],
)
def test_lock_refuses_what_is_no_matter_of_chance(tmp_path, question, y, message):
    repo = study(tmp_path, {"H": question}, columns={"y": y})
    assert message in repo.prereg("lock", "--yes", expect=2).err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sex in ['f', 'M']", "'sex' is never 'M'. Did you mean 'm'?"),
        ("'hihg' != band", "'band' is never 'hihg'. Did you mean 'high'?"),
        ("ward == 5", "'ward' is never 5. It holds 1, 2, 3, 4."),
        ("ward == 4 and band == 'low' and shape == 'steep' and z == 7 and ward < 9", None),
    ],
)
def test_labels_that_a_column_never_holds(text, expected):
    columns = {"sex": "choice('f', 'm')", "z": NOISE, "band": "cut(z, 'low', 0, 'high')", "x": text}
    scenario = {"data": "d", "given": {"shape": "flat"}, "rows": ROWS, "columns": columns}
    plan = plan_of({"estimates": {"e": "mean(x)"}}, scenarios={"s": scenario})
    found = [message for _, message in label_problems(plan, plan.scenarios["s"])]
    assert found == ([expected] if expected else [])


def test_another_size_than_the_registered_and_a_gate_without_a_scenario(tmp_path):
    later = GAIN | {"gate": "early.g.verdict == 'yes_'"}
    questions = {
        "H": GAIN | {"where": "not undefined(y)"},
        "early": GAIN | {"experiment": "E"},
        "later": later,
    }
    columns = {"y": "where(bernoulli(0.9), normal(0, 1))"}
    repo = study(tmp_path, questions, rows=ROWS | {"id": [8, 16]}, columns=columns, runs=2)
    size, cause = "makes 16 rows, and the plan registers 64", "later reads the result of early"
    shown = repo.prereg("simulate", "--report", "p.html", "--workers", 1)
    assert size in shown.out and cause in shown.err and size in repo.read("p.html")
    repo.prereg("render")
    assert size in repo.read("docs/PREREG.md")
    locked = repo.prereg("lock", "--yes").out
    assert size in locked and cause in locked and "failed" not in locked


def test_the_registered_size_is_marked(tmp_path):
    keys = {"given": {"n": [4, 8]}, "rows": ROWS | {"id": "n"}, "columns": {"y": NOISE}}
    shown = study(tmp_path, {"H": GAIN}, **keys).prereg("simulate", "--runs", 5).out
    assert " 32 " in shown and " 64* " in shown and "WARNING" not in shown


LOWERS = {"estimates": {"g": "marginal(m, arm='placebo') - marginal(m, arm='drug')"}}
RATIO = {"estimates": {"g": "exp(coef(m, 'arm[drug]'))"}, "interval": {"method": "wald"}}


@pytest.mark.parametrize(
    ("question", "mean", "text"),
    [
        (GAIN, (0.2, 0.8), "+ effect * (arm == 'drug')"),
        (
            GAIN | {"estimates": {"g": "mean(b.y) - mean(a.y)"}},
            (0.2, 0.8),
            "- effect * (arm == 'drug')",
        ),
        (model() | RATIO | LOWERS | {"rule": "above"}, (2, 6), "- effect * (arm == 'drug')"),
        (model("cox", event="died") | RATIO | {"rule": "below"}, (0.4, 0.8), "exp(effect"),
        (model("logistic") | RATIO | {"rule": "below"}, (0.4, 0.9), "-effect"),
        (model(errors="cluster", cluster="clinic"), (0.2, 0.8), "arm: cut(clinic % 2"),
    ],
)
def test_a_draft_has_its_effect_where_the_hypothesis_does(tmp_path, question, mean, text):
    repo = study(tmp_path, {"H": question})
    draft = repo.prereg("simulate", "--draft").out
    assert text in draft and ("per=clinic" in draft) == ("clinic" in text)
    repo.write(PLAN, (repo.read(PLAN) + draft.replace("[0, 0.5]", "0.5")).encode())
    (entry,) = repo.prereg("simulate", "--runs", 12, "--workers", 1, "--json").json
    assert mean[0] < entry["strata"][0]["estimates"]["g"]["mean"] < mean[1]


def test_a_library_prints_no_warning_at_its_first_import(tmp_path):
    repo = study(tmp_path, {"H": model("logistic")}, columns={"y": "arm == 'drug'"})
    command = [sys.executable, "-m", "prereg", "simulate", "--runs", "2", "--workers", "1"]
    ran = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
    assert "not_computed" in ran.stdout and "statsmodels" not in ran.stderr
