"""An estimate's unit of analysis: the column whose groups its interval and its test both count.

A plan can name it in a test's `per`, an interval's `cluster`, or the estimate's own `per=`. What
one of them names holds for the others, so no method has to ask.
"""

import ast
from collections.abc import Iterator
from functools import lru_cache

from ..methods.intervals import INTERVALS, Interval
from ..methods.statistics import STATISTICS
from ..methods.tests import TESTS, Test
from .forms import COMPARISON, FORMS, form_of, terms_of
from .names import Context, Reference
from .shapes import Comparison, comparison_of, shape_of
from .syntax import function_of, is_statistic, operands, parse, per_of, spelled


def varying(context: Context, name: str) -> dict[str, ast.expr]:
    """An estimate and those that are resampled with it: `gain`, but not `gain.value`."""
    names = [name]
    for each in names:
        read = context.references(parse(context.expressions[each]), "stratum")
        bare = [r.name for r in read if r.kind == "estimate" and not r.owner and not r.key]
        names.extend(new for new in dict.fromkeys(bare) if new not in names)
    return {each: parse(context.expressions[each]) for each in names}


@lru_cache(maxsize=4096)
def columns_read(context: Context, name: str) -> list[Reference]:
    """The columns on which an estimate's replicates depend."""
    read = (
        r for node in varying(context, name).values() for r in context.references(node, "stratum")
    )
    return [r for r in dict.fromkeys(read) if r.kind == "column"]


def _sampled(node: ast.expr, is_fixed: bool = False) -> Iterator[str]:
    """The columns of its `per=`. The lowest or highest of some groups is about those very ones."""
    if per := per_of(node):
        yield from () if is_fixed else [per]
    elif is_statistic(node):
        entry = STATISTICS.get(str(function_of(node)))
        is_fixed = bool(entry and entry.extreme)
    for child in operands(node):
        yield from _sampled(child, is_fixed)


def _tested_per(context: Context, name: str) -> list[str]:
    """For an estimate without a test, the `per` of those it is made of, or of its question."""
    question, parent = context.question, context.parent
    if own := question.test_of(name):
        return [own.per] if own.per else []
    is_alike = parent and (parent.experiment, parent.sample) == (
        question.experiment,
        question.sample,
    )
    owners = [question, *([parent] if parent and is_alike else [])]
    tests = [
        next((each.test_of(part) for each in owners if part in each.estimates), None)
        for part in varying(context, name)
    ]
    shared = [test for test in map(question.test_of, question.estimates) if test == question.test]
    return [test.per for test in [*filter(None, tests)] or shared if test and test.per]


@lru_cache(maxsize=4096)
def unit_columns(context: Context, name: str) -> list[str]:
    """None, if each unit counts for itself. More than one, if the plan leaves it open."""
    interval = context.question.interval_of(name)
    if interval and interval.cluster:
        return [interval.cluster]
    written = [per for node in varying(context, name).values() for per in _sampled(node)]
    return list({spelled(each): each for each in written or _tested_per(context, name)}.values())


def interval_for(context: Context, name: str) -> Interval | None:
    """The registered interval, with the `cluster` that the plan implies."""
    interval = context.question.interval_of(name)
    if interval and interval.order:  # its values are what is drawn
        return interval
    if interval and interval.obeys("cluster") and (columns := unit_columns(context, name)):
        return interval.model_copy(update={"cluster": columns[0]})
    return interval


def test_per(context: Context, name: str) -> str | None:
    """The column within which the test averages first."""
    test, interval = context.question.test_of(name), context.question.interval_of(name)
    if not test or "per" not in TESTS[test.method].keys:
        return None
    return test.per or (interval.cluster if interval else None)


def shuffled_per(context: Context, name: str, test: Test) -> list[str]:
    """The columns whose groups a permutation moves as a whole."""
    columns = [test.per] if test.per else unit_columns(context, name)
    return [each for each in columns if spelled(each) != spelled(test.shuffle or "")]


def interval_per(context: Context, name: str) -> str | None:
    """The same for an interval from a formula."""
    interval = context.question.interval_of(name)
    columns = unit_columns(context, name) if form_of(context, name, interval) == COMPARISON else []
    return columns[0] if columns else None


@lru_cache(maxsize=4096)
def averaged(context: Context, name: str, per: str | None) -> Comparison:
    """An estimate's samples, with one value for each group of `per`."""
    comparison = comparison_of(context, parse(context.expressions[name]))
    assert comparison, "validation refuses every other shape"
    if per is None or group_of(context, comparison.samples[0]):
        return comparison
    keyword = ast.keyword("per", ast.Name(per))
    means: list[ast.expr] = [ast.Call(ast.Name("mean"), [x], [keyword]) for x in comparison.samples]
    return comparison._replace(samples=means)


def group_of(context: Context, sample: ast.expr) -> str | None:
    shape = shape_of(context, sample, "unit")
    return shape.per if shape else None


def written(comparison: Comparison) -> ast.expr:
    first, *other = (ast.Call(ast.Name(comparison.centre), [x], []) for x in comparison.samples)
    return ast.BinOp(first, ast.Sub(), other[0]) if other else first


@lru_cache(maxsize=4096)
def estimated(context: Context, name: str) -> ast.expr:
    """What is worked out. A formula's interval lies around the mean of its groups' means."""
    per = interval_per(context, name) if name in context.question.estimates else None
    return written(averaged(context, name, per)) if per else parse(context.expressions[name])


def _columns_per(context: Context, name: str) -> str | None:
    """The groups of which an estimate's statistic is given one value each."""
    return group_of(context, operands(terms_of(parse(context.expressions[name]))[0])[0])


def open_interval(context: Context, name: str) -> str | None:
    """Why the plan does not say what the interval counts."""
    interval, columns = context.question.interval_of(name), unit_columns(context, name)
    if not interval or not interval.method or not columns:
        return None
    if interval.order and [*map(spelled, columns)] != [spelled(interval.order)]:
        return (
            f"{name} counts '{columns[0]}', and its interval draws blocks of '{interval.order}'. "
            "Summarise the rows in a sample first, or drop `block`."
        )
    if interval.obeys("cluster") and len(columns) > 1:
        return (
            f"{name} is per '{columns[0]}' and per '{columns[1]}'. "
            "Say which of them is resampled, with `cluster` in its interval."
        )
    form = form_of(context, name, interval)
    if form in FORMS and FORMS[form].counts_rows and not _columns_per(context, name):
        if context.question.units == columns:
            return None
        return (
            f"The test of {name} is per '{columns[0]}', and `{interval.method}` would count every "
            f"row. Use `bootstrap` with `cluster: {columns[0]}`."
        )
    counts_rows = INTERVALS[interval.method].binary and context.question.units != columns
    if counts_rows and not group_of(context, averaged(context, name, None).samples[0]):
        return (
            f"The test of {name} is per '{columns[0]}', and `{interval.method}` would count every "
            f"row. Use the interval `t`, or `bootstrap` with `cluster: {columns[0]}`."
        )
    return None


def open_test(context: Context, name: str) -> str | None:
    """Why the test would count other things than the interval does."""
    test, interval = context.question.test_of(name), context.question.interval_of(name)
    if not test or not interval or not (drawn := interval.cluster or interval.blocks):
        return None
    if (form := form_of(context, name, test)) == COMPARISON:
        per = group_of(context, averaged(context, name, test_per(context, name)).samples[0])
    elif form == "any":
        per = next(iter(shuffled_per(context, name, test)), None)
    elif form and FORMS[form].counts_rows:
        per = _columns_per(context, name)
    else:
        return None
    counted = [per] if per else context.question.units
    if (interval.blocks and per) or [*map(spelled, counted)] == [spelled(drawn)]:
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
