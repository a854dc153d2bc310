"""Replicates that are infinite stay in their tail. The data are synthetic."""

import json
import math

import numpy as np
import pytest
from asking import ask, estimate, two_groups
from pytest import approx

ONE, SEVEN = [1] + [0] * 99, [1] * 7 + [0] * 93
BOOTSTRAP = {"method": "bootstrap", "replicates": 400}
RATIO = "mean(b.x) / mean(a.x)"


@pytest.mark.parametrize(
    ("value", "end"),
    [
        (RATIO, "high"),
        (f"log({RATIO})", "high"),
        ("mean(b.x) / -mean(a.x)", "low"),
        ("log(mean(a.x))", "low"),
    ],
)
def test_a_zero_denominator_leaves_an_end_unbounded(value, end):
    found = two_groups(value, ONE, SEVEN, interval=BOOTSTRAP)
    assert (found.unbounded, getattr(found, end), found.se, found.flags) == ([end], None, None, [])
    assert found.lost < 0.01


@pytest.mark.parametrize("kind", ["percentile", "bca"])
def test_a_separated_replicate_counts_like_the_odds_ratio_of_its_table(kind):
    rows = {"arm": [0] * 100 + [1] * 100, "y": [1, *ONE[:-1], *SEVEN]}
    odds = "sum(y * arm) * sum((1 - y) * (1 - arm)) / (sum(y * (1 - arm)) * sum((1 - y) * arm))"
    interval = BOOTSTRAP | {"replicates": 101, "kind": kind}
    models = {"m": {"method": "logistic", "formula": "y ~ arm"}}
    found = estimate("exp(coef(m, 'arm'))", rows, models=models, interval=interval)
    assert found.ends == approx(estimate(odds, rows, interval=interval).ends)
    assert found.ends[1] == math.inf


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("high < 1e300", "no"),
        ("high <= 50 or high == 50", "no"),
        ("high > 50", "yes"),
        ("undefined(high)", "no"),
        ("high - low < 50", "not_computed"),
    ],
)
def test_a_rule_reads_an_unbounded_end_as_beyond_any_number(condition, verdict):
    rule = {"cases": [{"verdict": "yes", "when": condition}, {"verdict": "no"}]}
    question = {
        "estimates": {"e": "sum(y) / sum(x)"},
        "interval": BOOTSTRAP,
        "rule": "r",
    }
    found = ask(question, {"x": ONE, "y": SEVEN}, rules={"r": rule}).strata[0].estimates["e"]
    assert found.verdict == verdict
    assert json.loads(json.dumps(found.model_dump(), allow_nan=False))["unbounded"] == ["high"]


def test_clusters_and_inherited_replicates_keep_their_infinities():
    rows = {"x": ONE, "y": SEVEN, "g": np.arange(100) // 2}
    source = {"estimates": {"e": "sum(y) / sum(x)"}, "interval": BOOTSTRAP | {"cluster": "g"}}
    question = {"from": {"question": "S"}, "estimates": {"e": "median(value)"}}
    question["interval"] = {"level": 0.95}
    found = ask(question, rows, questions={"S": source}).strata[0].estimates["e"]
    assert found.unbounded == ["high"]
    assert found.lost < 0.05


def test_many_replicates_without_a_sign_are_flagged():
    found = two_groups(RATIO, ONE, ONE, interval=BOOTSTRAP)
    assert found.lost == approx(0.99**200, abs=0.05)
    assert found.flags == ["many_lost"]


def test_an_infinite_permutation_is_more_extreme_than_the_data():
    """Of four events, a shuffle puts all in one arm with a chance of 0.06, and three with 0.25."""
    test = {"method": "permutation", "alternative": "greater", "replicates": 4000}
    found = two_groups(RATIO, ONE, [1] * 3 + [0] * 97, test=test)
    assert found.p == approx(0.3106, abs=3 * np.sqrt(0.31 * 0.69 / 4000))
