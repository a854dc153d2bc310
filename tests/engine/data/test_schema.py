"""A column has one type, and `lock` asks what the file leaves open. All data are synthetic."""

import json
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf
from support import Repo

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "id": np.arange(36) // 3,
        "arm": ["a", "b"] * 18,
        "hour": [f"{8 + n % 5:02}" for n in range(36)],
        "day": [date(2022, 1, 1) + timedelta(n * 7 % 23) for n in range(36)],
        "left": date(2022, 3, 1),
        "dummy": np.arange(36) // 2 % 2,
        "age": RNG.normal(40, 9, 36).round(),
        "smokes": ["yes", "no", "no"] * 12,
        "cured": ["Checked", "Unchecked", "Unchecked", "Checked", "Checked", "Checked"] * 6,
        "cured2": ["checked", "Unchecked"] * 18,
        "wave": [f"wave {n % 12}" for n in range(36)],
        "y": RNG.normal(size=36).round(2),
    }
)
ARM = "coef(m, 'arm[b]')"


def plan_text(question, steps=(), **data):
    return json.dumps(
        {
            "format": 1,
            "version": 1,
            "title": "Synthetic",
            "known_at_lock": "Nothing.",
            "data": {"d": {"path": "d.csv"} | data},
            "experiments": {"E": {"kind": "table", "data": "d"}},
            "samples": {"s": {"experiment": "E", "steps": steps}},
            "questions": {"Q": {"sample": "s"} | question},
        }
    )


def study(folder, question, steps=(), files=None, **data):
    usual = {
        "prereg/v1.yaml": plan_text(question, steps, **data),
        "d.csv": ROWS.to_csv(index=False),
    }
    return Repo.create(folder, usual | (files or {}))


def modelled(formula, value=ARM, method="linear", **keys):
    return {
        "models": {"m": {"method": method, "formula": formula} | keys},
        "estimates": {"e": value},
    }


def values(repo):
    repo.prereg("lock", "--yes")
    strata = repo.prereg("run", "Q", "--json").json["strata"]
    return [{name: each["value"] for name, each in s["estimates"].items()} for s in strata]


def ols(formula, term="arm[T.b]"):
    rows = ROWS.assign(days=[day.toordinal() for day in ROWS.day], h=ROWS.hour.astype(int))
    return pytest.approx(smf.ols(formula, rows).fit().params[term])


@pytest.mark.parametrize(
    ("question", "steps", "words"),
    [
        (modelled("y ~ arm + hour"), [], "dialect.types: {hour: text}"),
        (modelled("y ~ arm + h"), [{"add": {"h": "hour"}}], "dialect.types: {hour: text}"),
        (modelled("cured ~ arm", method="logistic"), [], "levels: {cured: [Checked, Unchecked]}"),
        (modelled("y ~ arm * dummy", "anova(m, 'arm')"), [], "only where 'dummy' is 0"),
        (modelled("y ~ arm * age", "anova(m, 'arm')"), [], "add: {age: age - mean(age)}"),
        ({"estimates": {"e": "kappa(cured, cured2)"}}, [], "differ only in letter case"),
        ({"estimates": {"e": "mean(ok)"}}, [{"add": {"ok": "cured == cured2"}}], "letter case"),
        ({"estimates": {"e": "mean(y)"}}, [{"first": 9, "by": ["wave"]}], "letter by letter"),
        ({"estimates": {"e": "mean(y)"}}, [{"first": 10}], "only some rows of a person"),
        ({"where": "age", "estimates": {"e": "mean(y)"}}, [], "stands as a condition"),
        (
            {"where": "two", "estimates": {"e": "mean(y)"}},
            [{"add": {"two": "dummy + 1"}}],
            "1 and 2",
        ),
        ({"where": "wave < 'wave 9'", "estimates": {"e": "mean(y)"}}, [], "letter by letter"),
        (modelled("y ~ arm * b", "anova(m, 'arm')"), [{"add": {"b": "age"}}], "{age: number}"),
        ({"where": "day > 2020", "estimates": {"e": "mean(y)"}}, [], "compared with a number"),
    ],
)
def test_lock_asks(tmp_path, question, steps, words):
    repo = study(tmp_path, question, steps, person="id")
    assert words in repo.prereg("lock", "--yes", expect=2).text
    assert not repo.git("tag")


@pytest.mark.parametrize(("kind", "formula"), [("text", "C(hour)"), ("number", "h")])
def test_the_registered_type_settles_it(tmp_path, kind, formula):
    repo = study(tmp_path, modelled("y ~ arm + hour"), dialect={"types": {"hour": kind}})
    assert values(repo) == [{"e": ols(f"y ~ arm + {formula}")}]


def test_each_operation_converts_for_itself(tmp_path):
    question = modelled("y ~ arm + hour + day", levels={"hour": ["08", "09", "10", "11", "12"]})
    question["estimates"] |= {
        "hours": "mean(hour)",
        "early": "mean(hour == '08')",
        "smokers": "mean(smokes)",
        "said": "mean(smokes == 'yes')",
        "stay": "mean(left - day)",
    }
    assert values(study(tmp_path, question)) == [
        {
            "e": ols("y ~ arm + C(hour) + days"),
            "hours": pytest.approx(ROWS.hour.astype(int).mean()),
            "early": pytest.approx(8 / 36),
            "smokers": pytest.approx(1 / 3),
            "said": pytest.approx(1 / 3),
            "stay": pytest.approx(np.mean([(date(2022, 3, 1) - day).days for day in ROWS.day])),
        }
    ]


def test_labels_pass_through_every_step(tmp_path):
    rows = pd.DataFrame({"g": [1, 2, 3] * 4, "ok": [1, 1, 1, 2] * 3, "y": range(12)})
    labels = {"g": {1: "Placebo", 2: "Drug", 3: "Therapy"}, "ok": {1: "Yes", 2: "No"}}
    pyreadstat.write_sav(rows, tmp_path / "d.sav", variable_value_labels=labels)
    steps = [
        {"function": "f.py:same"},
        {"keep": "not (not ok)"},
        {"add": {"group": "g"}},
        {"summarise": {"y": "mean(y)"}, "by": ["group"]},
    ]
    question = {
        "by": ["group"],
        "where": "group != 'Therapy'",
        "estimates": {"e": "mean(y) + group"},
    }
    files = {"f.py": "def same(rows):\n    return rows[::-1].reset_index(drop=True)\n"}
    repo = study(tmp_path, question, steps, files, path="d.sav")
    means = rows[rows.ok == 1].groupby("g").y.mean()
    assert values(repo) == [{"e": pytest.approx(means[code] + code)} for code in (2, 1)]
    strata = json.loads(repo.read("results/Q/result.json"))["strata"]
    assert [each["by"]["group"] for each in strata] == ["Drug", "Placebo"]


def test_files_whose_codes_differ_are_grouped_by_label(tmp_path):
    for name, labels in ("d1", {1: "Placebo", 2: "High"}), ("d2", {1: "High", 2: "Placebo"}):
        rows = pd.DataFrame({"g": [1, 2], "y": [label == "High" for label in labels.values()]})
        path = tmp_path / f"{name}.sav"
        pyreadstat.write_sav(rows.astype(float), path, variable_value_labels={"g": labels})
    repo = study(tmp_path, {"by": ["g"], "estimates": {"e": "mean(y * 1)"}}, path="d*.sav")
    repo.edit("prereg/v1.yaml", "y * 1", "y * g")
    assert "different labels" in repo.prereg("plan", expect=2).text
    repo.edit("prereg/v1.yaml", "y * g", "y")
    assert values(repo) == [{"e": 0}, {"e": 1}]


def test_a_step_keeps_dates_dates(tmp_path):
    steps = [{"summarise": {"last": "max(day) + 1", "y": "mean(y)"}, "by": ["id"]}]
    question = modelled("y ~ last", "predicted(m, last='2022-01-20')")
    question["where"] = "last >= '2022-01-18'"
    last = ROWS.groupby("id").agg(last=("day", "max"), y=("y", "mean"))
    last["days"] = [(day - date(2022, 1, 20)).days + 1 for day in last["last"]]
    expected = smf.ols("y ~ days", last[last.days >= -2]).fit().params["Intercept"]
    assert values(study(tmp_path, question, steps)) == [{"e": pytest.approx(expected)}]


def test_the_schema_is_shown_and_stored(tmp_path):
    repo = study(tmp_path, {"by": ["smokes"], "estimates": {"e": "mean(y)"}}, person="id")
    shown = repo.prereg("lock", "--yes").text
    assert "number: id, y\n  true/false: smokes\n  person: id" in shown
    [dialect] = json.loads(repo.read("prereg/v1.lock"))["dialects"].values()
    assert list(dialect["schemas"].values()) == [
        {"id": {"type": "number", "role": "person"}, "smokes": {"type": "boolean"}}
        | {"y": {"type": "number"}}
    ]


def addendum(kind):
    change = {"path": "data.d.dialect", "from": None, "to": {"types": {"hour": kind}}}
    head = {"format": 1, "version": 2, "title": "A type", "known_at_lock": "The file."}
    return json.dumps(head | {"changes": [change | {"reason": "Hours are categories."}]})


def test_late_data_are_asked_on_arrival_at_no_cost(tmp_path):
    plan = plan_text(modelled("y ~ arm + hour"), rows=36)
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": plan})
    repo.prereg("lock", "--yes")
    repo.write("d.csv", ROWS.to_csv(index=False))
    assert "dialect.types" in repo.prereg("run", "Q", expect=2).text
    repo.write("prereg/v2.yaml", addendum("text"))
    assert values(repo) == [{"e": ols("y ~ arm + C(hour)")}]
    assert json.loads(repo.read("results/Q/result.json"))["standing"] == "registered"


def test_another_type_after_a_result_is_no_spelling(tmp_path):
    question = modelled("y ~ arm + hour", "coef(m, 'hour[09]')")
    repo = study(tmp_path, question)
    values(repo)
    repo.write("prereg/v2.yaml", addendum("text"))
    repo.commit()
    values(repo)
    assert json.loads(repo.read("results/Q/result.json"))["standing"] == "amended_after_results"


def test_keys_count_the_people_whom_a_step_leaves_out(tmp_path):
    repo = study(tmp_path, {"estimates": {"e": "mean(y)"}}, [{"keep": "id > 1"}], person="id")
    values(repo)
    repo.prereg("report")
    keys = repo.prereg("report", "--keys").out
    assert "Q.flow.step1.left_out\t2\n" in keys and "Q.flow.step1.rows_left_out\t6\n" in keys
