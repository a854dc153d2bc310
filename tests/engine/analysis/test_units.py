"""One unit of analysis for an estimate, its interval and its test. Synthetic data."""

import numpy as np
import pytest
from asking import ask, estimate, flaws, plan_of
from hypothesis import given, settings
from hypothesis import strategies as st
from prereg.spec.errors import BadInput
from pytest import approx
from scipy import stats

T, BOOTSTRAP = {"method": "t"}, {"method": "bootstrap", "replicates": 300}
PER, CLUSTERED = T | {"per": "person"}, BOOTSTRAP | {"cluster": "person"}
ARMS, GAP = {"a": {"g": "a"}, "b": {"g": "b"}}, "mean(a.x) - mean(b.x)"
rng = np.random.default_rng(3)
PERSON = np.repeat(np.arange(8), [4, 6, 4, 8, 4, 6, 4, 4])
X = rng.normal(1, 2, 8)[PERSON] + rng.normal(0, 0.3, 40)
TRIALS = {"person": PERSON, "site": PERSON // 2, "g": ["a", "b"] * 20, "x": X, "hit": X > 1}
MEANS = np.array([X[p == PERSON].mean() for p in range(8)])
PICKS = np.random.default_rng(0).integers(0, 8, (300, 8))


def ends(replicates):
    return approx(np.percentile(replicates, [2.5, 97.5]))


def test_a_formula_counts_the_people_that_the_test_does():
    found, expected = estimate("mean(x)", TRIALS, test=PER, interval=T), stats.ttest_1samp(MEANS, 0)
    assert (found.value, found.p) == approx((MEANS.mean(), expected.pvalue))
    assert [found.low, found.high] == approx([*expected.confidence_interval()])


@pytest.mark.parametrize(("test", "interval"), [(PER, BOOTSTRAP), (T, CLUSTERED)])
def test_per_and_cluster_imply_each_other(test, interval):
    found = estimate("mean(x)", TRIALS, test=test, interval=interval)
    drawn = [np.concatenate([X[p == PERSON] for p in each]).mean() for each in PICKS]
    assert (found.low, found.high) == ends(drawn)
    assert found.p == approx(stats.ttest_1samp(MEANS, 0).pvalue)


def test_an_estimate_without_a_test_has_the_unit_of_its_question():
    question = {"estimates": {"m": "mean(x)", "s": {"value": "sum(x) / n", "test": None}}}
    question |= {"test": PER, "interval": BOOTSTRAP}
    question["parts"] = {"twice": {"estimates": {"d": "2 * m"}, "test": None}}
    analysis = ask(question, TRIALS)
    found = analysis.strata[0].estimates
    assert found["s"].low == approx(found["m"].low)
    assert analysis.parts["twice"].strata[0].estimates["d"].low == approx(2 * found["m"].low)


def test_a_mean_per_person_is_resampled_by_person():
    found = estimate("mean(mean(x, per=person))", TRIALS, interval=BOOTSTRAP)
    assert (found.low, found.high) == ends(MEANS[PICKS].mean(1)) and found.lost == 0


@pytest.mark.parametrize(
    ("value", "test"),
    [(GAP, PER), ("mean(mean(a.x, per=person)) - mean(mean(b.x, per=person))", T)],
)
def test_people_in_both_arms_pair_them(value, test):
    a, b = ([X[k::2][PERSON[k::2] == p].mean() for p in range(8)] for k in (0, 1))
    found, expected = (
        estimate(value, TRIALS, arms=ARMS, test=test, interval=T),
        stats.ttest_rel(a, b),
    )
    assert [found.p, found.low, found.high] == approx(
        [expected[1], *expected.confidence_interval()]
    )


def test_people_in_one_arm_each_stay_independent():
    found = estimate(GAP, TRIALS | {"g": np.where(PERSON < 3, "a", "b")}, arms=ARMS, test=PER)
    assert found.p == approx(stats.ttest_ind(MEANS[:3], MEANS[3:], equal_var=False).pvalue)


def test_a_test_per_person_does_not_vouch_for_a_value_of_the_other_sign():
    columns = {"person": [0] * 50 + [*range(1, 9)], "x": [0.5] * 50 + [*np.linspace(-1, -2, 8)]}
    found = estimate("mean(x)", columns, test=PER)
    assert found.value > 0 and found.p is None and "other sign" in found.reason


TWO_STAGE = {"method": "two_stage_bootstrap", "blocks": "person", "within": "g", "replicates": 300}
GRID = {
    "person": [0, 0, 1, 1, 2, 2, 3, 3],
    "g": ["a", "b"] * 4,
    "x": X[::5],
    "site": [0] * 4 + [1] * 4,
}
HALF = TRIALS | {"g": np.where(PERSON == 0, "a", TRIALS["g"])}
HITS = {"arms": ARMS, "test": {"method": "z"}, "interval": CLUSTERED}


@pytest.mark.parametrize(
    ("value", "keys", "columns", "number", "message"),
    [
        (
            "mean(hit)",
            {"test": PER, "interval": {"method": "wilson"}},
            TRIALS,
            "low",
            "cluster: person",
        ),
        ("mean(a.hit) - mean(b.hit)", HITS, TRIALS, "p", "takes `per`"),
        (
            "mean(x)",
            {"test": PER, "interval": BOOTSTRAP | {"cluster": "site"}},
            TRIALS,
            "p",
            "per: site",
        ),
        (
            "mean(x)",
            {"test": T | {"per": "site"}, "interval": CLUSTERED},
            TRIALS,
            "low",
            "`cluster`",
        ),
        ("mean(x)", {"test": T, "interval": TWO_STAGE}, GRID, "p", "per: person"),
        (
            "sd(mean(x, per=person)) / sd(mean(x, per=site))",
            {"interval": BOOTSTRAP},
            TRIALS,
            "low",
            "`cluster`",
        ),
        (GAP, {"arms": ARMS, "test": PER | {"method": "mann_whitney"}}, TRIALS, "p", "`units`"),
        (GAP, {"arms": ARMS, "test": PER}, HALF, "p", "7 of 8 values"),
    ],
)
def test_an_unclear_unit_is_refused_or_gives_no_number(value, keys, columns, number, message):
    with pytest.raises(BadInput, match=message):
        flaws(plan_of({"estimates": {"e": value}} | keys), columns)
    found = estimate(value, columns, **keys)
    assert getattr(found, number) is None and message in found.reason


def test_it_is_refused_before_the_data_arrive():
    with pytest.raises(BadInput, match="takes `per`"):
        flaws(plan_of({"estimates": {"e": "mean(a.hit) - mean(b.hit)"}} | HITS), {})


def test_groups_inside_clusters_survive_however_many_each_has():
    school = np.array([0, 0, 0, 1, 2, 2, 3, 3])
    interval = BOOTSTRAP | {"cluster": "school"}
    columns = TRIALS | {"school": school[PERSON]}
    found = estimate("sd(mean(x, per=person))", columns, interval=interval)
    picks = np.random.default_rng(0).integers(0, 4, (300, 4))
    drawn = [np.concatenate([MEANS[school == s] for s in each]).std(ddof=1) for each in picks]
    assert (found.low, found.high) == ends(drawn) and found.lost == 0


def test_groups_inside_blocks_survive():
    columns = GRID | {"name": [f"n{p}" for p in GRID["person"]]}
    by_name, by_block = (
        estimate(f"sd(mean(x, per={per}))", columns, interval=TWO_STAGE)
        for per in ("name", "person")
    )
    assert (by_name.low, by_name.high, by_name.lost) == approx((by_block.low, by_block.high, 0))


OWN = """import numpy as np
def by_name(x, names): return np.mean([x[names == name].mean() for name in set(names)])
def by_index(x, ids): return np.mean(np.bincount(ids.astype(int), x) / np.bincount(ids.astype(int)))
def product(x, y): return np.mean(x * y)
"""


@pytest.mark.parametrize(
    ("value", "same", "cluster"),
    [
        ("by_name(x, person)", "mean(mean(x, per=person))", "person"),
        ("by_name(x, name)", "mean(mean(x, per=person))", "name"),
        ("by_index(x, person)", "mean(mean(x, per=person))", "person"),
        ("by_name(x, name)", "mean(mean(x, per=person))", "site"),
        ("by_name(x, person)", "mean(mean(x, per=person))", "site"),
        ("by_name(x, g)", "mean(mean(x, per=g))", "person"),
        ("by_name(x, row)", "mean(x)", None),
        ("product(x, person)", "mean(x * person)", "person"),
    ],
)
def test_an_own_function_sees_two_picks_as_two_and_numbers_as_they_are(
    tmp_path, value, same, cluster
):
    (tmp_path / "own.py").write_text(OWN)
    columns = TRIALS | {"name": [f"n{p}" for p in PERSON], "row": range(40)}
    question = {"estimates": {"own": value, "same": same}, "units": ["row"]}
    question["functions"] = {name: f"own.py:{name}" for name in ("by_name", "by_index")}
    question["functions"]["product"] = {"function": "own.py:product", "ids": []}
    question["interval"] = BOOTSTRAP | {"cluster": cluster}
    own, expected = ask(question, columns, code=tmp_path).strata[0].estimates.values()
    assert (own.low, own.high, own.lost) == approx((expected.low, expected.high, 0))


def own_question(value, cluster, **entry):
    name = value.partition("(")[0]
    return {
        "estimates": {"e": value},
        "functions": {name: {"function": f"own.py:{name}"} | entry},
        "interval": BOOTSTRAP | {"cluster": cluster},
    }


def test_a_cluster_that_is_used_as_a_number_gets_no_interval_without_ids(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    question = own_question("product(x, person)", "person")
    found = ask(question, TRIALS, code=tmp_path).strata[0].estimates["e"]
    assert found.value == approx(np.mean(X * PERSON))
    assert found.low is None and "`ids`" in found.reason


def test_the_lock_asks_whether_a_group_inside_the_clusters_is_an_id(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    with pytest.raises(BadInput, match=r"reads 'person'.*`ids`"):
        flaws(plan_of(own_question("by_name(x, person)", "site")), TRIALS)
    assert not flaws(plan_of(own_question("by_name(x, person)", "person")), TRIALS)
    question = own_question("by_name(x, person)", "site", ids=["person"])
    assert not flaws(plan_of(question), TRIALS)
    found = ask(question, TRIALS, code=tmp_path).strata[0].estimates["e"]
    expected = estimate("mean(mean(x, per=person))", TRIALS, interval=question["interval"])
    assert (found.low, found.high) == approx((expected.low, expected.high))


def test_the_datas_person_is_an_id():
    question = own_question("by_name(x, person)", "site")
    assert not flaws(plan_of(question, data={"d": {"path": "d.csv", "person": "person"}}), TRIALS)


def test_ids_that_the_function_is_not_given_are_refused():
    with pytest.raises(BadInput, match="is not given 'persn'"):
        plan_of(own_question("by_name(x, person)", "site", ids=["persn"]))


def test_an_interval_that_lost_most_replicates_gives_no_verdict():
    rule = {"cases": [{"verdict": "up", "when": "low > 0"}, {"verdict": "open"}]}
    question = {"estimates": {"e": "mean(x)"}, "rule": "r"}
    question["interval"] = BOOTSTRAP | {"keep": "mean(x) > e.value + 0.1"}
    found = ask(question, TRIALS, rules={"r": rule}).strata[0].estimates["e"]
    assert 0.5 < found.lost < 1 and (found.low, found.verdict) == (None, "not_computed")


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 6))
@pytest.mark.parametrize(
    ("value", "keys"),
    [
        ("mean(x)", {"test": PER, "interval": T}),
        ("mean(x)", {"test": PER | {"method": "wilcoxon"}, "interval": BOOTSTRAP}),
        ("mean(x)", {"test": {"method": "permutation"}, "interval": CLUSTERED}),
        ("median(mean(x, per=person))", {"interval": BOOTSTRAP}),
        ("mean(mean(x, per=person))", {"interval": BOOTSTRAP | {"cluster": "site"}}),
        (GAP, {"arms": ARMS, "test": PER, "interval": T}),
        (GAP, {"arms": ARMS, "test": T, "interval": CLUSTERED}),
    ],
)
def test_repeating_every_trial_changes_nothing(value, keys, seed, times):
    columns = TRIALS | {"x": np.random.default_rng(seed).integers(-2, 5, 40) / 10}
    repeated = {name: np.tile(values, times) for name, values in columns.items()}
    once, often = (estimate(value, each, **keys) for each in (columns, repeated))
    assert once.low is not None
    assert (often.low, often.high, often.p) == approx((once.low, once.high, once.p))


def test_strata_with_one_control_are_not_taken_for_independent():
    first = {"by": ["g"], "shared": ["c"], "interval": BOOTSTRAP}
    first["arms"] = {"t": {"g": ["a", "b"]}, "c": {"g": "c"}}
    first["estimates"] = {"gain": "mean(t.x) - mean(c.x)", "level": "mean(t.x)"}
    question = {"from": {"question": "first"}, "by": ["estimate"], "arms": ARMS, "interval": {}}
    columns = {"g": [*"abcc"] * 10, "x": X}
    strata = ask(
        question | {"estimates": {"e": "a - b"}}, columns, questions={"first": first}
    ).strata
    gain, level = (stratum.estimates["e"] for stratum in strata)
    assert gain.low is None and "share a control" in gain.reason and level.low < level.high
