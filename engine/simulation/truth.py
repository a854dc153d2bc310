"""What a scenario says is true of an estimate, and so of its test's null hypothesis."""

from math import isclose, isnan, nan

from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Context
from ...spec.expressions.syntax import BadExpression
from ...spec.loading.tree import PlanMistake
from ...spec.results.analysis import Record
from ...spec.scenarios.language import assumed, number_of
from .making import Setting


def true_value(context: Context, setting: Setting, estimate: str, by: Record) -> float:
    """NaN if the scenario gives none."""
    key, truths = f"{context.label}.{estimate}", context.plan.scenarios[setting.scenario].truth
    try:
        values = assumed(context.plan, setting.given, by)
        return number_of(truths[key], values) if key in truths else nan
    except BadExpression as error:
        raise PlanMistake(("scenarios", setting.scenario, "truth", key), str(error)) from None


def is_null(context: Context, name: str, truth: float) -> bool:
    """The null hypothesis of a one-sided test holds on the whole other side."""
    if isnan(truth) or not (test := context.question.test_of(name)):
        return False
    null = estimate_of(context, name).null
    sides = {"greater": truth < null, "less": truth > null, "two_sided": False}
    has_sides = not estimate_of(context, name).brings_p
    return isclose(truth, null) or (has_sides and sides[test.alternative])
