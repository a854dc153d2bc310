"""What a scenario's draws give, and what is refused of them."""

import numpy as np
import pytest
from asking import plan_of
from prereg.engine.simulation.making import Blocks, Setting
from prereg.spec.errors import BadInput
from scipy import stats


def made(columns, **keys):
    scenario = {"data": "d", "rows": {"g": ["a", "b"], "i": 10}, "columns": columns} | keys
    plan = plan_of({"estimates": {"e": "mean(x)"}}, scenarios={"s": scenario})
    (rows,) = Blocks(plan, Setting("s", {})).draw(0).made.values()
    return rows.drawn


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normal(3, 2)", stats.norm(3, 2)),
        ("lognormal(1, 0.5)", stats.lognorm(0.5, scale=np.e)),
        ("uniform(2, 5)", stats.uniform(2, 3)),
        ("exponential(4)", stats.expon(scale=4)),
        ("bernoulli(0.3)", stats.bernoulli(0.3)),
        ("poisson(2.5)", stats.poisson(2.5)),
        ("choice(1, 2, 3)", stats.randint(1, 4)),
        ("choice([1, 2, 3])", stats.randint(1, 4)),
        ("cut(uniform(0, 1), 0, 0.25, 1, 0.75, 2)", stats.binom(2, 0.5)),
        ("where(bernoulli(0.3), 1, 0)", stats.bernoulli(0.3)),
        ("1 if bernoulli(0.3) else 0", stats.bernoulli(0.3)),
    ],
)
def test_distributions(text, expected):
    x, points = made({"x": text})["x"].ravel(), expected.ppf([0.1, 0.3, 0.5, 0.7, 0.9])
    assert (x[:, None] <= points).mean(0) == pytest.approx(expected.cdf(points), abs=0.02)


def test_one_draw_per_group_also_of_a_drawn_column():
    drawn = made({"team": "choice('p', 'q', 'r')", "x": "normal(0, 1, per=[g, team])"})
    for teams, x in zip(drawn["team"][:5], drawn["x"], strict=False):
        groups = list(zip(np.arange(20) // 10, teams, strict=True))
        assert len(set(groups)) == len(set(x)) == len({*zip(groups, x, strict=True)})
    assert len(set(drawn["x"][:, 0])) == len(drawn["x"])


def test_a_blank_stays_blank_and_a_new_column_changes_no_other():
    alone = made({"x": "normal(0, 1)"})
    drawn = made({"m": "where(i > 1, 2)", "n": "poisson(m)", "x": "normal(0, 1)"})
    assert (np.isnan(drawn["n"]) == (np.arange(20) % 10 == 0)).all()
    assert (alone["x"] == drawn["x"]).all()


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("normal(0)", {}, r"Write normal\(mean, sd\)"),
        ("normall(0, 1)", {}, "Did you mean 'normal'"),
        ("mean(i)", {}, "cannot stand here"),
        ("binomial(1, 0.5)", {}, "write bernoulli"),
        ("normal(mean=0, sd=1)", {}, "in their order, without names"),
        ("x + 1", {}, "'x' is not defined here"),
        ("normal(0, 1, per=room)", {}, "no column 'room' above"),
        ("normal(i, 1, per=g)", {}, "the same in each group"),
        ("normal(0, 5 - i)", {}, "columns.x: normal.. needs an sd of 0 or more"),
        ("bernoulli(i)", {}, "a probability from 0 to 1"),
        ("choice(1, 'a')", {}, "all numbers or all text"),
        ("normal(g, 1)", {}, "where a number is needed"),
        ("1", {"rows": {"i": "n / 2"}, "given": {"n": [4, 5]}}, "whole number from 1 up"),
        ("1", {"rows": {"i": 10**4, "j": 10**4}}, "the limit is 10,000,000"),
        ("1", {"given": {"x": 1}}, "already under `given`"),
        ("1", {"given": {"n": []}}, "at least one value"),
        ("1", {"truth": {"Q.ee": 1}}, "Did you mean 'Q.e'"),
        ("1", {"experiment": "E"}, "either `data` or an `experiment`"),
    ],
)
def test_mistakes(text, keys, message):
    with pytest.raises(BadInput, match=message):
        made({"x": text}, **keys)


@pytest.mark.parametrize(("columns", "rows"), [(200, 900_000), (2_000, 20)])
def test_too_many_values_are_refused_before_any_is_drawn(columns, rows):
    drawn = {f"c{number}": "normal(0, 1)" for number in range(columns)} | {"x": "normal(0, 1)"}
    with pytest.raises(BadInput, match=f"{columns + 1:,} columns of {rows:,} rows"):
        made(drawn, rows={"i": rows})
