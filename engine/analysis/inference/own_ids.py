"""New names for ids that were drawn twice, so that a study's own function sees two of each.

A function's `ids` lists those columns. Unset, they are the ones by which the plan identifies its
clusters, units and people. `lock` asks for the key if the function reads another group inside them.
"""

import ast
import math
from typing import NamedTuple

import numpy as np

from ....spec.compiled.shapes import shape_of
from ....spec.compiled.steps import person_columns
from ....spec.expressions.syntax import function_of, name_of, operands
from ...arrays import is_text, undefined
from ...methods.base import UnclearUnit
from ...methods.labels import codes_of
from ...methods.resampling.draw import Draw
from ..scope import Observed
from ..selection.units import ArmName
from .draws import holding


class IdColumn(NamedTuple):
    """An argument of an own function in which each copy gets a new name."""

    position: int
    name: str
    sample: ArmName
    codes: np.ndarray
    drawn: list[str]  # the drawn columns in whose groups its values lie
    is_stated: bool  # False for a group inside those that the plan says nothing of


def id_columns(observed: Observed, call: ast.expr, draw: Draw) -> list[IdColumn]:
    """Find the ids among a call's arguments, from the plan and the data alone."""
    context, table = observed.context, observed.units.table
    listed = context.question.own(str(function_of(call))).ids
    names = _plans_ids(observed, draw) if listed is None else listed
    stated = {table.find(name) for name in names}
    found = []
    for position, argument in enumerate(operands(call)):
        shape, written = shape_of(context, argument, "unit"), name_of(argument)
        if not shape or not written:
            continue
        name, values = context.resolve(written, "unit").name, observed.vector(argument)
        is_stated = table.find(name) in stated
        if not is_stated and (listed is not None or not _can_name_groups(values)):
            continue
        codes = codes_of(values)
        drawn = holding(draw, observed.units, shape.sample, codes)
        if drawn:  # a value that several clusters share stays one group
            found.append(IdColumn(position, name, shape.sample, codes, drawn, is_stated))
    return found


def _plans_ids(observed: Observed, draw: Draw) -> list[str]:
    """List the columns that identify what is drawn. The times of a block bootstrap are no ids."""
    question = observed.context.question
    intervals = [question.interval_of(name) for name in question.estimates]
    times = {interval.order for interval in intervals if interval}
    clusters = [column for _, column in draw.groups if column not in times]
    return [*clusters, *question.units, *person_columns(observed.context.plan, question)]


def _can_name_groups(values: np.ndarray) -> bool:
    """Tell whether they are text, or whole numbers that have two rows each on average."""
    if is_text(values):
        return True
    return not (values % 1).any() and 2 * len(np.unique(values)) <= len(values)


def require_stated(observed: Observed, call: ast.expr, draw: Draw) -> None:
    """Refuse, before the lock, a column that could be an id as well as a property of a cluster."""
    for column in id_columns(observed, call, draw):
        if not column.is_stated:
            raise UnclearUnit(
                f"{function_of(call)}() reads '{column.name}', whose values each lie in one "
                f"'{column.drawn[0]}', so it may be an id. Under `functions`, give "
                f"{function_of(call)} the key `ids`: the columns that get new names in what is "
                "drawn twice, or [] for none."
            )


def require_same_value(observed: Observed, call: ast.expr, columns: list[IdColumn]) -> None:
    """Give no interval if new names change the estimate itself, as they would a trend over years.

    The replicates would then be those of another statistic. It never picks other columns instead.
    """
    if not columns or observed.context.question.own(str(function_of(call))).ids is not None:
        return
    arguments = observed.own_arguments(call)
    for column in columns:
        labels = np.random.default_rng(0).permutation(column.codes.max() + 1)[column.codes]
        arguments[column.position] = renamed(arguments[column.position], labels)
    as_replicate = [each[None] if np.ndim(each) else each for each in arguments]
    value, expected = observed.own(call, as_replicate).item(), observed.own_value(call).item()
    if not math.isclose(value, expected, rel_tol=1e-6, abs_tol=1e-12):
        names = ", ".join(f"'{column.name}'" for column in columns)
        raise UnclearUnit(
            f"{function_of(call)}() depends on the values of {names}, which get new names in a "
            "replicate. Under `functions`, give it the key `ids`: the columns that only tell "
            "groups apart, or [] for none."
        )


def renamed(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Put the labels in place of numbers, or after text."""
    if not is_text(values):
        return labels.astype(float)
    marks = np.array([f"#{label}" for label in range(labels.max() + 1)], object)[labels]
    is_blank = undefined(values)
    return np.where(is_blank, values, np.where(is_blank, "", values) + marks)
