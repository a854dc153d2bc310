"""Whether each estimate's interval and test fit its shape."""

from collections.abc import Iterator, Mapping

from ..expressions.names import Context
from ..expressions.shapes import Comparison, comparison_of, shape_of
from ..expressions.syntax import parse
from ..expressions.uses import location_of
from ..methods.entry import Method
from ..methods.intervals import INTERVALS, Interval
from ..methods.tests import TESTS, Test
from ..model.base import Problem

_ONE, _TWO = "{0}(x)", "{0}(a.x) - {0}(b.x) on independent arms"


def method_problems(context: Context, name: str) -> Iterator[Problem]:
    question = context.question
    comparison = comparison_of(context, parse(question.expression_of(name)))
    interval, test = question.interval_of(name), question.test_of(name)
    for key, method in (("interval", interval), ("test", test)):
        if method is None:
            continue
        location = location_of(question, name, key)
        for where, message in _setting_problems(context, method):
            yield Problem((*location, *where), message)
        if message := _misfit(context, name, key, method, comparison):
            yield Problem(("estimates", name), message)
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
    if isinstance(settings, Interval) and "blocks" in obeyed:
        yield from _two_stage_problems(context, settings)
    if settings.method is None and not context.question.from_:
        yield Problem((), "This interval needs a `method`, such as bootstrap or t.")


def _two_stage_problems(context: Context, interval: Interval) -> Iterator[Problem]:
    if not interval.blocks or not interval.within or interval.blocks == interval.within:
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


def _misfit(
    context: Context, name: str, key: str, settings: Interval | Test, found: Comparison | None
) -> str | None:
    if not (entry := _entries(settings).get(settings.method or "")) or not entry.centres:
        return None
    centres, counts = entry.centres, entry.samples
    if found and found.centre in centres and len(found.samples) in counts:
        shapes = [shape_of(context, sample, "unit") for sample in found.samples]
        if getattr(settings, "per", None) and any(shape and shape.per for shape in shapes):
            return f"{name} is already per group, so its test takes no `per`."
        return None
    ways = [(_ONE if count == 1 else _TWO).format(c) for count in counts for c in centres]
    other = "use a bootstrap, or " if key == "interval" else ""
    return (
        f"The {key} `{settings.method}` needs an estimate written as {' or '.join(ways)}. "
        f"Rewrite {name}, or {other}give it `{key}: null`."
    )
