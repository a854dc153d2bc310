"""What validation and the rehearsal catch while the plan can still be edited."""

import re

import polars as pl
import pytest
from asking import SIGN, ask, flaws, plan_of
from hypothesis import given
from hypothesis import strategies as st
from prereg.engine.analysis.before_lock.dry_run import dry_run
from prereg.engine.data.rows import Rows
from prereg.spec.compiled import depends
from prereg.spec.errors import BadInput
from prereg.spec.expressions.evaluator import truth_of

CELLS = [{"arm": ["a", "b"], "seed": [0, 1, 2, 3, 4]}]
ARMS = {"a": {"arm": "a"}, "b": {"arm": "b"}}
PAIRED = {"arms": ARMS, "units": ["seed"], "estimates": {"e": "mean(a.x - b.x)"}}


def rule(*conditions, **more):
    cases = [{"verdict": f"v{i}", "when": when} for i, when in enumerate(conditions)]
    return {"cases": [*cases, {"verdict": "other"}]} | more


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("__import__('os').getcwd()", "Expressions hold"),
        ("a.x[0]", "Expressions hold"),
        ("mean(a.x", "Cannot read"),
        ("mean(a.x) # - mean(b.x)", "no '#'"),
        ("1 + " * 1600 + "1", "5,000 characters"),
        ("-" * 1500 + "1", "nests at most|Cannot read"),
        ("1+" * 900 + "1", "nests at most|Cannot read"),
        ("maen(a.x)", "Did you mean 'mean'"),
        ("mean(a.y)", "no column 'y'"),
        ("mean(x)", "written a.x"),
        ("a.x - b.x", "one value per unit"),
        ("quantile(a.x)", re.escape("quantile(column, number)")),
        ("count(a.x > 0)", "use sum"),
        ("mean(a.x - mean(a.x, per=seed))", "different `per=`"),
        ("mean(a.x) + 'one'", "not a number"),
        ("2 * e", "rests on itself"),
        ("e.high", "worked out after"),
    ],
)
def test_bad_expressions(value, message):
    with pytest.raises(BadInput, match=rf"v1.yaml:1:\d+: questions.Q.estimates.e: .*({message})"):
        plan_of(PAIRED | {"estimates": {"e": value}}, cells=CELLS)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"experiment": "F"}, "no experiment 'F'"),
        ({"units": []}, "arms are independent"),
        ({"estimates": {"a-b": "mean(a.x)", "a_b": "mean(b.x)"}}, "already how 'a-b' is written"),
        ({"estimates": {"e": "sd(a.x)"}, "test": {"method": "t"}}, "needs an estimate written as"),
        (
            {"estimates": {"e": "median(a.x) - median(b.x)"}, "test": {"method": "wilcoxon"}},
            "needs",
        ),
        ({"test": {"method": "mann_whitney"}}, "on independent arms"),
        ({"interval": {"method": "t", "cluster": "seed"}}, "`cluster` has no effect"),
        ({"interval": {"level": 0.9}}, "needs a `method`"),
        ({"interval": {"method": "bootstrap", "replicates": 10**7}}, "1,?000,?000"),
        ({"adjust": {"method": "holm"}}, "nothing to adjust"),
        ({"rule": "sing"}, "Did you mean 'sign'"),
        ({"rule": "low"}, "has no `interval`"),
        ({"decide": "sign"}, "'value' is not defined"),
        ({"shared": ["c"]}, "no arm 'c'"),
        ({"where": "x > mean(x)"}, "one row at a time"),
        ({"where": "1 > 0"}, "reads no column"),
        ({"eligible": "mean(a.x, per=seed) > 0"}, "one value per group"),
        ({"functions": {"f": "f.py:f"}, "eligible": "a.x > f(a.x)"}, "only in an estimate"),
        ({"rows": "slots"}, "no such rows"),
        ({"gate": "H.m.verdict == 'upp'"}, "never gives 'upp'"),
        ({"gate": "each.m > 0"}, "one result for each arm"),
        ({"functions": {"f": "../f.py:f"}}, "leaves the study"),
        (
            {"parts": {"p": {"estimates": {"d": "e + f"}}}},
            "parts.p.estimates.d: 'f' is not defined",
        ),
    ],
)
def test_bad_questions(keys, message):
    other = {"estimates": {"m": "mean(x)"}, "rule": "sign"}
    questions = {"H": other, "each": other | {"by": ["arm"]}}
    with pytest.raises(BadInput, match=message):
        plan_of(
            PAIRED | keys,
            cells=CELLS,
            questions=questions,
            rules={"sign": SIGN, "low": rule("low > 0")},
        )


def test_a_broken_experiment_does_not_hide_a_mistake_in_its_question():
    with pytest.raises(BadInput, match=r"(?s)measures.*no rule 'nil'"):
        plan_of(PAIRED | {"rule": "nil"}, cells=CELLS, measures=3)


def test_questions_may_not_read_each_other_in_a_circle():
    with pytest.raises(BadInput, match="reads itself"):
        plan_of({"estimates": {"m": "H.m"}}, questions={"H": {"estimates": {"m": "Q.m"}}})


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"cases": [{"verdict": "a", "when": "p < 1"}]}, "last case has no condition"),
        ({"cases": [{"verdict": "a"}, {"verdict": "b"}]}, "Only the last"),
        (rule("value"), "no condition"),
        (rule("mean(x) > 0"), "Make it an estimate"),
        (rule("rho > 0", examples=[{"given": {"rho": 0}, "verdict": "v0"}]), "gives other here"),
        (rule("rho > 0", examples=[{"given": {"rho": None}, "verdict": "other"}]), "not_computed"),
    ],
)
def test_bad_rules(bad, message):
    with pytest.raises(BadInput, match=message):
        plan_of(PAIRED, cells=CELLS, rules={"r": bad})


def grown(inner):
    binary = st.sampled_from(["+", "-", "*", "/", "%", "**", "<", "==", "!=", ">=", "and", "or"])
    unary = st.sampled_from(["not ", "-", "abs", "sqrt", "log", "undefined"])
    joined = st.builds("({} {} {})".format, inner, binary, inner)
    return joined | st.builds("({}({}))".format, unary, inner)


terms = st.recursive(st.sampled_from(["x", "y", "0", "1", "2.5"]), grown, max_leaves=6)


@given(terms, st.lists(st.tuples(*[st.sampled_from([None, -1.0, 0.0, 2.5])] * 2), min_size=1))
def test_arrays_and_single_values_agree(term, rows):
    table = pl.DataFrame(rows, schema={"x": pl.Float64, "y": pl.Float64}, orient="row")
    condition = f"{term} > 0 and (undefined(x) or x < 9)"  # `where` must read a column
    analysis = ask({"where": condition, "estimates": {"k": "n"}}, table)
    assert analysis.strata[0].n == [truth_of(condition, {"x": x, "y": y}) for x, y in rows].count(
        True
    )


def test_conditions_on_factors():
    cell = {"batch-size": 8, "mode": "fast"}
    assert truth_of("batch_size in [8, 16] and mode != 'slow' and undefined(delay)", cell)
    assert not truth_of("delay == 0", cell) and not truth_of("not delay == 0", cell)


@pytest.mark.parametrize(
    ("seeds", "keys", "expected"),
    [
        (5, {}, "on 5 units gives p >= 0.0625"),
        (6, {}, None),
        (5, {"test": {"method": "wilcoxon", "alternative": "greater"}}, None),
        (5, {"test": {"method": "t"}}, None),
        (6, {"adjust": {"method": "holm", "family": 2}}, "p >= 0.0625 after holm"),
        (6, {"rule": "strict"}, None),
        (6, {"alpha": 0.01}, "significance at 0.01"),
    ],
)
def test_a_test_that_cannot_reach_significance(seeds, keys, expected):
    question = PAIRED | {"test": {"method": "wilcoxon"}} | keys
    cells = [{"arm": ["a", "b"], "seed": list(range(seeds))}]
    found = flaws(plan_of(question, cells=cells, rules={"strict": rule("p < 0.01")}))
    assert [expected in flaw for flaw in found] == ([True] if expected else [])


@pytest.mark.parametrize(("windows", "count"), [(5, 1), (6, 0)])
def test_too_few_windows(windows, count):
    interval = {"method": "two_stage_bootstrap", "blocks": "w", "within": "seed", "block_length": 3}
    question = PAIRED | {"units": ["w", "seed"], "interval": interval}
    found = flaws(plan_of(question, cells=[CELLS[0] | {"w": list(range(windows))}]))
    assert ["too few windows" in flaw for flaw in found] == [True] * count


@pytest.mark.parametrize(
    ("conditions", "dead"),
    [
        (["low > 0", "low > 0 and high <= margin"], ["v1"]),
        (["low > 0 and high <= margin", "low > 0", "high < 0"], []),
        (["low > margin and high < 0"], ["v0"]),
        (["low > 0", "low <= 0"], ["other"]),
        (["value > 0", "undefined(value)"], ["v1"]),
        (["p > 1"], ["v0"]),
        (["high - low > margin", "value > low", "low <= 0 <= high"], []),
    ],
)
def test_a_case_that_can_never_be_reached(conditions, dead):
    question = PAIRED | {"interval": {"method": "t"}, "test": {"method": "t"}, "rule": "r"}
    plan = plan_of(
        question, cells=CELLS, rules={"r": rule(*conditions)}, constants={"margin": 0.01}
    )
    assert [re.search(r"\((\w+)\) can never", flaw)[1] for flaw in flaws(plan)] == dead


def test_arms_with_different_seeds_are_a_flaw():
    (flaw,) = flaws(plan_of(PAIRED, cells=[*CELLS, {"arm": "a", "seed": 5}]))
    assert "'b' has no row for the unit seed=5" in flaw


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arms": ARMS | {"b": {"arm": "B"}}}, "never 'B'. Did you mean 'b'"),
        ({"units": ["site"]}, "has 2 rows in the arm 'a'. They differ in seed"),
        ({"estimates": {"e": "mean(a.scroe)"}}, "Did you mean 'score'"),
        ({"estimates": {"e": "mean(a.site)"}}, "Text, such as 'p'"),
        ({"where": "site == 1"}, "compared with a number"),
        ({"where": "seed > 9"}, "no row is left"),
        ({"interval": {"method": "wilson"}}, "0 or 1"),
        (
            {
                "by": ["seed"],
                "units": ["site"],
                "test": {"method": "t"},
                "adjust": {"method": "bh", "family": 1},
            },
            "2 tests",
        ),
    ],
)
def test_what_would_fail_on_a_table(keys, message):
    table = {
        "arm": list("aabb"),
        "seed": [0, 1] * 2,
        "site": ["p"] * 4,
        "x": [5, 1, 2, 0],
        "score": [1] * 4,
    }
    with pytest.raises(BadInput, match=message):
        flaws(plan_of(PAIRED | keys), table)


def test_a_table_that_is_yet_to_arrive_has_no_flaws():
    assert flaws(plan_of(PAIRED | {"test": {"method": "wilcoxon"}}), {}) == []


def test_a_constant_may_not_hide_a_column():
    with pytest.raises(BadInput, match="both a constant and a column"):
        plan_of(PAIRED | {"where": "seed < x"}, cells=CELLS, constants={"seed": 3})


def test_a_value_that_an_arm_lists_in_vain_is_a_flaw():
    (flaw,) = flaws(plan_of(PAIRED | {"arms": ARMS | {"b": {"arm": ["b", "c"]}}}, cells=CELLS))
    assert "'arm' is never 'c'" in flaw


def test_a_sum_of_many_items_is_within_the_limits():
    items = {f"item_{i}": [1, 2, 3] for i in range(140)}
    question = {
        "estimates": {"e": f"mean({' + '.join(items)})"},
        "interval": {"method": "bootstrap"},
    }
    assert ask(question, items).strata[0].estimates["e"].high == 420


def test_too_many_strata():
    with pytest.raises(BadInput, match="limit is 10,000"):
        ask({"by": ["x"], "estimates": {"k": "n"}}, {"x": range(10_001)})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def g(x): pass", "no function 'f'"),
        ("def f(", "as Python"),
        ("import helper", "not pinned"),
    ],
)
def test_own_code_is_read_and_not_run(tmp_path, source, message):
    (tmp_path / "s.py").write_text(f"raise SystemExit\n{source}")
    (tmp_path / "helper.py").touch()
    plan = plan_of({"functions": {"f": "s.py:f"}, "estimates": {"e": "f(x)"}})
    with pytest.raises(BadInput, match=message):
        dry_run(plan, "Q", lambda *_: Rows(pl.DataFrame()), tmp_path)


def test_a_definition_holds_what_can_alter_the_result_and_no_more():
    def plan(first=1, spare=1, own=None, limit="value > floor"):
        question = {"gate": "H.m.verdict == 'v0'", "estimates": {"e": own or "mean(x)"}}
        gate = {"functions": {"f": "s.py:f"}, "estimates": {"m": "f(x)"}, "rule": "r"}
        questions = {
            "H": gate | {"interval": {"method": "bootstrap"}},
            "other": {"estimates": {"k": f"n + {spare}"}},
        }
        question["interval"] = {"method": "t"}
        constants = {"floor": first, "spare": spare}
        return plan_of(question, questions=questions, rules={"r": rule(limit)}, constants=constants)

    base = depends.definition(plan(), "Q")
    assert depends.definition(plan(spare=2), "Q") == base
    for changed in (
        plan(first=2),
        plan(limit="low > floor"),
        plan(own={"value": "mean(x)", "interval": None}),
    ):
        assert depends.definition(changed, "Q") != base
    assert depends.definition(plan(own={"value": "mean(x)"}), "Q") != depends.definition(
        changed, "Q"
    )
    assert (depends.questions_for(plan(), "Q"), depends.code_for(plan(), "Q")) == (
        ["Q", "H"],
        ["s.py"],
    )
    assert depends.unused_constants(plan()) == ["spare"]
