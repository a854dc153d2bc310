"""One blank never drops its neighbours, and `where=` skips it on purpose. Rows are synthetic."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from asking import estimate, measured, plan_of
from prereg.engine.analysis.answer import analyse
from prereg.engine.analysis.before_lock.dry_run import dry_run
from prereg.engine.analysis.samples.table import table_of
from prereg.engine.data.rows import Rows
from prereg.spec.compiled.names import Context
from prereg.spec.errors import BadInput
from pytest import approx
from support import Repo

# Two sites of six, and one person at the site `a` has no score.
SITES = {
    "id": list(range(12)),
    "site": ["a", "b"] * 6,
    "score": [None, 9.5, 10.25, 11, 8.5, 10, 12, 9, 10.5, 11.5, 9.75, 8],
    "x": [3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8],
}
Z = {"add": {"z": "(score - mean(score, per=site)) / sd(score, per=site)"}}
SITE_MEANS = {"summarise": {"z": "mean(score)", "x": "mean(x)"}, "by": ["site"]}
OWN = "def same(rows):\n    return rows\n\ndef turned(rows):\n    return rows.iloc[:0:-1]\n"
OWN += "\ndef anew(rows):\n    return turned(rows).reset_index(drop=True)\n"
WAY_OUT = r"'score' has blanks.*`where=not undefined\(score\)`"


def planned(steps, **question):
    asked = {"experiment": None, "sample": "S", "estimates": {"e": "mean(x)"}} | question
    return plan_of(asked, samples={"S": {"experiment": "E", "steps": steps}})


def answered(plan, code=None):
    return analyse(plan, "Q", lambda *_: Rows(pl.DataFrame(SITES)), code).strata


def to_settle(plan):
    return dry_run(plan, "Q", lambda *_: Rows(pl.DataFrame(SITES))).choices


def made(steps, columns):
    table = table_of(Context(planned(steps), "Q"), lambda *_: Rows(pl.DataFrame(columns)))
    return table.frame.to_dict(as_series=False)


def add(expression):
    return {"add": {"w": expression}}


@pytest.mark.parametrize(
    ("steps", "question"),
    [
        ([Z, {"keep": "not undefined(z)"}], {}),
        ([{"keep": "not undefined(mean(score, per=site))"}], {}),
        ([Z, {"keep": "not undefined(score) and abs(z) < 3"}], {}),
        ([Z, {"keep": "sum(undefined(z), per=site) == 0"}], {}),
        ([Z, {"keep": "x > 2"}, {"first": 8}, {"keep": "z < 3"}], {}),
        ([Z, {"first": 3, "by": ["z"]}], {}),
        ([Z, add("99 if undefined(z) else z"), {"first": 6, "by": ["w"]}], {}),
        ([Z, {"summarise": {"x": "mean(x)"}, "by": ["z"]}], {}),
        ([Z], {"where": "abs(z) < 3"}),
        ([Z], {"eligible": "not undefined(z)"}),
        ([Z, add("z > 0")], {"by": ["w"]}),
        ([Z, add("z > 0")], {"arms": {"up": {"w": True}}, "estimates": {"e": "mean(up.x)"}}),
        ([Z, add("z")], {"where": "w < 3"}),
        ([Z, add("undefined(z)")], {"where": "not w"}),
        ([Z, add("z if x > 4 else 0")], {"where": "w < 3"}),
        (
            [Z, add("z > 0"), {"recode": ["w"], "values": {0: "lo", 1: "hi"}}],
            {"where": "w != 'lo'"},
        ),
        ([Z, add("z > 0"), {"recode": ["w"], "values": {0: 0, 1: 0, None: 1}}], {"where": "w < 1"}),
        ([Z, {"stack": ["z", "id"], "into": ["k", "v"]}], {"where": "v < 99"}),
        ([Z, {"stack": ["score", "id"], "into": ["k", "v"]}], {"where": "z < 3"}),
        ([SITE_MEANS], {"where": "not undefined(z)"}),
        ([Z, add("mean(x, where=z < 3)")], {"where": "x < w"}),
        ([Z], {"estimates": {"e": "count(x, where=z < 3)"}}),
        ([], {"eligible": "score < mean(score) + 3 * sd(score)"}),
        ([], {"eligible": "rank(score) < 11"}),
        ([], {"estimates": {"e": "count(x, where=score > mean(score))"}}),
    ],
)
def test_a_blank_summary_leaves_no_row_out(steps, question):
    plan = planned(steps, **question)
    (asked,) = to_settle(plan)
    assert re.search(WAY_OUT, asked.message)
    (stratum,) = answered(plan)
    assert stratum.estimates["e"].value is None
    assert "for a blank summary" in stratum.estimates["e"].reason


@pytest.mark.parametrize("function", ["same", "turned", "anew"])
@pytest.mark.parametrize("where", ["z < 3", "not w"])
def test_nor_after_a_function_that_hands_the_column_on(tmp_path, function, where):
    (tmp_path / "own.py").write_text(OWN)
    steps = [Z, add("undefined(z)"), {"function": f"own.py:{function}"}]
    (stratum,) = answered(planned(steps, where=where), tmp_path)
    assert "for a blank summary" in stratum.estimates["e"].reason


@pytest.mark.parametrize(
    ("steps", "question", "n"),
    [
        ([Z, {"keep": "not undefined(score)"}], {}, 11),
        ([Z], {"where": "score < 11"}, 8),
        ([Z], {"eligible": "not undefined(score)"}, 11),
        ([Z], {"where": "undefined(z) or z < 0"}, 9),
        ([Z], {"where": "site == 'b' and z < 3"}, 6),
        ([Z, add("score if site == 'a' else z")], {"where": "w < 99"}, 11),
        ([Z, add("0 if undefined(z) else z")], {"where": "w < 3"}, 12),
        ([Z, {"add": {"z": "score"}}], {"where": "z < 99"}, 11),
        ([Z, {"stack": ["z", "score"], "into": ["k", "v"]}], {"where": "k != 'z' and v < 99"}, 11),
        ([{"keep": "sum(undefined(score), per=site) == 0"}], {}, 6),
        ([{"keep": "score < 2 * mean(score, per=site, where=not undefined(score))"}], {}, 11),
        ([], {"eligible": "score < 2 * mean(score, where=not undefined(score))"}, 11),
    ],
)
def test_a_row_is_left_out_on_its_own_grounds(steps, question, n):
    plan = planned(steps, **question)
    assert not to_settle(plan)
    (stratum,) = answered(plan)
    assert stratum.n == n
    assert stratum.estimates["e"].value is not None


def test_lock_refuses_and_late_data_get_no_verdict(tmp_path):
    table = pl.DataFrame(SITES).write_csv()
    plan = {
        "format": 1,
        "version": 1,
        "title": "Synthetic",
        "known_at_lock": "Nothing.",
        "data": {"d": {"path": "d.csv", "rows": 12}},
        "experiments": {"E": {"kind": "table", "data": "d"}},
        "samples": {"S": {"experiment": "E", "steps": [Z]}},
        "rules": {"up": {"cases": [{"verdict": "up", "when": "value > 0"}, {"verdict": "down"}]}},
    }
    question = {"hypothesis": "Up.", "sample": "S", "where": "z < 3", "rule": "up"}
    plan["questions"] = {"Q": question | {"estimates": {"e": "mean(x)"}}}
    files = {"prereg/v1.yaml": json.dumps(plan)}
    said = Repo.create(tmp_path / "now", files | {"d.csv": table}).prereg("lock", "--yes", expect=2)
    assert "v1.yaml:1:" in said.text
    assert "questions.Q.where: This would leave out 5 rows" in said.text

    late = Repo.create(tmp_path / "late", files)
    late.prereg("lock", "--yes")
    late.write("d.csv", table)
    late.prereg("run", "Q", expect=None)
    (stratum,) = json.loads(late.read("results/Q/result.json"))["strata"]
    assert stratum["estimates"]["e"]["verdict"] == "not_computed"
    assert "'score' has blanks" in stratum["estimates"]["e"]["reason"]


def test_a_failed_cell_is_no_blank_that_where_could_leave_out():
    question = {"where": "seed > 0 and not undefined(x)", "estimates": {"e": "mean(x)"}}
    plan = plan_of(question, cells=[{"seed": [0, 1, 2]}])

    def without(seed):
        rows = measured(plan, lambda cell: [{"x": cell["seed"]}], lambda cell: cell["seed"] == seed)
        return analyse(plan, "Q", rows, None).strata[0].estimates["e"]

    assert without(0).value == 1.5
    assert without(1).value is None
    assert "seed=1 is missing" in without(1).reason


SUMMARIES = {"mean": "mean", "median": "median", "sd": "std", "var": "var", "sum": "sum"}
SUMMARIES |= {"count": "count", "min": "min", "max": "max"}


@pytest.mark.parametrize(("ours", "theirs"), SUMMARIES.items())
def test_where_in_a_summary_agrees_with_pandas(ours, theirs):
    frame = pd.DataFrame(SITES)
    chosen = frame[frame.score.notna() & (frame.x > 1)]
    by_site = chosen.groupby("site").score.agg(theirs)
    where = "where=x > 1 and not undefined(score)"

    spread = made([add(f"{ours}(score, per=site, {where})")], SITES)["w"]
    assert spread == approx(frame.site.map(by_site).tolist())
    step = {"summarise": {"x": f"{ours}(score, {where})"}, "by": ["site"]}
    assert made([step], SITES)["x"] == approx(by_site.tolist())
    assert estimate(f"{ours}(score, {where})", SITES).value == approx(chosen.score.agg(theirs))
    assert estimate(f"max({ours}(score, {where}, per=site))", SITES).value == approx(by_site.max())


def test_where_in_a_quantile_and_in_a_correlation_of_a_step():
    frame = pd.DataFrame(SITES)
    found = estimate("quantile(score, 0.3, where=score > 0)", SITES).value
    assert found == approx(frame.score.quantile(0.3))
    found = made([add("pearson(x, score, where=score > 0)")], SITES)["w"][0]
    assert found == approx(frame.x.corr(frame.score))


def test_where_counts_towards_what_is_withheld():
    assert estimate("mean(x, where=id < 2)", SITES).fewest == 2
    assert estimate("mean(mean(x, per=id), where=max(x, per=id) > 8)", SITES).fewest == 1


def test_a_summary_of_no_rows_is_undefined_and_their_count_is_zero():
    assert estimate("sum(x, where=x > 99)", SITES).value is None
    assert estimate("count(x, where=x > 99)", SITES).value == 0
    assert made([add("sum(x, per=site, where=x > 8)")], SITES)["w"] == [None, 9] * 6


def test_where_chooses_anew_on_each_replicate():
    """The same seed gives the same replicates, on which a weighted mean must agree."""
    draw = np.random.default_rng(1)
    columns = {"site": np.repeat(np.arange(8), 10), "x": draw.normal(size=80)}
    columns["score"] = draw.normal(size=80) + columns["x"]
    interval = {"method": "bootstrap", "replicates": 200}
    is_high = "x > median(x)"
    for extra, per in (({}, ""), ({"cluster": "site"}, ", per=site")):
        by_where = f"mean(score{per}, where={is_high})"
        by_weight = f"sum(score * ({is_high}){per}) / sum({is_high}{per})"
        found, expected = (
            estimate(f"mean({each})" if per else each, columns, interval=interval | extra)
            for each in (by_where, by_weight)
        )
        assert expected.low is not None
        assert (found.value, found.low, found.high) == approx(
            (expected.value, expected.low, expected.high)
        )


def test_where_goes_with_its_values_in_a_permutation():
    columns = {"g": ["a", "b"] * 6} | SITES
    arms = {"a": {"g": "a"}, "b": {"g": "b"}}
    found, expected = (
        estimate(
            f"{side.format('a')} - {side.format('b')}",
            columns,
            arms=arms,
            test={"method": "permutation"},
        )
        for side in ("mean({0}.x, where={0}.x > 1)", "sum({0}.x * ({0}.x > 1)) / sum({0}.x > 1)")
    )
    assert expected.p is not None
    assert (found.value, found.p) == approx((expected.value, expected.p))


@pytest.mark.parametrize(
    ("value", "keys", "message"),
    [
        ("mean(x, where=x + 1)", {}, "is no condition"),
        ("mean(x, where=1 > 0)", {}, "reads no column"),
        ("pearson(x, id, where=x > 1)", {}, "takes no `where=`"),
        ("abs(mean(x), where=x > 1)", {}, "takes no `where=`"),
        ("mean(x, where=x > 1, where=x < 9)", {}, "without names"),
        ("mean(x, where=x > 1)", {"test": {"method": "t"}}, "the question's `where` or `eligible`"),
    ],
)
def test_mistakes_with_where(value, keys, message):
    with pytest.raises(BadInput, match=message):
        estimate(value, SITES, **keys)


@pytest.mark.parametrize("column", [["low", None, "high"], [1, None, 2]])
def test_a_blank_can_be_recoded(column):
    step = {"recode": ["x"], "values": {column[0]: 1, column[2]: 2, None: 0}}
    assert made([step], {"x": column})["x"] == [1, 0, 2]
