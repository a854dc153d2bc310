"""Designs on which a method errs too often. All data are synthetic."""

import json
from itertools import product

import numpy as np
import pytest
from asking import SIGN, ask, plan_of, weaknesses
from prereg.spec.validity import limits
from support import Repo

WALD = {"interval": {"method": "wald"}}
BOOTSTRAP = {"estimates": {"e": "mean(x)"}, "interval": {"method": "bootstrap", "replicates": 50}}
LATE = {"d": {"path": "d.csv", "rows": [3, 4]}}


def crossed(**levels):
    rows = list(product(*levels.values()))
    columns = {name: [row[at] for row in rows] for at, name in enumerate(levels)}
    return columns | {"x": np.random.default_rng(0).normal(size=len(rows)).round(3).tolist()}


def model(formula, value="coef(m, 'arm[b]')", **keys):
    fitted = {"method": "linear", "formula": formula} | keys
    return {"models": {"m": fitted}, "estimates": {"e": value}} | WALD


def before_lock(question, columns=None, **sections):
    return [each.flaw.flag for each in weaknesses(plan_of(question, **sections), columns).flaws]


def after_run(question, columns):
    return list(ask(question, columns).strata[0].estimates["e"].flaws)


@pytest.mark.parametrize(
    ("random", "value", "trials", "is_flawed"),
    [
        ("(1 | id)", "coef(m, 'arm[b]')", 3, True),
        ("(1 | id)", "marginal(m, arm='b') - marginal(m, arm='a')", 3, True),
        ("(1 | id)", "coef(m, 'arm[b]')", 1, False),
        ("(1 + arm | id)", "coef(m, 'arm[b]')", 3, False),
        ("(1 | id) + (1 | id:arm)", "coef(m, 'arm[b]')", 3, False),
        ("(1 | id)", "coef(m, 'intercept')", 3, False),
    ],
)
def test_a_slope_is_missed_only_where_it_is_tested_and_could_be_had(
    random, value, trials, is_flawed
):
    columns = crossed(id=range(30), arm="ab", trial=range(trials))
    found = before_lock(model(f"x ~ arm + {random}", value), columns)
    assert found == ["missing_slope"] * is_flawed


@pytest.mark.parametrize(
    ("value", "seeds", "person", "is_flawed"),
    [
        ("mean(x)", 3, None, True),
        ("mean(mean(x, per=item))", 3, None, True),
        ("mean(mean(x, per=item))", 3, "item", False),
        ("mean(mean(x, per=item))", 20, None, False),
        ("mean(mean(x, per=seed))", 3, None, False),
        ("mean(x)", 1, None, False),
    ],
)
def test_crossed_units(value, seeds, person, is_flawed):
    question = {"units": ["item", "seed"], "estimates": {"e": value}, "interval": {"method": "t"}}
    data = {"d": {"path": "d.csv", "person": person}}
    found = before_lock(question, crossed(item=range(40), seed=range(seeds)), data=data)
    assert found == ["crossed_units"] * is_flawed


@pytest.mark.parametrize(
    ("counts", "keys", "before", "after"),
    [
        ([0, 1, 2, 30], {}, True, True),
        ([0, 1, 2, 30], {"errors": "classical"}, False, True),
        ([0, 1, 2, 30], {"errors": "hc3"}, False, False),
        ([2, 3, 4, 5], {}, True, False),
        ([0, 1, 1, 0], {}, False, False),
    ],
)
def test_poisson_errors(counts, keys, before, after):
    columns = {"arm": ["a"] * 40 + ["b"] * 40, "x": counts * 20}
    question = model("x ~ arm", method="poisson", **keys)
    assert before_lock(question, columns) == ["overdispersed"] * before
    assert after_run(question, columns) == ["overdispersed"] * after


def test_a_site_without_events_is_no_sign_of_overdispersion():
    columns = crossed(site="pq", arm="ab", row=range(20))
    columns["x"] = [18, 20, 22, 24] * 10 + [0] * 40
    question = model("x ~ arm + site", method="poisson", errors="classical")
    (estimate,) = ask(question, columns).strata[0].estimates.values()
    assert estimate.low is not None and not estimate.flaws


def test_rows_that_are_yet_to_come_are_judged_by_the_plan():
    assert before_lock(BOOTSTRAP, {}, data=LATE) == ["few_units"]
    assert before_lock(BOOTSTRAP, {}, data={"d": {"path": "d.csv", "rows": [3, 400]}}) == []
    assert before_lock(model("x ~ arm", method="poisson"), {}, data=LATE) == ["overdispersed"]
    cells = [{"seed": [1, 2, 3]}]
    assert before_lock(BOOTSTRAP | {"units": ["seed"]}, cells=cells) == ["few_units"]
    assert before_lock(BOOTSTRAP, cells=cells) == []  # a cell may write any number of rows


def test_an_interval_that_is_withheld_has_no_flaw():
    question = BOOTSTRAP | {"interval": BOOTSTRAP["interval"] | {"when": "n >= 50"}}
    columns = crossed(id=range(3))
    assert before_lock(question, columns) == after_run(question, columns) == []


def counted(monkeypatch, table, method, question, columns):
    """Give the counts that a method's limits are handed, before the lock and in the run."""
    seen = []
    monkeypatch.setitem(table, method, lambda *given: seen.append(given[-1]) or [])
    before_lock(question, columns)
    after_run(question, columns)
    return seen


def test_clusters_are_counted_in_the_arms_that_are_compared(monkeypatch):
    columns = crossed(site=range(12), row=range(5))
    columns["arm"] = ["aaaaaaaabbbc"[site] for site in columns["site"]]
    question = model("x ~ arm", errors="cluster", cluster="site")
    before, after = counted(monkeypatch, limits.MODEL_LIMITS, "linear", question, columns)
    assert before == after
    assert (after.rows, after.clusters, after.clusters_in_smaller_arm) == (60, 12, 3)
    assert (after.coefficients, after.smallest_group, after.largest_group) == (3, 15, 40)


def test_events_wait_for_the_run(monkeypatch):
    columns = crossed(site=range(8), row=range(10))
    columns["arm"] = ["ab"[site % 2] for site in columns["site"]]
    columns["x"] = [int(x > 0.5) for x in columns["x"]]
    question = model("x ~ arm + (1 | site)", method="logistic")
    before, after = counted(monkeypatch, limits.MODEL_LIMITS, "logistic", question, columns)
    assert (before.events, after.events) == (None, sum(columns["x"]))
    assert before.levels == before.tested_levels == after.tested_levels == 8


def test_cases_are_counted(monkeypatch):
    columns = crossed(id=range(30)) | {"ill": [1] * 4 + [0] * 26}
    question = {"estimates": {"e": "auc(x, ill)"}, "interval": {"method": "delong"}}
    before, after = counted(monkeypatch, limits.INTERVAL_LIMITS, "delong", question, columns)
    assert before == after
    assert (after.units, after.cases) == (30, 4)


def test_the_correlation_of_a_shuffled_column(monkeypatch):
    z, noise = np.random.default_rng(1).normal(size=(2, 50))
    columns = crossed(id=range(50)) | {"z": z, "w": z + noise}
    test = {"method": "permutation", "shuffle": "w", "replicates": 20}
    question = model("x ~ w + z", "coef(m, 'w')") | {"test": test}
    before, after = counted(monkeypatch, limits.TEST_LIMITS, "permutation", question, columns)
    assert before == after
    assert after.shuffled_correlation == pytest.approx(np.corrcoef(z, z + noise)[0, 1])


def study(folder, **sections):
    plan = {
        "format": 1,
        "version": 1,
        "title": "Synthetic",
        "known_at_lock": "Nothing.",
        "data": {"d": {"path": "d.csv", "private": False}},
        "experiments": {"E": {"kind": "table", "data": "d"}},
        "rules": {"sign": SIGN},
        "questions": {"Q": {"experiment": "E", "hypothesis": "Up.", "rule": "sign"} | BOOTSTRAP},
    }
    files = {"prereg/v1.yaml": json.dumps(plan | sections), "d.csv": "x\n1.5\n2.5\n4.25\n"}
    return Repo.create(folder, files)


def test_a_flaw_is_refused_and_then_stands_beside_the_verdict(tmp_path):
    repo = study(tmp_path)
    assert "False positives" in repo.prereg("plan").text
    assert repo.prereg("plan", "--json").json["to_accept"][0]["flaw"]["flag"] == "few_units"
    refused = repo.prereg("lock", "--yes", accept_flaws=False, expect=None)
    assert refused.code and "--accept-flaws" in refused.text
    assert not (tmp_path / "prereg/v1.lock").exists()
    repo.prereg("lock", "--yes")
    assert "few_units" in repo.prereg("run", "Q").text
    assert "flagged few_units" in repo.prereg("status").text
    keys = repo.prereg("report", "--keys").text
    assert "Q.e.flags" in keys and "(flagged few_units)" in keys
    for name in ("index.md", "index.html", "Q/report.md", "Q/tables/estimates.csv"):
        assert "few_units" in (tmp_path / "results" / name).read_text().replace("\\", "")
    repo.prereg("verify")


@pytest.mark.parametrize("adds_a_flaw", [False, True])
def test_an_addendum_is_refused_only_for_a_new_flaw(tmp_path, adds_a_flaw):
    repo = study(tmp_path)
    repo.prereg("lock", "--yes")
    change = {"path": "questions.Q.interval.replicates", "from": 50, "to": 60, "reason": "More."}
    addendum = {"format": 1, "version": 2, "title": "More", "known_at_lock": "Nothing."}
    addendum["changes"] = [change]
    if adds_a_flaw:
        addendum["questions"] = {"R": {"experiment": "E", "hypothesis": "Up."} | BOOTSTRAP}
    (tmp_path / "prereg/v2.yaml").write_text(json.dumps(addendum))
    ran = repo.prereg("lock", "--yes", accept_flaws=False, expect=None)
    assert bool(ran.code) == adds_a_flaw, ran.text
    assert ("R, e:" in ran.text) == adds_a_flaw


def test_simulate_names_the_flaw(tmp_path):
    scenario = {"data": "d", "rows": {"id": 3}, "columns": {"x": "normal(0, 1)"}, "runs": 5}
    assert "Flaw: Q, e:" in study(tmp_path, scenarios={"s": scenario}).prereg("simulate").text


@pytest.mark.parametrize(
    "name", ["table", "survey", "trial", "command", "stages", "power", "stability"]
)
def test_a_starter_has_no_flaw(tmp_path, name):
    repo = Repo.create(tmp_path)
    repo.prereg("init", "--from", name)
    assert repo.prereg("plan", "--json").json["to_accept"] == []


@pytest.mark.parametrize(("repeats", "is_flawed"), [(1, False), (10, True)])
def test_a_correlation_that_random_assignment_can_give_is_no_flaw(repeats, is_flawed):
    dose, age = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1], [1, 2, 3, 4, 7, 3, 5, 6, 8, 9]  # r = 0.56
    columns = crossed(row=range(10 * repeats)) | {"dose": dose * repeats, "age": age * repeats}
    question = model("x ~ dose + age", "coef(m, 'dose')")
    question["test"] = {"method": "permutation", "shuffle": "dose", "replicates": 19}
    assert before_lock(question, columns) == ["correlated_shuffle"] * is_flawed


def test_a_rare_event_is_an_outcome_and_shows_only_in_the_run():
    question = {"estimates": {"e": "mean(x)"}, "interval": {"method": "t"}}
    columns = {"x": [1] * 3 + [0] * 97}
    assert before_lock(question, columns) == []
    assert after_run(question, columns) == ["few_events"]


def sites(large):
    """Make two arms, each of one large site and nine of 10 rows."""
    sizes = [large, large] + [10] * 18
    site = np.repeat(range(20), sizes)
    columns = {"site": site.tolist(), "arm": ["ab"[each % 2] for each in site]}
    return crossed(row=range(len(site))) | columns | {"w": [1 / sizes[each] for each in site]}


@pytest.mark.parametrize(
    ("large", "keys", "is_flawed"),
    [
        (20, {"errors": "cluster"}, False),
        (70, {"errors": "cluster"}, True),
        (70, {"errors": "cr2"}, False),
        (200, {"errors": "cr2"}, True),
        (200, {"errors": "cluster", "weights": "w"}, False),
    ],
)
def test_unequal_clusters(large, keys, is_flawed):
    question, columns = model("x ~ arm", cluster="site", **keys), sites(large)
    assert before_lock(question, columns) == ["few_clusters"] * is_flawed
    assert after_run(question, columns) == ["few_clusters"] * is_flawed


@pytest.mark.parametrize(("value", "is_flawed"), [("x", True), ("mean(x, per=site)", False)])
def test_a_bootstrap_of_unequal_clusters(value, is_flawed):
    interval = BOOTSTRAP["interval"] | {"cluster": "site"}
    question = {"estimates": {"e": f"mean({value})"}, "interval": interval}
    assert before_lock(question, sites(200)) == ["few_clusters"] * is_flawed


@pytest.mark.parametrize(
    ("trials", "keys", "is_flawed"),
    [(3, {}, True), (1, {}, False), (3, {"errors": "cluster", "cluster": "id"}, False)],
)
def test_a_fixed_term_for_people_has_no_slope(trials, keys, is_flawed):
    columns = crossed(id="ABCDEFGH", arm="ab", trial=range(trials))
    data = {"d": {"path": "d.csv", "person": "id"}}
    found = before_lock(model("x ~ arm + id", **keys), columns, data=data)
    assert found == ["missing_slope"] * is_flawed


@pytest.mark.parametrize("interval", [{"method": "t"}, BOOTSTRAP["interval"]])
@pytest.mark.parametrize(("others", "is_flawed"), [(150, True), (20, False)])
def test_a_rare_event_in_a_small_arm(interval, others, is_flawed):
    question = {"arms": {"a": {"arm": "a"}, "b": {"arm": "b"}}, "interval": interval}
    question["estimates"] = {"e": "mean(b.x) - mean(a.x)"}
    columns = {"arm": ["b"] * 20 + ["a"] * others, "x": ([1] + [0] * 9) * (2 + others // 10)}
    assert before_lock(question, columns) == []
    assert after_run(question, columns) == ["few_events"] * is_flawed


@pytest.mark.parametrize(
    ("value", "method"),
    [
        ("mean(x)", "t"),
        ("cohen_d(x)", "noncentral_t"),
        ("pearson(x, id)", "fisher_z"),
        ("coef(m, 'arm[b]')", "wald"),
        ("eta_squared(m, 'arm')", None),
        ("restricted_mean(id + 1, id > 0, 3)", None),
    ],
)
def test_the_advice_for_a_small_bootstrap_works(value, method):
    question = model("x ~ arm", value) if "(m," in value else {"estimates": {"e": value}}
    question["interval"] = BOOTSTRAP["interval"]
    columns = crossed(id=range(4), arm="ab")
    (found,) = weaknesses(plan_of(question), columns).flaws
    assert (f"{{method: {method}}}" if method else "`interval: null`") in found.flaw.instead
    if method:
        question["interval"] = {"method": method}
    else:
        question["estimates"] = {"e": {"value": value, "interval": None}}
    assert before_lock(question, columns) == after_run(question, columns) == []


def test_each_missing_slope_is_explained():
    columns = crossed(item=range(8), seed=range(4), arm="ab")
    result = ask(model("x ~ arm + (1 | item) + (1 | seed)"), columns)
    words = result.strata[0].estimates["e"].flaws["missing_slope"]
    assert "(1 + arm | item)" in words and "(1 + arm | seed)" in words
