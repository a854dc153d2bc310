"""What a plan may say of its methods, and what `lock` refuses. The data are synthetic."""

import numpy as np
import pytest
from asking import ask, estimate, flaws, plan_of, weaknesses
from prereg.spec.compiled.depends import definition
from prereg.spec.errors import BadInput
from scipy import stats
from support import Repo

X = np.random.default_rng(2).normal(0.5, 1, 12).round(2)
DATA = {"x": X, "y": X**2, "g": list("ab") * 6, "id": np.arange(12) // 2, "se": X + 9}
ARMS = {"arms": {"a": {"g": "a"}, "b": {"g": "b"}}}
PAIRED = ARMS | {"units": ["id"]}
GAP = "mean(a.x) - mean(b.x)"


def rule(when):
    return {"r": {"cases": [{"verdict": "yes", "when": when}, {"verdict": "no"}]}}


def with_test(method, **settings):
    return {"test": {"method": method, **settings}}


def with_model(formula, **settings):
    return with_test("wald") | {
        "models": {"m": {"method": "linear", "formula": formula, **settings}}
    }


def with_interval(method, **settings):
    return {"interval": {"method": method, **settings}}


@pytest.mark.parametrize(
    ("value", "question", "message"),
    [
        ("mean(x)", with_test("delong"), "needs an estimate written as auc"),
        ("kendall(x, y)", with_test("t"), "needs an estimate written as"),
        ("mean(x)", with_interval("fisher_z"), "needs an estimate written as pearson"),
        ("mean(x)", with_interval("own"), "under `functions`"),
        ("mean(x)", with_test("corrected_t"), "`test_share` is missing"),
        ("mean(x > 0)", with_test("binomial"), "needs `against` between 0 and 1"),
        ("auc(x, y > 1)", with_test("delong"), "0.5 for chance"),
        ("pearson(x, y)", with_test("t", against=1), "between -1 and 1"),
        ("pearson(x, y)", with_test("t", per="id"), "takes no `per`"),
        ("pearson(x, y)", with_test("t") | with_interval("bootstrap", cluster="id"), "every row"),
        ("kruskal(g, x)", with_interval("bootstrap", cluster="id"), "every row"),
        (GAP, with_test("fisher_exact", against=0.1) | ARMS, "use `z`"),
        ("mean(x)", with_test("mcnemar", against=0.1), "exact: false"),
        ("mean(x)", with_test("t", against="margin"), "'margin' is not defined"),
        ("mean(x)", with_test("t", against="mean(y)"), "needs rows"),
        ("kruskal(g, x)", with_test("own", alternative="less"), "no `alternative`"),
        ("friedman(x)", {}, r"Write friedman\(column, column, ...\)"),
        ("pearson(x, y)", with_test("permutation"), "in its test's `shuffle`"),
        ("pearson(x, y)", with_test("permutation", shuffle="g"), "does not read 'g'"),
        ("pearson(x, y)", with_test("permutation", shuffle="x", against=0.2), "Remove `against`"),
        ("pearson(x, y)", with_test("permutation", shuffle="x", per="id"), "varies inside one"),
        ("pearson(x, y)", with_test("permutation", shuffle="x", within="idd"), "no column 'idd'"),
        ("cohen_d(a.x, b.x)", with_test("permutation", per="id") | ARMS, "tear one apart"),
        ("pearson(a.x, b.x)", with_test("permutation") | PAIRED, "`shuffle: a.x`"),
        ("pearson(a.x, b.x)", with_test("permutation", shuffle="x") | PAIRED, "one arm's column"),
        ("mean(x)", with_test("permutation", shuffle="x"), "reads only 'x'"),
        (
            "pearson(x, y)",
            with_test("permutation", shuffle="x", per="y")
            | with_interval("bootstrap", cluster="id"),
            "its test counts 'y'",
        ),
        ("kruskal(a.x, b.x)", PAIRED, "use friedman"),
        ("mean(x)", with_interval("bootstrap", block=3), "their length and a column"),
        ("mean(x)", with_interval("bootstrap", cluster="id", within="g"), "several groups"),
        ("mean(x)", with_interval("t", kind="bca"), "no effect here"),
        ("lowest_without(mean(x), g)", with_interval("bootstrap"), "`interval: null`"),
        ("lowest_without(mean(x))", {}, r"\(estimate, column\)"),
        ("mean(x)", with_test("wilcoxon") | {"rule": "r"}, "reads the `df`"),
    ],
)
def test_refused_before_the_lock(value, question, message):
    with pytest.raises(BadInput, match=message):
        flaws(plan_of({"estimates": {"e": value}} | question, rules=rule("df > 3")), DATA)


def test_rules_see_the_details_and_a_constant_is_a_null_value():
    question = {"estimates": {"e": "mean(x)"}, "rule": "r"} | with_test("t", against="-margin")
    rules = rule("statistic > 2 and df == 11 and e.se < 1 and se > 0")
    found = ask(question, DATA, rules=rules, constants={"margin": 1}).strata[0].estimates["e"]
    assert found.verdict == "yes"
    assert found.ruling.given["statistic"] == pytest.approx(stats.ttest_1samp(X, -1).statistic)


def test_a_plans_own_names_come_first(tmp_path):
    (tmp_path / "f.py").write_text("def auc(x, g):\n    return len(set(g))\n")
    question = {
        "estimates": {"e": "auc(x, g)", "statistic": "mean(se)"},
        "functions": {"auc": "f.py:auc"},
        "flags": {"wide": "se > 0"},
        "rule": "r",
    }
    rules = rule("df == 7 and statistic > 5")
    [stratum] = ask(question, DATA, code=tmp_path, rules=rules, constants={"df": 7}).strata
    assert (stratum.estimates["e"].value, stratum.estimates["e"].verdict) == (2, "yes")
    assert sum(each.count for each in stratum.flagged) == 12


@pytest.mark.parametrize("name", ["exp", "lowest_without"])
def test_so_do_those_that_have_a_syntax_of_their_own(tmp_path, name):
    (tmp_path / "f.py").write_text("def count(x, g):\n    return len(set(g))\n")
    question = {"estimates": {"e": f"1 + {name}(x, g)"}, "functions": {name: "f.py:count"}}
    assert ask(question, DATA, code=tmp_path).strata[0].estimates["e"].value == 3


def test_omnibus_p_values_are_adjusted():
    estimates = {
        "e": "kruskal(g, x)",
        "f": "kruskal(g, y)",
        "bare": {"value": "kruskal(g, id)", "test": None},
    }
    found = (
        ask({"estimates": estimates, "adjust": {"method": "bonferroni"}}, DATA).strata[0].estimates
    )
    assert found["e"].p_adjusted == min(1, 2 * found["e"].p) and found["bare"].p is None


OWN = """
import numpy as np
from scipy import stats

def seen(frame, factor):
    return factor * frame.groupby("g")["x"].mean().sum()

def student(x, level=0.95, against=0, alternative="two_sided"):
    result = stats.ttest_1samp(x, against, alternative=alternative.replace("_", "-"))
    low, high = stats.ttest_1samp(x, 0).confidence_interval(level)
    return {"value": x.mean(), "low": low, "high": high, "p": result.pvalue, "df": len(x) - 1}

def crooked(x):
    return {"value": 1, "low": 2, "high": 0, "p": 1.5}

def bare(x):
    return 1
"""


@pytest.fixture
def code(tmp_path):
    (tmp_path / "f.py").write_text(OWN)
    return tmp_path


def test_a_function_with_its_own_interval_and_p(code):
    def found(value, method):
        settings = with_interval(method, level=0.9) | with_test(
            method, against=0.2, alternative="less"
        )
        result = estimate(value, DATA, code=code, functions={"f": "f.py:student"}, **settings)
        return result.model_dump(include={"value", "low", "high", "p", "df"})

    assert found("f(x)", "own") == pytest.approx(found("mean(x)", "t"))


@pytest.mark.parametrize("name", ["crooked", "bare"])
def test_impossible_or_absent_figures_are_not_taken(code, name):
    settings = with_interval("own") | with_test("own")
    found = estimate("f(x)", DATA, code=code, functions={"f": f"f.py:{name}"}, **settings)
    assert (found.value, found.low, found.p) == (1, None, None) and found.reason


def test_a_data_frame_with_blanks(code):
    columns = {"x": [None, *X[1:].tolist()], "g": DATA["g"]}
    functions = {"f": {"function": "f.py:seen", "frame": True, "blanks": True}}
    question = {"functions": functions} | with_interval("bootstrap", replicates=20, within="g")
    found = estimate("f(x, g, 2)", columns, code=code, **question)
    assert found.value == pytest.approx(2 * (X[2::2].mean() + X[1::2].mean())) and found.lost == 0
    assert not flaws(plan_of(question | {"estimates": {"e": "f(x, g, 2)"}}), columns)
    functions["f"]["blanks"] = False
    assert "missing for 1 of 12" in estimate("f(x, g, 2)", columns, code=code, **question).reason


PLAN = """
format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
data: {d: {path: d.csv}}
experiments: {E: {kind: table, data: d}}
questions:
  H1:
    experiment: E
    functions: {f: {function: "f.py:bare", blanks: true}}
    estimates:
      level: {value: mean(x), test: {method: t, against: 0.2}}
      lowest: lowest_without(level, site)
      differ: kruskal(site, x)
      other: {value: f(x), test: {method: own, against: 1}}
"""


def test_from_the_lock_to_the_report(tmp_path):
    rows = "".join(f"{x},s{i % 3}\n" for i, x in enumerate(X))
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": PLAN, "f.py": OWN, "d.csv": "x,site\n" + rows})
    assert "a parameter `against`" in repo.prereg("lock", "--yes", expect=2).text
    repo.edit("prereg/v1.yaml", "own, against: 1", "own")
    repo.commit()
    repo.prereg("lock", "--yes")
    found = repo.prereg("run", "H1", "--json").json["strata"][0]["estimates"]
    assert found["differ"]["p"] == pytest.approx(stats.kruskal(X[::3], X[1::3], X[2::3]).pvalue)
    assert found["lowest"]["value"] == pytest.approx(
        min(np.delete(X, np.s_[k::3]).mean() for k in range(3))
    )
    report = "".join(path.read_text() for path in tmp_path.glob("results/H1/*.md"))
    assert "| SE | statistic | df | p |" in report and f"| {stats.sem(X):.4f} |" in report
    repo.commit()
    repo.prereg("verify")


def test_the_errors_of_another_question_are_rows():
    source = {"by": ["g"], "estimates": {"m": "mean(x)"}} | with_interval("t")
    found = estimate_of({"from": {"question": "A"}, "estimates": {"e": "max(se)"}}, {"A": source})
    assert found.value == pytest.approx(max(stats.sem(X[::2]), stats.sem(X[1::2])))


def estimate_of(question, others):
    return ask(question, DATA, questions=others).strata[0].estimates["e"]


@pytest.mark.parametrize(
    ("value", "question", "warns"),
    [
        ("mean(x)", with_test("t"), True),
        ("kruskal(g, x)", {}, True),
        (GAP, with_interval("bootstrap") | ARMS, True),
        ("mean(x)", with_test("t", per="x"), True),
        ("coef(m, 'y')", with_model("x ~ y"), True),
        ("coef(m, 'y')", with_model("x ~ y + (1 | g)"), True),
        ("coef(m, 'y')", with_model("x ~ y + (1 | id)"), False),
        ("coef(m, 'y')", with_model("x ~ y", errors="cluster", cluster="id"), False),
        ("mean(x)", {}, False),
        ("mean(x)", with_test("t", per="id"), False),
        ("mean(x)", with_test("t") | {"by": ["g"]}, False),
        ("mean(mean(x, per=id))", with_interval("t"), False),
        ("pearson(x, y)", with_interval("bootstrap", cluster="id"), False),
        (GAP, with_test("t") | PAIRED, False),
        (GAP, with_test("permutation", within="id") | ARMS, False),
    ],
)
def test_rows_that_repeat_a_person(value, question, warns):
    data = {"d": {"path": "d.csv", "person": "id"}}
    found = weaknesses(plan_of({"estimates": {"e": value}} | question, data=data), DATA).flaws
    assert any("rows repeat a 'id'" in each.flaw.wrong for each in found) == warns


def test_a_name_only_words_a_hint_and_person_makes_the_flaw(tmp_path):
    rows = "".join(f"{x},s{i % 3},{i // 2}\n" for i, x in enumerate(X))
    files = {"prereg/v1.yaml": PLAN.replace("own, against: 1", "own"), "f.py": OWN}
    repo = Repo.create(tmp_path, files | {"d.csv": "x,site,Subject ID\n" + rows})
    assert "`person: Subject ID`" in repo.prereg("plan").text
    assert repo.prereg("plan", "--json").json["flaws"] == []
    repo.edit("prereg/v1.yaml", "path: d.csv", "path: d.csv, person: Subject ID")
    assert "rows repeat a 'Subject_ID'" in repo.prereg("plan").text


def test_strata_of_one_give_no_interval():
    question = with_interval("bootstrap", within="s")
    columns = {"x": X, "s": [*range(6), *[9] * 6]}
    assert estimate("mean(x)", columns, **question).low is None
    [flaw] = flaws(plan_of(question | {"estimates": {"e": "mean(x)"}}), columns)
    assert "6 of 12 are alone" in flaw


def test_the_constant_of_a_null_value_is_part_of_the_question():
    question = {"estimates": {"e": "mean(x)"}} | with_test("t", against="margin")
    first, second = (definition(plan_of(question, constants={"margin": m}), "Q") for m in (1, 2))
    assert first != second
