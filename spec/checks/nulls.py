"""Whether a test can have the null value that the plan gives it."""

from ..expressions.forms import COMPARISON, form_of, method_of, terms_of
from ..expressions.models.combinations import combination_of
from ..expressions.names import Context
from ..expressions.null import null_value
from ..expressions.syntax import BadExpression, parse
from ..methods.tests import DIFFERENCE, SHARE, Test

# The null values of a form of estimate lie strictly between these.
_RANGES = {"pearson": DIFFERENCE, "correlation": DIFFERENCE, "auc": DIFFERENCE}


def null_objection(context: Context, name: str, test: Test) -> str | None:
    try:
        null = null_value(context, test)
    except BadExpression as error:
        return str(error)
    form, method = form_of(context, name, test), method_of(test)
    if form in ("omnibus", "term") and (
        test.against is not None or test.alternative != "two_sided"
    ):
        return f"{name} tests for any difference, so it takes no `against` and no `alternative`."
    if form == "any" and test.against is not None:
        return f"The null hypothesis of {name} is that shuffling changes nothing. Remove `against`."
    combination = combination_of(context, name) if form == "combination" else None
    if combination and combination.is_exponential and null_value(context, test, 1) <= 0:
        return f"{name} is a ratio, so `against` is above 0. No effect is 1, the default."
    if null and (only_zero := method.only_zero) and (test.exact or "exact" not in method.keys):
        return f"`{test.method}` is exact only against 0. For another value, {only_zero}."
    bounds = method.nulls if form == COMPARISON else _RANGES.get(str(form))
    if form == "auc" and len(terms_of(parse(context.expressions[name]))) == 1:
        bounds = SHARE
    if bounds and not bounds[0] < null < bounds[1]:
        example = ", such as 0.5 for chance" if bounds == SHARE else ""
        return (
            f"The test of {name} needs `against` between {bounds[0]:g} and {bounds[1]:g}{example}."
        )
    return None
