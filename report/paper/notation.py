"""What a sentence must know of the plan. The result holds it: a post-hoc plan is not kept."""

import ast

from ...spec.compiled.combinations import Combination, combination_in
from ...spec.compiled.estimates import CompiledEstimate, estimate_of
from ...spec.compiled.forms import method_of, terms_of
from ...spec.compiled.names import Context, context_of
from ...spec.compiled.shapes import Vector, comparison_of, entry_of, shape_of
from ...spec.expressions.models.fits import formula_of, reading_of
from ...spec.expressions.models.formula import parts_of
from ...spec.expressions.syntax import BadExpression, function_of, operands, per_of
from ...spec.methods.tests import Test
from ...spec.results.analysis import Analysis
from ...spec.results.notation import Notation
from ..numbers import exact


def with_notation(context: Context, analysis: Analysis) -> Analysis:
    notation = {name: notation_of(context, name) for name in context.question.estimates}
    parts = {
        name: with_notation(context_of(context.plan, f"{context.label}.{name}"), part)
        for name, part in analysis.parts.items()
    }
    return analysis.model_copy(update={"notation": notation, "parts": parts})


def notation_of(context: Context, name: str) -> Notation:
    node, question = context.tree(name), context.question
    test, interval = question.test_of(name), question.interval_of(name)
    combination = combination_or_none(context, node)
    measure = of_model(context, combination) if combination else measure_of(context, node)
    is_share = any(each and each.method and method_of(each).binary for each in (test, interval))
    statistic, p = test_words(context, name, test) if test else (None, "p")
    return Notation(
        measure="proportion" if is_share and measure == "M" else measure,
        # A function of the study's own may well give a credible interval.
        interval="interval" if estimate_of(context, name).interval_form == "own" else "CI",
        statistic=statistic,
        p=p,
        is_ratio=bool(combination and combination.is_exponential),
        one_sided=bool(test and test.alternative != "two_sided"),
        direction=test.alternative if test and test.alternative != "two_sided" else None,
        has_n=is_of_table(context, node),
        against=null_of(estimate_of(context, name)),
    )


def test_words(context: Context, name: str, test: Test) -> tuple[str | None, str]:
    """The symbol of its statistic, and the name of its p."""
    method = method_of(test)
    if estimate_of(context, name).test_form in ("term", "omnibus"):
        return measure_of(context, context.tree(name)), "p"
    if test.residuals:
        return None, "Freedman-Lane permutation p"
    if method.p_name and (test.exact or not method.symbol):
        return None, method.p_name
    return method.symbol or None, "p"


def null_of(estimate: CompiledEstimate) -> str | None:
    if estimate.test is None or estimate.test.against is None:
        return None
    return exact(float(f"{estimate.null:.12g}"))


def is_of_table(context: Context, node: ast.expr) -> bool:
    """A chi-square of all the units, and not of one arm's."""
    if function_of(node) not in ("chi_square", "friedman") or not entry_of(context, node):
        return False
    return all(shape_of(context, each, "unit") == Vector(None) for each in operands(node))


def combination_or_none(context: Context, node: ast.expr) -> Combination | None:
    try:
        return combination_in(context, node)
    except BadExpression:  # it reads a column
        return None


def measure_of(context: Context, node: ast.expr) -> str | None:
    if reading := reading_of(node, context.question.models):
        # With two df, a chi-square is written F.
        return {"anova": "χ²", "eta_squared": "partial η²"}.get(reading.function)
    compared = comparison_of(context, node)
    if compared and (len(compared.samples) > 1 or len(terms_of(compared.samples[0])) > 1):
        return "difference" if compared.centre == "mean" else median_difference(compared.samples)
    entry = entry_of(context, node)
    symbol = entry.symbol if entry and not per_of(node) else None
    return f"{symbol}{pairing(context, node)}" if symbol in ("d", "g") else symbol


def pairing(context: Context, node: ast.expr) -> str:
    """Paired values are standardised by the SD of their differences, or by the average SD."""
    is_single = len(operands(node)) == 1
    sides = terms_of(operands(node)[0]) if is_single else operands(node)
    first, *others = (shape_of(context, side, "unit") for side in sides)
    return ("_z" if is_single else "_av") if first and others == [first] else ""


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
    has_reference = () in formula_of(model).terms
    is_ratio = is_contrast or (has_reference and len(parts_of(readings[0].term)) == 1)
    return model.entry.ratio if is_ratio else None
