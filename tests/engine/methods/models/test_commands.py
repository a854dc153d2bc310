"""Models at `lock`, in `verify` and on private data. The data are synthetic."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from prereg.engine.analysis.models import fit as fitting
from prereg.spec.expressions.models.formula import parse_formula, term_name
from support import Repo

PLAN = """\
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
data: {d: {path: d.csv}}
experiments: {E: {kind: table, data: d}}
rules: {r: {cases: [{verdict: shown, when: value > 0.0}, {verdict: not_shown}]}}
questions:
  Q:
    experiment: E
    models:
      fit:
        method: linear
        formula: score ~ arm + age + mood
        levels: {arm: [usual, novel]}
    estimates:
      gain: coef(fit, 'arm[novel]')
    interval: {method: wald}
    rule: r
"""
RNG = np.random.default_rng(3)
DATA = "score,arm,age,mood,person\n" + "".join(
    f"{RNG.normal() + i // 4 % 3:.3f},{['usual', 'novel'][i % 2]},{RNG.integers(20, 60)},"
    f"{['calm', 'happy', 'tense'][i % 3]},secret{i // 4}\n"
    for i in range(48)
)
MIXED = ("age + mood", "age + (1 | person)")


def study(path, *edits, files=None):
    repo = Repo.create(path, {"prereg/v1.yaml": PLAN, "d.csv": DATA} | (files or {}))
    for old, new in edits:
        repo.edit("prereg/v1.yaml", old, new)
    return repo


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("'arm[novel]'", "'amr[novel]'", "17:13", "no term 'amr'. Did you mean 'arm'?"),
        ("'arm[novel]'", "'arm[novle]'", "17:13", "Did you mean 'novel'?"),
        ("'arm[novel]'", "'arm[usual]'", "17:13", "is the reference"),
        ("'arm[novel]'", "'arm'", "17:13", "'arm[novel]'"),
        ("'arm[novel]'", "'mood[hapy]'", "17:13", "Did you mean 'mood[happy]'?"),
        ("coef(fit, 'arm[novel]')", "marginal(fit, mood='tens')", "17:13", "Did you mean 'tense'?"),
        ("coef(fit, 'arm[novel]')", "marginal(fit, mod='calm')", "17:13", "Did you mean 'mood'?"),
        ("coef(fit,", "coef(fitt,", "17:13", "Did you mean 'fit'?"),
        ("coef(fit, 'arm[novel]')", "coef(fit, 'age') ** 2", "17:13", "`wald` needs"),
        ("coef(fit, 'arm[novel]')", "predicted(fit, age=3)", "17:13", "`wald` needs"),
        ("[usual, novel]", "[usul, novel]", "15:24", "never 'usul'. Did you mean 'usual'?"),
        ("novel]}", "novel], mood: [calm, happy]}", "15:45", "does not list"),
        ("{arm: [", "{amr: [", "15:23", "Did you mean 'arm'?"),
        ("+ age", "+ agee", "14:18", "Did you mean 'age'?"),
        ("rule: r", "test: {method: permutation, shuffle: age}", "17:13", "does not test it"),
        ("+ age", "+ log(age)", "14:18", "calls no function"),
        ("+ age", "+ age ^ 2", "14:18", "'^' out of place"),
        ("+ age", "+ (age", "14:18", "ends too soon"),
        ("linear", "logistic", "14:18", "only 0 and 1"),
        ("linear", "cox", "13:17", "needs `event`"),
        ("linear", "linear\n        cluster: person", "14:18", "belongs to `errors: cluster`"),
        ("linear", "linear\n        fallback: [score ~ age]", "18:13", "has no term 'arm'"),
    ],
)
def test_lock_places_a_mistake(tmp_path, old, new, place, words):
    text = " ".join(study(tmp_path, (old, new)).prereg("lock", "--yes", expect=2).text.split())
    assert f"prereg/v1.yaml:{place}" in text
    assert words in text


def test_a_linear_model_imports_no_optimiser(tmp_path):
    repo = study(tmp_path)
    repo.prereg("lock", "--yes")
    script = "import sys; from prereg.cli import main; main(['run', 'Q']); print(*sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=repo.path, text=True)
    assert "Standing: registered" in said
    assert not {"scipy.optimize", "scipy.stats", "statsmodels"} & set(said.split())


def test_a_bootstrap_may_not_ignore_the_groups(tmp_path):
    repo = study(tmp_path, MIXED, ("wald", "bootstrap"))
    assert "cluster: person" in " ".join(repo.prereg("lock", "--yes", expect=2).text.split())


@pytest.mark.parametrize(
    ("terms", "warns"), [("age", True), ("age + (1 | person)", False), ("person", False)]
)
def test_plan_warns_of_people_that_the_model_ignores(tmp_path, terms, warns):
    repo = study(tmp_path, ("age + mood", terms), ("path: d.csv", "path: d.csv, person: person"))
    assert ("rows repeat" in repo.prereg("plan").text) == warns


@pytest.mark.parametrize(
    ("within", "interval", "warns"),
    [
        ("person", "bootstrap", True),
        ("person", "bootstrap, cluster: person", False),
        ("person", "wald", False),
        ("site", "bootstrap", False),
    ],
)
def test_plan_warns_of_a_bootstrap_that_breaks_matched_sets(tmp_path, within, interval, warns):
    header, *rows = DATA.splitlines()
    data = "\n".join([f"{header},died,site", *(f"{r},1,{i // 24}" for i, r in enumerate(rows))])
    cox = ("linear", f"cox\n        event: died\n        within: {within}")
    edits = cox, ("score ~ arm + age + mood", "age ~ arm"), ("wald", interval)
    said = " ".join(study(tmp_path, *edits, files={"d.csv": data}).prereg("plan").text.split())
    assert ("small groups of" in said) == warns


def test_plan_warns_of_an_aliased_term(tmp_path):
    repo = study(tmp_path, files={"d.csv": re.sub(r",\d\d,", ",40,", DATA)})
    assert "'age' is aliased" in " ".join(repo.prereg("plan").text.split())


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("a * b * c - a:b:c", "intercept a b c a:b a:c b:c"),
        ("b:a + a - 1", "a b:a"),
        ("0 + (a + b) / c", "a b a:b:c"),
        ("(a + b):(c + 1) + (1 | g)", "intercept a b a:c b:c"),
    ],
)
def test_terms_are_in_the_order_of_r(formula, terms):
    assert list(map(term_name, parse_formula(f"y ~ {formula}").terms)) == terms.split()


def on_another_machine(monkeypatch, factor, fit=fitting.fit_or_limit):
    def moved(matrices):
        fitted = fit(matrices)
        return replace(fitted, coefficients=fitted.coefficients * factor)

    monkeypatch.setattr(fitting, "fit_or_limit", moved)


@pytest.mark.parametrize(
    ("edits", "factor", "code"), [([MIXED], 1 + 1e-6, 0), ([MIXED], 1.01, 1), ([], 1 + 1e-6, 1)]
)
def test_verify_allows_only_an_iterative_fit_to_differ(tmp_path, monkeypatch, edits, factor, code):
    repo = study(tmp_path, *edits)
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all")
    on_another_machine(monkeypatch, factor)
    repo.prereg("verify", expect=code)


def test_verify_allows_nothing_across_a_verdict(tmp_path, monkeypatch):
    value = ran(study(tmp_path / "first", MIXED))["estimates"]["gain"]["value"]
    repo = study(tmp_path / "second", MIXED, ("> 0.0", f"> {value * (1 + 5e-7)!r}"))
    ran(repo)
    on_another_machine(monkeypatch, 1 + 1e-6)
    assert "verdict" in repo.prereg("verify", expect=1).text


def ran(repo):
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all")
    return json.loads(repo.read("results/Q/result.json"))["strata"][0]


def test_private_labels_stay_out_of_the_record(tmp_path):
    repo = study(tmp_path, ("mood", "person"), files={".gitignore": "d.csv\n"})
    assert [*ran(repo)["models"]["fit"]["coefficients"]] == ["intercept", "arm[novel]", "age"]
    repo.commit()
    assert "secret" not in repo.git("log", "-p", "--all")
    repo.prereg("verify")


def test_a_private_row_is_not_given_away_by_its_own_coefficient(tmp_path):
    files = {".gitignore": "d.csv\n", "d.csv": DATA + "7.125,rare,30,calm,secret0\n"}
    edits = ("novel]}", "novel, rare]}"), (" + age + mood", "")
    fit = ran(study(tmp_path, *edits, files=files))["models"]["fit"]
    assert (fit["coefficients"], "withheld" in fit["reason"]) == ({}, True)


@pytest.mark.parametrize(("weight", "is_withheld"), [(30, False), (10**12, True)])
def test_a_private_row_is_not_given_away_by_its_weight(tmp_path, weight, is_withheld):
    files = {".gitignore": "d.csv\n", "d.csv": DATA + f"7.125,novel,{weight},calm,secret0\n"}
    edit = " + age + mood", "\n        weights: age\n        errors: classical"
    fit = ran(study(tmp_path, edit, files=files))["models"]["fit"]
    assert (not fit["coefficients"]) == is_withheld
