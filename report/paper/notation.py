"""What a sentence must know of the plan. The result holds it: a post-hoc plan is not kept."""

import ast
from contextlib import suppress

from ...spec.expressions.forms import form_of, method_of, terms_of
from ...spec.expressions.models.combinations import Combination, combination_in
from ...spec.expressions.models.formula import parse_formula, parts_of
from ...spec.expressions.names import Context
from ...spec.expressions.shapes import comparison_of, entry_of
from ...spec.expressions.syntax import BadExpression, function_of, parse
from ...spec.methods.tests import Test
from ...spec.results.analysis import Analysis
from ...spec.results.notation import Notation
from ..numbers import exact

SYMBOLS = {
    "mean": "M",
    "median": "Mdn",
    "sd": "SD",
    "pearson": "r",
    "spearman": "ρ",
    "kendall": "τ",
    "cohen_d": "d",
    "hedges_g": "g",
    "cronbach": "α",
    "kappa": "κ",
    "auc": "AUC",
    "concordance": "C",
    "ece": "ECE",
}
RATIOS = {"logistic": "OR", "ordinal": "OR", "poisson": "IRR", "cox": "HR"}


def with_notation(context: Context, analysis: Analysis) -> Analysis:
    notation = {name: notation_of(context, name) for name in context.question.estimates}
    parts = {
        name: with_notation(Context(context.plan, f"{context.label}.{name}"), part)
        for name, part in analysis.parts.items()
    }
    return analysis.model_copy(update={"notation": notation, "parts": parts})


def notation_of(context: Context, name: str) -> Notation:
    node, question = parse(context.expressions[name]), context.question
    test, interval = question.test_of(name), question.interval_of(name)
    measure = measure_of(context, node)
    is_share = any(each and each.method and method_of(each).binary for each in (test, interval))
    return Notation(
        measure="proportion" if is_share and measure == "M" else measure,
        interval=interval.method if interval else None,
        test=test and test_name(context, name, test),
        one_sided=bool(test and test.alternative != "two_sided"),
        against=null_of(context, test),
    )


def test_name(context: Context, name: str, test: Test) -> str:
    if form_of(context, name, test) in ("term", "omnibus"):
        return str(function_of(parse(context.expressions[name])))
    return "exact_mcnemar" if test.method == "mcnemar" and test.exact else test.method


def null_of(context: Context, test: Test | None) -> str | None:
    if test is None or test.against is None:
        return None
    return exact(context.plan.constants.get(str(test.against), test.against))


def measure_of(context: Context, node: ast.expr) -> str | None:
    with suppress(BadExpression):  # it reads a column, so it is no combination
        if combination := combination_in(context, node):
            return of_model(context, combination)
    if compared := comparison_of(context, node):
        is_difference = len(compared.samples) > 1 or len(terms_of(compared.samples[0])) > 1
        if is_difference:
            return (
                "difference" if compared.centre == "mean" else median_difference(compared.samples)
            )
    is_grouped = bool(getattr(node, "keywords", None))
    return (
        SYMBOLS.get(str(function_of(node))) if entry_of(context, node) and not is_grouped else None
    )


def median_difference(samples: list[ast.expr]) -> str:
    return "median difference" if len(samples) == 1 else "difference of medians"


def of_model(context: Context, combination: Combination) -> str | None:
    """`exp` of an intercept, a marginal mean or an interaction is no odds or hazard ratio."""
    weights = sorted(weight for weight, _ in combination.weighted)
    readings = [reading for _, reading in combination.weighted]
    functions = {reading.function for reading in readings}
    is_coefficient = (weights, functions) == ([1], {"coef"})
    is_contrast = (weights, functions) == ([-1, 1], {"marginal"})
    if combination.constant or not (is_coefficient or is_contrast):
        return None
    if not combination.is_exponential:
        return "b" if is_coefficient else "difference"
    model = context.question.models[readings[0].model]
    has_reference = () in parse_formula(model.formula).terms
    is_ratio = is_contrast or (has_reference and len(parts_of(readings[0].term)) == 1)
    return RATIOS.get(model.method) if is_ratio else None
