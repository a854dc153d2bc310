"""Weaknesses of a design that show without any outcome."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.compiled.forms import COMPARISON
from ....spec.compiled.names import Context
from ....spec.compiled.steps import collected_tables, steps_behind, tables_of_sample
from ....spec.expressions.syntax import function_of, walk
from ....spec.loading.tree import dotted
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import TESTS, Test
from ....spec.plan.samples import JoinStep
from ....spec.results.analysis import Record
from ...methods.adjustments import adjusted
from ...methods.base import Undefined, sided
from ..answer import QuestionAnalysis
from ..estimating import samples_of
from ..inference.draws import draws_of, grid_of
from ..inference.samples import is_paired, shapes_of
from ..selection.equal import difference
from ..selection.frame import ABSENT, RowTable
from ..selection.listing import described
from ..stratum import StratumAnalysis

MAX_WARNINGS = 20  # of one question

Warnings = Iterator[tuple[str, Record]]  # each with the stratum that has it


def hole_in(stratum: StratumAnalysis, name: str, table: RowTable) -> str | None:
    context, units = stratum.context, stratum.scope.units
    called = (
        function_of(node)
        for root in estimate_of(context, name).varying.values()
        for node in walk(root)
    )
    own = [
        context.question.own(each) for each in called if each and each in context.question.functions
    ]
    is_strict = table.is_file and not any(each.blanks for each in own)
    for kind, column, arm, _ in estimate_of(context, name).reached:
        if kind == "column" and arm and not units.size(arm):
            return f"The arm '{arm}' is empty."
        if kind == "column" and (units.rows[arm] == ABSENT).any():
            first = units.identities(None, np.flatnonzero(units.rows[arm] == ABSENT)[:1])[0]
            return f"The arm '{arm}' has no row for the unit {described(first)}."
        is_missing = is_strict and "value" in stratum.estimations[name].missing
        if kind == "column" and is_missing and (hole := units.hole(arm, column)):
            return f"{hole.in_full()} Say which units count with `eligible` or `where`."
    try:
        unequal = difference(units, estimate_of(context, name).arms)
    except Unavailable:
        return None
    return unequal.in_full() if unequal else None


def coarse(stratum: StratumAnalysis, interval: Interval) -> Iterator[str]:
    try:
        grid = grid_of(stratum.scope.units, interval)
    except Undefined as error:
        yield f"there will be no interval. {error}"
    except Unavailable:
        return
    else:
        if grid.is_coarse:
            yield (
                f"too few windows for the block length: {len(grid.positions)} values of "
                f"'{interval.blocks}' hold fewer than two blocks of {grid.block_length}, so the "
                "intervals will be coarse and too narrow. Add windows, or widen the stride."
            )


def undrawable(stratum: StratumAnalysis, name: str) -> Iterator[str]:
    interval, scope = stratum.question.interval_of(name), stratum.scope
    is_structured = interval and interval.obeys("block") and (interval.block or interval.within)
    if interval and is_structured and scope.units.table.is_file:
        try:
            next(draws_of(scope.units, interval, samples_of(scope, name, with_keep=True)))
        except Undefined as error:
            yield f"there will be no interval. {error}"
        except Unavailable:
            return


def powerless(answer: QuestionAnalysis) -> Warnings:
    question, level = answer.question, answer.context.alpha
    members = [
        (s, name) for s in answer.strata for name in question.estimates if question.test_of(name)
    ]
    least = [_least_p(stratum, name, answer.tables[stratum.context]) for stratum, name in members]
    raw = [p for p, _ in least]
    adjust = question.adjust
    after = adjusted(adjust.method, raw, adjust.family or len(raw)) if adjust else raw
    for (stratum, _), (p, sample), corrected in zip(members, least, after, strict=True):
        if corrected > level:
            then = f", and p >= {corrected:.3g} after {adjust.method}" if adjust else ""
            yield (
                f"the test cannot reach significance at {level:g} (`alpha`): "
                f"{sample} gives p >= {p:.3g}{then}. "
                "Add units, or rest the verdict on the interval.",
                stratum.selection.by,
            )


def _least_p(stratum: StratumAnalysis, name: str, table: RowTable) -> tuple[float, str]:
    estimate, units = estimate_of(stratum.context, name), stratum.scope.units
    test = estimate.test
    if not test or estimate.test_form != COMPARISON:
        return 0.0, ""
    comparison = estimate.test_samples
    shapes = shapes_of(stratum.scope, comparison)
    # A program may write any number of rows for a cell.
    if not all(
        table.find(per) if per else table.is_file or stratum.question.units for _, per in shapes
    ):
        return 0.0, ""
    try:
        sizes = [units.groups(s, per)[1] if per else units.size(s) for s, per in shapes]
        sizes = sizes[:1] if is_paired(stratum.scope, comparison, TESTS[test.method]) else sizes
    except Unavailable:
        return 0.0, ""
    counted = f"values of '{shapes[0].per}'" if shapes[0].per else "units"
    return smallest_p(test, sizes), f"{test.method} on {' and '.join(map(str, sizes))} {counted}"


def worded(warnings: list[tuple[str, Record]], answer: QuestionAnalysis) -> list[str]:
    """One line for each warning, however many strata have it."""
    strata: dict[str, dict[str, None]] = {}
    for warning, by in warnings:
        strata.setdefault(warning, {})[described(by)] = None
    lines = []
    for warning, where in list(strata.items())[:MAX_WARNINGS]:
        more = f" and {len(where) - 1} more" if len(where) > 1 else ""
        place = f" ({next(iter(where))}{more})" if len(where) < len(answer.strata) else ""
        lines.append(f"{answer.context.label}{place}: {warning}")
    return lines


def smallest_p(test: Test, sizes: Sequence[int]) -> float:
    """The least that a test can give on samples of these sizes."""
    keys = TESTS[test.method].keys
    if not ("replicates" in keys or ("exact" in keys and test.exact)):
        return 0.0
    small = [min(size, 500) for size in sizes]  # far past any level, and within a float's range
    orders = 2 ** small[0] if len(small) == 1 else math.comb(sum(small), small[0])
    if "replicates" in keys:
        orders = min(orders, test.replicates + 1)
    return sided(test, 1 / orders, 1 / orders)


def undecided_joins(context: Context) -> Iterator[str]:
    """Warn of a join on late data that does not say what becomes of a row without a match."""
    plan = context.plan
    for placed in steps_behind(plan, context.question.sample):
        if not isinstance(placed.step, JoinStep) or placed.step.unmatched:
            continue
        tables = tables_of_sample(plan, placed.sample)
        if any(data.may_arrive_later() or data in collected_tables(plan) for data in tables):
            yield (
                f"{dotted(placed.action)}: a row without a match in {placed.step.join} would stop "
                "the run, and to decide on it once the data are here costs the standing. Give the "
                "step `unmatched`: `drop`, `keep`, or `error` if there can be none."
            )
