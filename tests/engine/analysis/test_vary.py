"""Questions with `vary`. All data are synthetic."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from prereg.report.paper.keys import study_keys
from prereg.spec.compiled.depends import definition
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from prereg.spec.results.result import Result
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests
from support import Repo

PLAN = """format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
constants: {oldest: 50, margin: 0}
data:
  t: {path: t.csv, person: pid, private: false}
experiments:
  e: {kind: table, data: t}
samples:
  young:
    experiment: e
    steps: [{keep: age <= oldest, reason: Too old}]
rules:
  clear: {cases: [{verdict: shown, when: p_adjusted < alpha and value > margin}, {verdict: open}]}
  most: {cases: [{verdict: robust, when: wins > n / 2}, {verdict: fragile}]}
questions:
  H1:
    sample: young
    by: [site]
    vary:
      oldest: [45, 70]
      adjusted: ['1', age, age + shift]
    models:
      fit: {method: linear, formula: 'y ~ x + {adjusted}', levels: {shift: [late, early]}}
    estimates: {slope: "coef(fit, 'x')"}
    interval: {method: wald}
    test: {method: wald}
    adjust: {method: holm}
    rule: clear
    overall: {count: {wins: slope.verdict == 'shown'}, rule: most}
  H2: {sample: young, estimates: {mean_age: mean(age)}}
"""
H2 = "H2: {sample: young, estimates: {mean_age: mean(age)}}"
SCENARIO = """scenarios:
  confounded:
    experiment: e
    runs: 200
    rows: {site: [north, south], shift: [early, late], pid: 30}
    columns: {age: 'uniform(20, 60)', x: 'normal(0, 1)', y: '2 * x + normal(0, 1)'}
    truth: {H1.slope: 2}
"""


def text_with(*edits):
    text = PLAN
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


def plan_with(*edits):
    return load_plan({"prereg/v1.yaml": text_with(*edits).encode()})


def people():
    generator = np.random.default_rng(0)
    age, x = generator.integers(20, 80, 160), generator.normal(size=160)
    y = 0.45 * x + 0.03 * age + generator.normal(size=160)
    labels = {"site": ["north", "south"] * 80, "shift": ["early", "early", "late", "late"] * 40}
    return pd.DataFrame({"pid": range(160), "age": age, "x": x, "y": y, **labels})


def study(path, *edits, rows=None, more=""):
    table = (people() if rows is None else rows).to_csv(index=False)
    return Repo.create(path, {"prereg/v1.yaml": text_with(*edits) + more, "t.csv": table})


def result_of(repo, question="H1"):
    return json.loads(repo.read(f"results/{question}/result.json"))


def test_each_specification_is_a_stratum_with_its_own_sample(tmp_path):
    repo, rows = study(tmp_path), people()
    repo.prereg("lock", "--yes", accept_flaws=False)
    said = repo.prereg("run", "--all").out
    result, raw = result_of(repo), []
    assert len({str(stratum["by"]) for stratum in result["strata"]}) == 12
    for stratum in result["strata"]:
        by, slope = stratum["by"], stratum["estimates"]["slope"]
        own = rows[(rows.age <= by["oldest"]) & (rows.site == by["site"])]
        fit = ols(f"y ~ x + {by['adjusted']}", own).fit()
        expected = [fit.params["x"], *fit.conf_int().loc["x"], fit.pvalues["x"]]
        assert [slope[key] for key in ("value", "low", "high", "p")] == pytest.approx(expected)
        assert stratum["n"] == len(own)
        assert stratum["flow"][0]["rows"] == (rows.age <= by["oldest"]).sum()
        raw.append(fit.pvalues["x"])
    rejected, holm, *_ = multipletests(raw, method="holm")
    assert [s["estimates"]["slope"]["p_adjusted"] for s in result["strata"]] == pytest.approx(holm)
    assert result["ruling"]["given"] == {"wins": rejected.sum(), "n": 12}
    assert result_of(repo, "H2")["strata"][0]["n"] == (rows.age <= 50).sum()
    assert "slope (site=north) in 6 specifications: median" in said
    repo.prereg("report")
    assert "in 6 specifications" in repo.read("results/index.md")
    assert "adjusted = age + shift" in repo.read("results/H1/figures/specifications.svg")
    assert len(repo.read("results/H1/tables/flow.csv").splitlines()) == 1 + 6
    shown = pd.read_csv(io.StringIO(repo.prereg("rows", "H1").out))
    assert shown["vary.oldest"].value_counts().to_dict() == {
        oldest: (rows.age <= oldest).sum() for oldest in (45, 70)
    }
    repo.prereg("verify")


def test_a_paper_cites_one_specification_or_all(tmp_path):
    repo = study(tmp_path, ("    by: [site]\n", ""))
    repo.prereg("lock", "--yes")
    repo.prereg("run", "H1")
    keys = study_keys([Result.model_validate_json(repo.read("results/H1/result.json"))])["H1"]
    values = [stratum["estimates"]["slope"]["value"] for stratum in result_of(repo)["strata"]]
    summed_up = keys["specifications"]["slope"]
    assert float(summed_up["median"]) == pytest.approx(np.median(values), abs=1e-3)
    assert summed_up["count"] == "6"
    assert float(keys["oldest-45-adjusted-1"]["slope"]["value"]) == pytest.approx(values[0], 1e-3)
    assert "excluded" not in keys
    repo.prereg("render")
    page = repo.read("docs/PREREG.md")
    assert "6 specifications, one for each combination: oldest is 45 or 70" in page


def test_a_part_varies_a_constant_of_its_rule(tmp_path):
    rule = "  above: {cases: [{verdict: over, when: value > margin}, {verdict: under}]}\n"
    part = H2[:-1] + ", rule: above, parts: {wide: {vary: {margin: [0, 99]}}}}"
    repo = study(tmp_path, (H2, part), ("rules:\n", "rules:\n" + rule))
    repo.prereg("lock", "--yes")
    repo.prereg("run", "H2")
    wide = result_of(repo, "H2")["parts"]["wide"]
    assert [s["estimates"]["mean_age"]["verdict"] for s in wide["strata"]] == ["over", "under"]
    assert wide["flow"] and "flow" not in wide["strata"][0]


def test_private_data_keep_the_choices_and_withhold_a_figure_of_two(tmp_path):
    rows = people()
    rows.loc[:1, "age"] = 18
    edits = [("private: false", "private: true"), (H2, H2[:-1] + ", vary: {oldest: [18, 70]}}")]
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": text_with(*edits), ".gitignore": "t.csv\n"})
    repo.write("t.csv", rows.to_csv(index=False))
    assert "differ by one person" in " ".join(repo.prereg("lock", "--yes").text.split())
    repo.prereg("run", "H2")
    few, many = result_of(repo, "H2")["strata"]
    assert (few["by"], few["estimates"]["mean_age"]["value"]) == ({"oldest": 18}, None)
    assert many["estimates"]["mean_age"]["value"] == pytest.approx(rows.age[rows.age <= 70].mean())


def test_lock_names_the_specification_that_fails(tmp_path):
    repo = study(tmp_path, ("[45, 70]", "[45, 5]"))
    assert "oldest" in repo.prereg("lock", "--yes", expect=2).err
    repo.write("prereg/v1.yaml", text_with(("y ~ x + {adjusted}", "y ~ {a} + {b} + {adjusted}")))
    repo.edit("prereg/v1.yaml", "    vary:\n", "    vary:\n      a: [x, '1']\n      b: [x, '1']\n")
    said = " ".join(repo.prereg("lock", "--yes", expect=2).err.split())
    assert "has no term 'x'" in said and "a = '1', b = '1'" in said


def test_lock_names_a_flaw_once(tmp_path):
    repo = study(tmp_path, rows=people().assign(pid=np.arange(160) // 8))
    said = " ".join(repo.prereg("plan").text.split())
    assert said.count("H1, slope") == 1 and "and 11 more" in said


def test_simulate_gives_each_specification_its_own_rows(tmp_path):
    repo = study(tmp_path, ("[45, 70]", "[40, 70]"), ("person: pid, ", ""), more=SCENARIO)
    entries = repo.prereg("simulate", "--runs", 20, "--json").json
    strata = next(entry for entry in entries if entry["question"] == "H1")["strata"]
    assert len(strata) == 12
    errors = {oldest: [] for oldest in (40, 70)}
    for stratum in strata:
        slope = stratum["estimates"]["slope"]
        assert slope["mean"] == pytest.approx(2, abs=0.2)
        errors[stratum["by"]["oldest"]].append(slope["bias_error"])
    assert np.mean(errors[40]) > 1.1 * np.mean(errors[70])  # on half as many rows


def test_vary_is_in_the_definition_and_the_value_that_it_replaces_is_not():
    registered = definition(plan_with(), "H1")
    assert definition(plan_with(("[45, 70]", "[45, 71]")), "H1") != registered
    assert definition(plan_with(("oldest: 50", "oldest: 51")), "H1") == registered


SIZED = "    experiment: e\n    size: 40\n    order: [pid]\n"
INTERIMS = SIZED + "    interims: {at: [20], stop: H2.mean_age > 1}\n"
PROGRAM = "  e: {kind: command, command: [run, '{oldest}'], measures: [age, x, y], timeout: 9"
PROGRAM += ", labels: [site, shift]}\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("oldest: [45, 70]", "odlest: [45]", "'odlest' is no constant.*oldest"),
        ("{oldest: 50, ", "{", "Give it a value under `constants`"),
        ("age <= oldest", "age <= 60", "Nothing in H1 or its sample reads 'oldest'"),
        ("[45, 70]", "[45, 45.0]", "each of them once"),
        ("[45, 70]", "[]", "at least one value"),
        ("[45, 70]", "45", "vary.oldest"),
        ("[45, 70]", str(list(range(1400))), "4,200 specifications, and the limit is 4,096"),
        ("x + {adjusted}", "x + {adjustd}", "not under `vary`"),
        ("'1', age,", "'1', 'age +',", r"With oldest = 45, adjusted = 'age \+'"),
        ("by: [site]", "by: [adjusted]", "also a column under `by`"),
        ("wins > n / 2", "wins > oldest", "rule of `overall`"),
        ("    experiment: e\n", SIZED, "counts towards the `size` of young"),
        ("    experiment: e\n", INTERIMS, "has `interims`"),
        ("  e: {kind: table, data: t}\n", PROGRAM, "sets the cells of e"),
        (H2, "H2: {from: {question: H1}, estimates: {m: mean(value)}}", "H1 has `vary`"),
        (H2, H2[:-1] + ", by: [site], gate: H1.slope > 0}", "for each specification"),
    ],
)
def test_mistakes(old, new, message):
    with pytest.raises(BadInput, match=message):
        plan_with((old, new))
