"""Whether each estimate's interval and test fit its shape."""

from collections.abc import Iterator

from .base import Problem
from .methods import BOOTSTRAPS, Interval, Test
from .names import Context
from .shapes import Comparison, comparison_of, shape_of
from .syntax import parse
from .uses import location_of

_ONE, _TWO = "{0}(x)", "{0}(a.x) - {0}(b.x) on independent arms"
# For each method: the centres that it is about, and the numbers of samples that it takes.
_FITS = {
    "t": (("mean",), (1, 2)),
    "wilson": (("mean",), (1, 2)),
    "clopper_pearson": (("mean",), (1,)),
    "wilcoxon": (("mean", "median"), (1,)),
    "z": (("mean",), (2,)),
    "mann_whitney": (("mean", "median"), (2,)),
    "mcnemar": (("mean",), (1,)),
    "permutation": (("mean", "median"), (1, 2)),
}
# For each setting, the methods that obey it. Given to another it would be mere decoration.
_INTERVAL_SETTINGS = {
    "replicates": BOOTSTRAPS,
    "seed": BOOTSTRAPS,
    "keep": (*BOOTSTRAPS, None),
    "cluster": ("bootstrap",),
    **dict.fromkeys(["blocks", "within", "block_length"], ("two_stage_bootstrap",)),
}
_TEST_SETTINGS = {
    "per": ("wilcoxon", "t", "mann_whitney", "permutation"),
    "exact": ("wilcoxon", "mann_whitney", "mcnemar"),
    "digits": ("wilcoxon", "mann_whitney"),
    **dict.fromkeys(["replicates", "seed"], ("permutation",)),
}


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


def _setting_problems(context: Context, settings: Interval | Test) -> Iterator[Problem]:
    obeyed = _INTERVAL_SETTINGS if isinstance(settings, Interval) else _TEST_SETTINGS
    for key in settings.model_dump(exclude_defaults=True):
        if key in obeyed and settings.method not in obeyed[key]:
            methods = " and ".join(filter(None, obeyed[key]))
            yield Problem((key,), f"`{key}` has no effect here; it belongs to {methods}.")
    if isinstance(settings, Interval) and settings.method == "two_stage_bootstrap":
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
    if settings.method is None or settings.method not in _FITS:
        return None
    centres, counts = _FITS[settings.method]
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
