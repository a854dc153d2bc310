"""The ways to write an estimate that an interval or a test can be about."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from ..expressions.models.fits import reading_of
from ..expressions.syntax import function_of, operands
from ..methods.entry import Method
from ..methods.intervals import INTERVALS, Interval
from ..methods.tests import TESTS, Test
from .combinations import combination_in
from .names import Context
from .shapes import are_apart, comparison_of, entry_of

COMPARISON = "comparison"  # means or medians: the method is given their samples


class Form(NamedTuple):
    fits: Callable[[Context, ast.expr], bool]
    written: str  # for the message where it does not
    counts_rows: bool = False  # it takes the values of its columns to be independent


def terms_of(node: ast.expr) -> list[ast.expr]:
    """The two sides of a difference, or the node alone."""
    is_difference = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub)
    return operands(node) if is_difference else [node]


def _call_of(*names: str) -> Callable[[Context, ast.expr], bool]:
    return lambda context, node: function_of(node) in names and bool(entry_of(context, node))


def _is_auc(context: Context, node: ast.expr) -> bool:
    return all(_call_of("auc")(context, term) for term in terms_of(node))


def _is_survival(context: Context, node: ast.expr) -> bool:
    calls = terms_of(node)
    function = function_of(calls[0]) or ""
    if function not in ("survival", "restricted_mean"):
        return False
    if not all(_call_of(function)(context, call) for call in calls):
        return False
    return are_apart(context, [operands(call)[0] for call in calls])


def _is_cohen_d(context: Context, node: ast.expr) -> bool:
    return _call_of("cohen_d")(context, node) and are_apart(context, operands(node))


def _brings_p(context: Context, node: ast.expr) -> bool:
    return _is_term(context, node) or bool((entry := entry_of(context, node)) and entry.test)


def _is_own(context: Context, node: ast.expr) -> bool:
    return function_of(node) in context.question.functions


def _is_term(context: Context, node: ast.expr) -> bool:
    return function_of(node) == "anova" and bool(reading_of(node, context.question.models))


FORMS = {
    "any": Form(lambda *_: True, "anything"),
    "own": Form(_is_own, "one call of a function under `functions`"),
    "combination": Form(
        lambda context, node: bool(combination_in(context, node)),
        "a weighted sum of one model's coef() and marginal(), or exp() of that",
    ),
    "term": Form(_is_term, "anova(model, 'a')"),
    "pearson": Form(_call_of("pearson", "spearman"), "pearson(x, y) or spearman(x, y)", True),
    "correlation": Form(
        _call_of("pearson", "spearman", "kendall"),
        "pearson(x, y), spearman(x, y) or kendall(x, y)",
        True,
    ),
    "auc": Form(_is_auc, "auc(x, label) or auc(x, label) - auc(y, label)", True),
    "survival": Form(
        _is_survival,
        "survival() or restricted_mean(), or the difference of two on independent arms",
        True,
    ),
    "cohen_d": Form(_is_cohen_d, "cohen_d(x), or cohen_d(a.x, b.x) on independent arms", True),
    "omnibus": Form(_brings_p, "a statistic with its own p, such as kruskal(group, x)", True),
}


def method_of(settings: Interval | Test) -> Method:
    return (INTERVALS if isinstance(settings, Interval) else TESTS)[str(settings.method)]


def form_in(context: Context, node: ast.expr, settings: Interval | Test | None) -> str | None:
    """Find the form in which a method takes an estimate. None for a bootstrap, or if in none."""
    if settings is None or settings.method is None:
        return None
    method = method_of(settings)
    is_shuffled = isinstance(settings, Test) and (
        settings.shuffle or settings.within or settings.residuals
    )
    found = None if is_shuffled and "any" in method.forms else comparison_of(context, node)
    if found and found.centre in method.centres and len(found.samples) in method.samples:
        return COMPARISON
    return next((form for form in method.forms if FORMS[form].fits(context, node)), None)
