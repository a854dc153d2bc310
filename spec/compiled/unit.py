"""Whether the plan leaves an estimate's unit of analysis open, and how to settle it."""

from ..expressions.syntax import operands
from ..methods.intervals import INTERVALS
from ..methods.tests import TESTS
from ..spelling import same_columns
from .estimates import CompiledEstimate
from .forms import COMPARISON, FORMS, terms_of
from .shapes import group_of


def _columns_per(estimate: CompiledEstimate) -> str | None:
    """The groups of which an estimate's statistic is given one value each."""
    return group_of(estimate.context, operands(terms_of(estimate.tree)[0])[0])


def open_interval(estimate: CompiledEstimate) -> str | None:
    """Why the plan does not say what the interval counts."""
    context, name = estimate.context, estimate.name
    interval, columns = estimate.written_interval, estimate.unit_columns
    if not interval or not interval.method or not columns:
        return None
    if interval.order and not same_columns(columns, [interval.order]):
        return (
            f"{name} counts '{columns[0]}', and its interval draws blocks of '{interval.order}'. "
            "Summarise the rows in a sample first, or drop `block`."
        )
    if interval.obeys("cluster") and len(columns) > 1:
        return (
            f"{name} is per '{columns[0]}' and per '{columns[1]}'. "
            "Say which of them is resampled, with `cluster` in its interval."
        )
    form = estimate.interval_form
    if form in FORMS and FORMS[form].counts_rows and not _columns_per(estimate):
        if same_columns(context.question.units, columns):
            return None
        return (
            f"The test of {name} is per '{columns[0]}', and `{interval.method}` would count every "
            f"row. Use `bootstrap` with `cluster: {columns[0]}`."
        )
    counts_rows = INTERVALS[interval.method].binary and not same_columns(
        context.question.units, columns
    )
    if counts_rows and not group_of(context, estimate.comparison.samples[0]):
        return (
            f"The test of {name} is per '{columns[0]}', and `{interval.method}` would count every "
            f"row. Use the interval `t`, or `bootstrap` with `cluster: {columns[0]}`."
        )
    return None


def open_test(estimate: CompiledEstimate) -> str | None:
    """Why the test would count other things than the interval does."""
    context, name = estimate.context, estimate.name
    test, interval = estimate.test, estimate.written_interval
    if not test or not interval or not (drawn := interval.cluster or interval.blocks):
        return None
    form = estimate.test_form
    if form == COMPARISON:
        per = group_of(context, estimate.test_samples.samples[0])
    elif form == "any":
        per = next(iter(estimate.shuffled_per(test)), None)
    elif form and FORMS[form].counts_rows:
        per = _columns_per(estimate)
    else:
        return None
    counted = [per] if per else context.question.units
    if (interval.blocks and per) or same_columns(counted, [drawn]):
        return None
    takes_per = "per" in TESTS[test.method].keys
    remedy = f"Give the test `per: {drawn}`" if takes_per else "Use a test that takes `per`"
    if (per and not test.per) or form not in (COMPARISON, "any"):
        remedy = f"Write the estimate with `per={drawn}`"
    return (
        f"The interval of {name} resamples '{drawn}', and its test counts "
        f"{repr(per) if per else 'every row'}. {remedy}, or change "
        f"`{'cluster' if interval.cluster else 'blocks'}`, or set `test: null`."
    )
