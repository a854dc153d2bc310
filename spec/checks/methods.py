"""Whether each estimate's interval and test fit its shape."""

import math
from collections.abc import Iterator, Mapping

from ..base import Problem
from ..compiled.estimates import CompiledEstimate, estimate_of
from ..compiled.forms import COMPARISON, FORMS, method_of, terms_of
from ..compiled.names import Context
from ..compiled.shapes import group_of
from ..compiled.uses import location_of
from ..expressions.syntax import BadExpression, function_of, where_of
from ..methods.entry import Method
from ..methods.intervals import INTERVALS, Interval
from ..methods.tests import DIFFERENCE, SHARE, TESTS, Test
from .resampling import block_problems, leaving_objection, shuffle_objection

_ONE, _TWO = "{0}(x)", "{0}(a.x) - {0}(b.x) on independent arms"
# The null values of a form of estimate lie strictly between these.
_RANGES = {"pearson": DIFFERENCE, "correlation": DIFFERENCE, "auc": DIFFERENCE}


def method_problems(context: Context, name: str) -> Iterator[Problem]:
    question = context.question
    interval, test = question.interval_of(name), question.test_of(name)
    for key, method in (("interval", interval), ("test", test)):
        if method is None:
            continue
        location = location_of(question, name, key)
        for where, message in _setting_problems(context, method):
            yield Problem((*location, *where), message)
        if message := _misfit(context, name, key, method):
            yield Problem(("estimates", name), message)
        elif isinstance(method, Test) and (message := _null_objection(context, name, method)):
            yield Problem(location if method.against is None else (*location, "against"), message)
    own = getattr(question.estimates[name], "interval", None)
    if isinstance(own, Interval) and own.method is None and not question.from_:
        for key in sorted(own.model_fields_set - {"method", "when", "keep"}):
            message = f"To set `{key}` for one estimate, give its whole interval, with `method`."
            yield Problem(("estimates", name, "interval", key), message)


def _entries(settings: Interval | Test) -> Mapping[str, Method]:
    return INTERVALS if isinstance(settings, Interval) else TESTS


def _setting_problems(context: Context, settings: Interval | Test) -> Iterator[Problem]:
    entries = _entries(settings)
    # The replicates that `from` inherits can only be kept or not.
    obeyed = entries[settings.method].keys if settings.method else ("keep",)
    for key in settings.model_dump(exclude_defaults=True):
        if key not in obeyed and (
            owners := [name for name in entries if key in entries[name].keys]
        ):
            methods = " and ".join(owners)
            yield Problem((key,), f"`{key}` has no effect here; it belongs to {methods}.")
    for key in entries[settings.method].needs if settings.method else ():
        if getattr(settings, key) is None:
            about = type(settings).model_fields[key].description
            yield Problem((), f"The key `{key}` is missing. {about}")
    if isinstance(settings, Interval) and "blocks" in obeyed:
        yield from _two_stage_problems(context, settings)
    if isinstance(settings, Interval) and "block" in obeyed:
        yield from block_problems(settings)
    if settings.method is None and not context.question.from_:
        yield Problem((), "This interval needs a `method`, such as bootstrap or t.")


def _two_stage_problems(context: Context, interval: Interval) -> Iterator[Problem]:
    if (
        not interval.blocks
        or not isinstance(interval.within, str)
        or interval.blocks == interval.within
    ):
        yield Problem((), "It needs two columns, such as `blocks: window` and `within: seed`.")
    if context.is_independent:
        yield Problem((), "A two-stage bootstrap needs paired arms. List its columns in `units`.")
    if interval.block_length != "overlap" and interval.block_length < 1:
        yield Problem(("block_length",), "A block is at least 1 long.")
    if set(context.question.experiments) - context.plan.experiments.keys():
        return  # reported with the question
    experiments = [context.plan.experiments[name] for name in context.question.experiments]
    data = [context.plan.data[name] for each in experiments for name in each.data_names()]
    if interval.block_length == "overlap" and not any(each.windows for each in data):
        yield Problem(("block_length",), "`overlap` needs data with `windows`. Give a number.")


def _misfit(context: Context, name: str, key: str, settings: Interval | Test) -> str | None:
    if message := leaving_objection(context, name, key):
        return message
    entry = _entries(settings).get(settings.method or "")
    if not entry or not (entry.centres or entry.forms):
        return None
    estimate = estimate_of(context, name)
    form = estimate.test_form if isinstance(settings, Test) else estimate.interval_form
    if form == "any" and isinstance(settings, Test):
        return shuffle_objection(context, name, settings)
    if form:
        return _idle_per(estimate, form) if getattr(settings, "per", None) else None
    ways = [(_ONE if n == 1 else _TWO).format(c) for n in entry.samples for c in entry.centres]
    ways += [FORMS[form].written for form in entry.forms]
    if any(map(where_of, terms_of(estimate.tree))):
        ways[-1] += ", with the condition of `where=` under the question's `where` or `eligible`"
    other = "use a bootstrap" if key == "interval" else "use `permutation`"
    return (
        f"The {key} `{settings.method}` needs an estimate written as {' or '.join(ways)}. "
        f"Rewrite {name}, or {other}, or give it `{key}: null`."
    )


def _idle_per(estimate: CompiledEstimate, form: str) -> str | None:
    name = estimate.name
    if form == COMPARISON:
        if any(group_of(estimate.context, sample) for sample in estimate.comparison.samples):
            return f"{name} is already per group, so its test takes no `per`."
    elif FORMS[form].counts_rows:
        return f"The test of {name} takes no `per`. Write each of its columns as mean(x, per=...)."
    return None


def _null_objection(context: Context, name: str, test: Test) -> str | None:
    """Why a test cannot have the null value that the plan gives it."""
    estimate = estimate_of(context, name)
    try:
        null = estimate.null
    except BadExpression as error:
        return str(error)
    form, method = estimate.test_form, method_of(test)
    if form in ("omnibus", "term") and (
        test.against is not None or test.alternative != "two_sided"
    ):
        return f"{name} tests for any difference, so it takes no `against` and no `alternative`."
    if form == "any" and test.against is not None:
        return f"The null hypothesis of {name} is that shuffling changes nothing. Remove `against`."
    if estimate.is_ratio and null <= 0:
        return f"{name} is a ratio, so `against` is above 0. No effect is 1, the default."
    if null and (only_zero := method.only_zero) and (test.exact or "exact" not in method.keys):
        return f"`{test.method}` is exact only against 0. For another value, {only_zero}."
    bounds = method.nulls if form == COMPARISON else _RANGES.get(str(form))
    if form in ("auc", "survival") and len(terms_of(estimate.tree)) == 1:
        bounds = (0, math.inf) if function_of(estimate.tree) == "restricted_mean" else SHARE
    if bounds and not bounds[0] < null < bounds[1]:
        example = ", such as 0.5 for chance" if form == "auc" and bounds == SHARE else ""
        return (
            f"The test of {name} needs `against` between {bounds[0]:g} and {bounds[1]:g}{example}."
        )
    return None
