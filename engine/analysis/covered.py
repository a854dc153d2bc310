"""How many people a label or a figure covers, counted up to FEWEST. It decides what is public."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from ...spec.compiled.deciding import Unavailable
from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Reference
from ...spec.compiled.people import planned_columns
from ...spec.compiled.shapes import Vector, shape_of
from ...spec.expressions.syntax import function_of, is_statistic, operands, per_of, walk, where_of
from ...spec.methods.entry import listed
from ...spec.methods.statistics import STATISTICS
from ...spec.results.analysis import FEWEST
from ..arrays import is_text
from ..methods.models.base import Solution
from .models.layout import Layout
from .samples.people import HELD
from .scope import Observed
from .selection.frame import ABSENT
from .selection.people import NOBODY, in_groups
from .selection.units import ArmName, Units

COVERS = "covers"  # the key of a reference that asks how many people are behind an estimate
PICKING = (*HELD, "quantile")  # statistics that may give the value at one end
LARGE_PART = 0.2
Chosen = np.ndarray | slice  # some of a sample's units


def rows_of(units: Units, arm: ArmName, chosen: Chosen = slice(None)) -> np.ndarray:
    """Give the rows of an arm, or of all arms. A unit may be an item that several people share."""
    arms = [arm] if arm is not None else [each for each in units.rows if each is not None]
    rows = np.concatenate([units.rows[each][chosen] for each in arms or [None]])
    return rows[rows != ABSENT]


def people_in(units: Units, rows: np.ndarray, column: str | None = None) -> int:
    """Count those whom a figure of these rows is shown to rest on."""
    people, context = units.table.people, units.context
    if people is None:
        return FEWEST
    if not len(rows):
        return 0
    if not people.are_shown and set(context.question.by) - planned_columns(context):
        return 1  # all the rows of a stratum may be one person's
    return max(len(people.among(rows, column and units.table.find(column))), 1)


def is_shared(units: Units, rows: np.ndarray) -> bool:
    """Whether a label that these rows carry is shown to be that of many people."""
    people = units.table.people
    return people is None or (people.are_shown and people_in(units, rows) >= FEWEST)


def behind_names(scope: Observed, references: Iterable[Reference]) -> int:
    """Count the fewest behind any of the columns, labels and estimates that something reads."""
    units, counts = scope.units, [FEWEST]
    for each in references:
        if each.kind == "column":
            counts.append(people_in(units, rows_of(units, each.owner), each.name))
        elif each.kind == "by" and each.name not in planned_columns(scope.context):
            counts.append(FEWEST if is_shared(units, rows_of(units, None)) else 1)
        elif each.kind == "estimate" and each.key != "verdict":
            with suppress(Unavailable):  # then it has no value either
                counts.append(scope.single(each._replace(key=COVERS)))
    return min(count for count in counts if count)


def behind_estimate(scope: Observed, name: str) -> int:
    """Count the fewest people that any part of an estimate rests on."""

    def work() -> int:
        tree = scope.context.tree(name)
        counts = [behind_names(scope, scope.context.references(tree, "stratum"))]
        if scope.units.table.people is None:
            return counts[0]
        if estimate_of(scope.context, name).readings:
            counts.append(people_in(scope.units, rows_of(scope.units, None)))
        for summary in filter(where_of, walk(tree)):
            with suppress(Unavailable):
                counts.append(_among(scope, summary, scope.chosen(summary)))
        for summary in _outermost(tree):
            with suppress(Unavailable):
                counts += [_at_the_end(scope, summary), _contributing(scope, summary)]
        with suppress(Unavailable):
            counts.append(1 if _reads_a_small_cell(scope, name) else FEWEST)
        return min(count for count in counts if count)

    return scope.remembered((COVERS, name), work)


def _among(scope: Observed, summary: ast.expr, chosen: np.ndarray) -> int:
    """Count the people behind the chosen values of a summary's argument."""
    argument, units = operands(summary)[0], scope.units
    sample, per = shape_of(scope.context, argument, "unit") or Vector(None)
    if per:
        chosen = chosen[scope.groups(sample, per)[0]]
    chosen = np.broadcast_to(chosen, units.size(sample))
    counts = [people_in(units, rows_of(units, sample, chosen))]
    for extreme in _outermost(argument):
        if function_of(extreme) in HELD and per_of(extreme):
            holders = _reaching_in_groups(scope, extreme)
            if holders.shape == chosen.shape:
                counts.append(people_in(units, rows_of(units, sample, chosen & holders)))
    return min(counts)


def _reaching_in_groups(scope: Observed, extreme: ast.expr) -> np.ndarray:
    """Mark the units that reach the `max` or `min` of their group."""
    sample, per = shape_of(scope.context, extreme, "unit") or Vector(None)
    labels = scope.groups(sample, str(per))[0]
    values = scope.vector(operands(extreme)[0], "number")
    if is_text(values) or values.shape != labels.shape:
        return np.ones(labels.shape, bool)
    return np.isclose(values, scope.vector(extreme, "number")[labels])


def _contributing(scope: Observed, summary: ast.expr) -> int:
    """Count those whose value is not zero: the sum of one value and many zeros is that value."""
    arguments, entry = operands(summary), STATISTICS.get(str(function_of(summary)))
    if not (entry and entry.per and entry.numeric):
        return FEWEST
    if shape_of(scope.context, arguments[0], "unit") is None:
        return FEWEST
    values = scope.vector(arguments[0], "number")
    if is_text(values):
        return FEWEST
    chosen = scope.chosen(summary) if where_of(summary) else np.ones(values.shape, bool)
    if np.isin(values[chosen], (-1, 0, 1)).all():  # it only counts, and counts are public
        return FEWEST
    return _among(scope, summary, chosen & (values != 0))


def _outermost(node: ast.expr) -> Iterator[ast.expr]:
    if is_statistic(node):
        yield node
        return
    for child in operands(node):
        yield from _outermost(child)


def _at_the_end(scope: Observed, summary: ast.expr) -> int:
    """Count those who reach the value of a `max` or the like, since it is theirs alone."""
    if function_of(summary) not in PICKING or per_of(summary):
        return FEWEST
    argument = operands(summary)[0]
    if shape_of(scope.context, argument, "unit") is None:  # such as the least of several fits
        return FEWEST
    values = scope.vector(argument, "number")
    if is_text(values):
        return FEWEST
    value = scope.statistic(summary).value
    chosen = scope.chosen(summary) if where_of(summary) else np.ones(values.shape, bool)
    reaches = np.isclose(values, value) & chosen
    others = values[chosen & ~reaches]
    is_inside = (others < value).any() and (others > value).any()
    if is_inside and function_of(summary) not in HELD:
        return FEWEST
    people = scope.units.table.people
    return _among(scope, summary, reaches) if people and people.are_shown else 1


def small_cells(units: Units, layout: Layout) -> Iterator[np.ndarray]:
    """For each term, number the rows by their cell if few people are in it. Others get NOBODY."""
    people, columns = units.table.people, layout.columns
    if people is None:
        return
    of_rows = people.of_rows[units.rows[None]]
    for term in [*layout.formula.terms, listed(layout.model.repeated)]:
        # A column of two numbers, such as 0 and 1, divides the rows as a category does.
        dividing = [n for n in term if n in columns.levels or _has_two_values(columns.values[n])]
        codes = [np.unique(columns.values[name], return_inverse=True)[1] for name in dividing]
        if codes:
            cells, labels = np.unique(np.stack(codes, 1), axis=0, return_inverse=True)
            is_small = in_groups(of_rows, labels.ravel(), len(cells))[:, -1] == NOBODY
            if is_small.any():
                yield np.where(is_small[labels.ravel()], labels.ravel(), NOBODY)


def _has_two_values(values: np.ndarray) -> bool:
    """Tell without sorting, since every fit asks it of every predictor."""
    others = values[values != values[0]]
    return len(others) > 0 and bool((others == others[0]).all())


def leaves_few(units: Units, fitted: Solution) -> bool:
    """Tell whether separation leaves a fit with the rows of only one or two people."""
    if fitted.limit is None:
        return False
    return people_in(units, units.rows[None][fitted.limit.remains]) < FEWEST


def _reads_a_small_cell(scope: Observed, estimate: str) -> bool:
    """Whether a lone row or a small cell has a large part in what it reads of a model."""
    for reading in estimate_of(scope.context, estimate).readings:
        outcome = scope.fit(reading.model).outcome
        if isinstance(outcome, Unavailable) or reading.is_of_whole_term:
            continue
        _, layout, fitted = outcome
        if leaves_few(scope.units, fitted):
            return True
        groupings = list(small_cells(scope.units, layout))
        if layout.lone_rows.any():
            groupings.append(np.where(layout.lone_rows, np.arange(len(layout.y)), NOBODY))
        if not groupings:
            continue
        if reading.function == "predicted":
            contrast = layout.coding.matrix(layout.set_to(reading), layout.y.shape).mean(0)
        else:
            contrast = layout.contrast(reading)
        roots = np.sqrt(layout.matrices.prior_weights)
        x = layout.matrices.x * roots[:, None]
        if fitted.limit is None or reading.function == "predicted":
            weights = contrast @ layout.basis @ np.linalg.pinv(x @ layout.basis) * roots
        else:  # separated rows have no part in it
            weights = contrast @ np.linalg.pinv(x * fitted.limit.remains[:, None]) * roots
        weights = weights / (abs(weights).sum() or 1)
        for labels in groupings:
            cells, own = labels[labels != NOBODY], weights[labels != NOBODY]
            # The weights on a cell's own slope add up to zero, and carry half of a difference.
            level, slope = abs(np.bincount(cells, own)), np.bincount(cells, abs(own))
            if level.max() > LARGE_PART or slope.max() > 2 * LARGE_PART:
                return True
    return False
