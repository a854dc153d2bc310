"""Each step against pandas or a figure worked out by hand, on synthetic rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from asking import flaws, measured, plan_of
from prereg.engine.analysis.answer import analyse
from prereg.engine.analysis.samples.table import table_of
from prereg.engine.data.rows import Rows
from prereg.spec.compiled.names import context_of
from prereg.spec.errors import BadInput

ON_SAMPLE = {"experiment": None, "sample": "S"}


def planned(steps, value="mean(x)", question=None, sample=None, **sections):
    samples = {"S": {"experiment": "E", "steps": steps} | (sample or {})}
    asked = ON_SAMPLE | {"estimates": {"e": value}} | (question or {})
    return plan_of(asked, samples=samples, **sections)


def table(steps, columns, **options):
    plan = planned(steps, **options)
    return table_of(context_of(plan, "Q"), lambda *_: Rows(pl.DataFrame(columns)))


def rows(steps, columns, **options):
    return table(steps, columns, **options).frame.to_dict(as_series=False)


@pytest.fixture
def trials():
    rng = np.random.default_rng(1)
    columns = {
        "pid": rng.choice(list("abcdefg"), 300).tolist(),
        "block": rng.integers(3, size=300),
        "x": rng.lognormal(size=300),
        "y": rng.normal(size=300),
    }
    return columns, pd.DataFrame(columns)


@pytest.mark.parametrize("name", ["mean", "median", "sd", "var", "sum", "count", "min", "max"])
def test_summaries_are_spread_and_summarised_as_in_pandas(trials, name):
    columns, frame = trials
    groups, theirs = frame.groupby(["pid", "block"], sort=False).x, {"sd": "std"}.get(name, name)
    spread = rows([{"add": {"s": f"{name}(x, per=[pid, block])"}}], columns)
    assert spread["s"] == pytest.approx(groups.transform(theirs).tolist(), rel=1e-11)
    short = rows([{"summarise": {"x": f"{name}(x)"}, "by": ["pid", "block"]}], columns)
    assert list(zip(short["pid"], short["block"], strict=True)) == list(groups.agg(theirs).index)
    assert short["x"] == pytest.approx(groups.agg(theirs).tolist(), rel=1e-11)


def test_summarise_takes_nested_summaries_quantiles_and_correlations(trials):
    columns, frame = trials
    asked = {"x": "mean(abs(x - mean(x)))", "q": "quantile(x, 0.9)", "r": "spearman(x, y)"}
    found = rows([{"summarise": asked, "by": ["pid"]}], columns)
    for at, (_, own) in enumerate(frame.groupby("pid", sort=False)):
        wanted = (own.x - own.x.mean()).abs().mean(), own.x.quantile(0.9)
        assert [found[name][at] for name in asked] == pytest.approx(
            [*wanted, own.x.corr(own.y, "spearman")]
        )


def test_first_orders_breaks_ties_by_row_and_goes_by_group():
    columns = {"x": [1, 2, 3, 4, 5], "t": [10, 9, 10, 2, 10], "g": list("aabbb")}
    assert rows([{"first": 3, "by": ["t"]}], columns)["x"] == [1, 2, 4]
    assert rows([{"first": 1, "by": ["t"], "per": ["g"]}], columns)["x"] == [2, 4]
    assert rows([{"first": 9}], columns)["x"] == [1, 2, 3, 4, 5]


def test_recode_maps_labels_and_numbers_and_keeps_blanks():
    step = {"recode": ["x"], "values": {"no": 0, "yes": 1.5, "skip": None}}
    assert rows([step], {"x": ["yes", None, "skip", "no"]})["x"] == [1.5, None, None, 0]
    step = {"recode": ["x"], "values": {"1": "low", "2.0": "high"}}
    assert rows([step], {"x": [2, 1, None]})["x"] == ["high", "low", None]
    with pytest.raises(BadInput, match=r"steps.0.recode: 'x' holds '3', which is not under"):
        rows([step], {"x": [2, 3]})


def test_recode_keeps_columns_apart_and_names_the_one_with_a_stray():
    step = {"recode": ["x", "y", "z"], "values": {"1": 10, "2": 20}}
    given = {"x": ["1", "2"], "y": [2, None], "z": ["2", "1"]}
    assert rows([step], given) == {"x": [10, 20], "y": [20, None], "z": [20, 10]}
    with pytest.raises(BadInput, match="'z' holds 'many'"):
        rows([step], given | {"z": ["many", "1"]})


def test_stack_is_melt():
    columns = {"id": ["p", "q"], "before": [1, 2], "after": [3.5, None]}
    assert rows([{"stack": ["before", "after"], "into": ["time", "x"]}], columns) == {
        "id": ["p", "p", "q", "q"],
        "time": ["before", "after", "before", "after"],
        "x": [1, 3.5, 2, None],
    }


def test_stacks_that_multiply_are_refused_before_they_fill_the_memory():
    blocks = {name: [f"{name}{number}" for number in range(300)] for name in "xy"}
    steps = [{"stack": names, "into": [f"{to}_item", to]} for to, names in blocks.items()]
    with pytest.raises(BadInput, match="54,000,000 rows of 4 columns"):
        rows(steps, {name: range(600) for names in blocks.values() for name in names})


def test_a_difference_on_the_threshold_is_kept_steps_later():
    steps = [{"add": {"x": "a - b"}}, {"keep": "x >= 0.1"}]
    assert rows(steps, {"a": [1000.3, 0.3, 5.0], "b": [1000.2, 0.2, 5.0]})["x"] == [0.1, 0.1]


def test_the_flow_counts_rows_units_and_blanks():
    columns = {"p": list("aabbc"), "x": [1, None, 7, 8, 2]}
    steps = [{"keep": "x < 5", "reason": "Slow"}, {"summarise": {"x": "sum(x)"}}]
    kept, summed = table(steps, columns, sample={"units": ["p"]}).flow
    assert (kept.rows_before, kept.rows, kept.units_before, kept.units) == (5, 2, 3, 2)
    assert (kept.reason, kept.undecided) == ("Slow", 1)
    assert (summed.rows, summed.units, summed.undecided) == (1, None, 0)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"keep": "x < 3 * mean(x, per=g)"}], "since 'x' has blanks"),
        ([{"add": {"z": "x - mean(x)"}}, {"add": {"w": "z"}}, {"keep": "w < 9"}], "has blanks"),
        ([{"summarise": {"x": "mean(x)"}, "by": ["g"]}, {"keep": "x < 9"}], "has blanks"),
        ([{"keep": "abs(y) < 9 * sd(y, per=g)"}], "too small"),
        ([{"keep": "y < 9 * mean(y, per=x)"}], "since 'x' has blanks"),
        ([{"first": 2, "by": ["x"]}], "no place in the order"),
        ([{"summarise": {"y": "mean(y)"}, "by": ["x"]}], "no group"),
        ([{"stack": ["g", "y"], "into": ["k", "v"]}], "'g' is text"),
        ([{"stack": ["y"], "into": ["g", "v"]}], "a column 'g' already"),
        ([{"keep": "g != 'contrl'"}], "Did you mean 'control'"),
    ],
)
def test_no_row_is_lost_or_kept_by_accident(steps, message):
    columns = {"g": ["control", "control", "new"], "x": [1, None, 2], "y": [1, 2, 3]}
    with pytest.raises(BadInput, match=message):
        rows(steps, columns)


def test_steps_go_on_with_no_rows_and_lock_refuses_that():
    steps = [
        {"keep": "x > 9"},
        {"first": 1, "by": ["x"]},
        {"recode": ["g"], "values": {"a": 1}},
        {"add": {"y": "x - mean(x, per=g)"}},
        {"stack": ["x", "y"], "into": ["k", "x"]},
        {"summarise": {"x": "sd(x)"}, "by": ["k"]},
    ]
    plan, columns = planned(steps), {"x": [1.5], "g": ["a"]}
    (stratum,) = analyse(plan, "Q", lambda *_: Rows(pl.DataFrame(columns)), None).strata
    assert (stratum.n, stratum.estimates["e"].value) == (0, None)
    with pytest.raises(BadInput, match=r"steps.0.keep: After this step no row is left"):
        flaws(plan, columns)


def test_a_label_that_never_occurs_is_a_flaw():
    (flaw,) = flaws(planned([{"keep": "g != 'pilot'"}]), {"x": [1, 2], "g": ["a", "b"]})
    assert "'g' is never 'pilot'" in flaw


def test_a_sample_of_a_program_needs_every_cell_and_item():
    plan = planned([{"keep": "x > 0"}], cells=[{"seed": [0, 1, 2]}], labels=["item"])

    def outcome(measure, **options):
        (stratum,) = analyse(plan, "Q", measured(plan, measure, **options), None).strata
        return stratum.estimates["e"]

    def items(factors, count=3):
        return [{"item": i, "x": factors["seed"] - i} for i in range(count)]

    assert flaws(plan) == []
    assert outcome(items).value == pytest.approx(4 / 3)
    assert "seed=0 is missing" in outcome(items, fails=lambda f: f["seed"] == 0).reason
    assert "wrote only 2 of the 3" in outcome(lambda f: items(f, 3 - (f["seed"] == 1))).reason


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"kep": "x > 1"}], "Did you mean 'keep'"),
        ([{"first": 2, "bye": ["x"]}], "Did you mean 'by'"),
        ([{"recode": ["x"]}], "`values` is missing"),
        ([{"keep": "coef(x, 1) > 1"}], "belongs in an estimate"),
        ([{"summarize": {"x": "mean(x)"}}], "Did you mean 'summarise'"),
        ([{"keep": "x > 1", "first": 2}], "Make a step of each"),
        ([{"keep": "x + 1"}], "is no condition"),
        ([{"keep": "maen(x) > 1"}], "Did you mean 'mean'"),
        ([{"keep": "seeed > 1"}], r"steps.0.keep: There is no column 'seeed'. Did you mean"),
        ([{"keep": "x > '10'"}], "letter by letter"),
        ([{"add": {"a": "x", "x": "2 * x"}}], "further down"),
        ([{"add": {"a": "mean(mean(x, per=seed))"}}], "once for each of its rows"),
        ([{"summarise": {"x": "x"}, "by": ["seed"]}], "many 'x'"),
        ([{"summarise": {"xs": "sum(x)"}}], "questions.Q.* no column 'x'. Did you mean 'xs'"),
        ([{"recode": ["x"], "values": {"a": 1, "b": "two"}}], "all numbers or all text"),
        ([{"function": "../f.py:f"}], "leaves the study's folder"),
    ],
)
def test_mistakes_have_a_position(steps, message):
    with pytest.raises(BadInput, match=rf"v1.yaml:1:\d+: .*{message}"):
        planned(steps, cells=[{"seed": [0, 1]}])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"question": {"sample": "SS"}}, "no sample 'SS'. Did you mean 'S'"),
        ({"question": {"experiment": "E"}}, "either `experiment` or `sample`"),
        ({"sample": {"experiment": None, "sample": "S"}}, "circle"),
        ({"sample": {"experiment": "EE"}}, "no experiment 'EE'"),
        ({"value": "mean(mean(x, per=[a, b]))"}, "takes one column"),
    ],
)
def test_mistakes_in_naming_a_sample(options, message):
    with pytest.raises(BadInput, match=message):
        planned([], **options)


def test_either_of_two_values_fills_a_blank_and_keeps_an_undecided_one():
    made = {"filled": "0 if undefined(x) else x", "larger": "x if x > y else y"}
    found = rows([{"add": made}], {"x": [3.5, None, 1.0], "y": [2.0, 2.0, 2.0]})
    assert (found["filled"], found["larger"]) == ([3.5, 0, 1], [3.5, None, 2])
