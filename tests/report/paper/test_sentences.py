"""An estimate in the form that journals print."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prereg.report.paper.notation import notation_of, with_notation
from prereg.report.paper.sentences import clauses, fixed
from prereg.report.plots.forest import forests
from prereg.spec.compiled.names import context_of
from prereg.spec.load import load_plan
from prereg.spec.results.analysis import Analysis, Estimate, Stratum

PLAN = """\
format: 1
version: 1
title: Wording
known_at_lock: Nothing.
constants: {{margin: 0.1}}
data: {{rows: {{path: rows.csv}}}}
experiments: {{all: {{kind: table, data: rows}}}}
questions: {{Q: {{experiment: all, estimates: {{my_effect: "{}"}}, {}}}}}
"""
ARMS = "arms: {a: {g: a}, b: {g: b}}, "
WALD = "test: {method: wald}, models: {m: {method: %s, formula: %s}}"
T = {"statistic": 4.123, "df": 31, "p": 0.0003, "low": 14.31, "high": 42.49, "level": 0.95}
Z = {"statistic": -2.0, "p": 0.0455}


@pytest.mark.parametrize(
    ("expression", "keys", "value", "figures", "expected"),
    [
        (
            "mean(x - y)",
            "test: {method: t}",
            28.41,
            T,
            "t(31) = 4.12, p < .001, difference 28.4, 95% CI [14.3, 42.5]",
        ),
        (
            "median(x - y)",
            "test: {method: wilcoxon, alternative: less}",
            -2.5,
            {"statistic": 8.5, "p": 0.04996},
            "V = 8.5, p = .04996 (one-sided, alternative: less), median difference -2.50",
        ),
        (
            "median(a.x) - median(b.x)",
            ARMS + "test: {method: mann_whitney}",
            3,
            {"statistic": 40, "p": 1},
            "U = 40, p > .999, difference of medians 3",
        ),
        (
            "mean(x)",
            "test: {method: binomial, against: 0.25}",
            0.4,
            {"statistic": 8, "p": 0.2},
            "exact binomial p = .200 (against 0.25), proportion = 0.400",
        ),
        (
            "mean(x - y)",
            "test: {method: mcnemar}",
            0.1,
            {"statistic": 8, "p": 0.2},
            "exact McNemar p = .200, difference 0.100",
        ),
        ("pearson(x, y)", "test: {method: fisher_z}", -0.451, Z, "r = -.45, z = -2.00, p = .045"),
        (
            "pearson(x, y)",
            "test: {method: t}",
            0.6,
            T | {"low": 0.31, "high": 0.78},
            "r(31) = .60, 95% CI [.31, .78], p < .001",
        ),
        (
            "chi_square(g, x)",
            "",
            6.5,
            {"statistic": 6.5, "df": 2, "p": 0.039},
            "χ²(2, N = 33) = 6.50, p = .039",
        ),
        ("cohen_d(x - y)", "", 0.612, {}, "d_z = 0.612"),
        ("hedges_g(x, y)", "", 0.612, {}, "g_av = 0.612"),
        ("cohen_d(x - 50)", "", 0.612, {}, "d = 0.612"),
        ("cohen_d(a.x, b.x)", ARMS, 0.612, {}, "d = 0.612"),
        (
            "mean(x)",
            "test: {method: t, against: -3 * margin, alternative: greater}",
            2,
            {"p": 0.0014, "p_adjusted": 0.0056},
            "p = .0014 (one-sided, alternative: greater than -0.3), adjusted p = .0056, M = 2",
        ),
        (
            "kruskal(g, x)",
            "",
            6.5,
            {"statistic": 6.5, "df": 2, "p": 0.039},
            "H(2) = 6.50, p = .039",
        ),
        (
            "anova(m, 'g')",
            WALD % ("linear", "y ~ g"),
            5,
            {"statistic": 5, "df": 2, "df2": 17.456, "p": 0.02},
            "F(2, 17.46) = 5.00, p = .020",
        ),
        (
            "exp(coef(m, 'x'))",
            WALD % ("logistic", "y ~ x"),
            0.9991,
            Z,
            "z = -2.00, p = .045, OR = 0.999",
        ),
        (
            "exp(coef(m, 'intercept'))",
            WALD % ("logistic", "y ~ x"),
            0.5,
            Z,
            "z = -2.00, p = .045, my effect = 0.50",
        ),
        (
            "exp(coef(m, 'g[a]'))",
            WALD % ("logistic", "y ~ 0 + g"),
            0.5,
            Z,
            "z = -2.00, p = .045, my effect = 0.50",
        ),
        ("sd(x)", "", 1.23456e-9, {}, "SD = 1.2e-09"),
    ],
)
def test_usual_forms(expression, keys, value, figures, expected):
    plan = load_plan({"prereg/v1.yaml": PLAN.format(expression, keys).encode()})
    notation = notation_of(context_of(plan, "Q"), "my_effect")
    estimate = Estimate(value=value, **figures)
    assert ", ".join(clauses("my_effect", estimate, notation, [], 33)) == expected


def test_the_plot_of_a_ratio_marks_1():
    text = PLAN.format("exp(coef(m, 'x'))", WALD % ("poisson", "y ~ x"))
    context = context_of(load_plan({"prereg/v1.yaml": text.encode()}), "Q")
    stratum = Stratum(by={}, n=9, estimates={"my_effect": Estimate(value=2, low=1.5, high=3)})
    analysis = with_notation(context, Analysis(strata=[stratum]))
    (plot,) = forests(context, analysis)
    assert "The solid line is 1." in plot.caption


@given(st.floats(-1e18, 1e18), st.floats(-1e-3, 1e-3), st.integers(0, 8))
def test_no_figure_is_rounded_across_a_threshold(value, gap, places):
    threshold, shown = value + gap, float(fixed(value, places, [value + gap]))
    assert threshold == value or (shown != threshold and (shown < threshold) == (value < threshold))
