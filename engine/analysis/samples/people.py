"""Following people's rows through the steps that merge or join them, or hand them to a function."""

import ast
from dataclasses import replace

import numpy as np
import polars as pl

from ....spec.compiled.steps import groups_of
from ....spec.expressions.syntax import function_of, name_of, operands
from ...arrays import is_text
from ..selection.frame import ABSENT, RowTable
from ..selection.people import NOBODY, People, in_groups, named_by, one_for_each
from .stage import Stage, StepScope

HELD = ("min", "max", "mode")  # summaries whose value belongs to those who have it


def with_people(stage: Stage, people: People | None) -> Stage:
    return replace(stage, table=replace(stage.table, people=people))


def merged(stage: Stage, by: list[str]) -> People | None:
    """Give the people of each group that a `summarise` makes."""
    people = stage.table.people
    if people is None:
        return None
    firsts, labels = stage.groups(by)
    return People(in_groups(people.of_rows, labels, len(firsts)), people.are_shown)


def side_by_side(stage: Stage, columns: list[str], groups: np.ndarray, count: int) -> People | None:
    """Give the people of each row that a `spread` makes.

    Any one of its columns can be read alone. So where single people's values stand side by side,
    those people count as one.
    """
    people = stage.table.people
    if people is None:
        return None
    cells = [_distinct(people.of_columns.get(name, people.of_rows)) for name in columns]
    of_cells, groups = np.vstack(cells), np.tile(groups, len(cells))
    is_few = of_cells[:, -1] == NOBODY
    as_one = _linked(of_cells[is_few], groups[is_few], of_cells.max(initial=0) + 1)
    is_counted = is_few | ~np.isin(groups, groups[is_few])
    found = in_groups(as_one[of_cells[is_counted]], groups[is_counted], count)
    return People(found, people.are_shown)


def across_join(ours: People | None, theirs: People, partners: np.ndarray) -> People:
    """Give the people of joined rows, so that no rows count more than either side has in them.

    Those who share the joined row of one or two people count as one, such as the patients of a
    therapist.
    """
    start = 0 if ours is None else int(ours.of_rows.max(initial=0)) + 1
    for held in ours.of_columns.values() if ours else ():
        start = max(start, int(held.max(initial=0)) + 1)

    def matched(of_rows: np.ndarray) -> np.ndarray:
        numbered = np.where(of_rows == NOBODY, NOBODY, of_rows + start)
        return np.vstack([numbered, np.full(of_rows.shape[1], NOBODY)])[partners]

    of_rows = matched(_distinct(theirs.of_rows))
    columns = {name: matched(each) for name, each in theirs.of_columns.items()}
    if ours is None:
        return People(of_rows, theirs.are_shown, columns)
    is_few = (partners != ABSENT) & (of_rows[:, -1] == NOBODY)
    columns |= ours.of_columns
    count = max(int(each.max(initial=start)) for each in [of_rows, *columns.values()]) + 1
    as_one = _linked(np.hstack([ours.of_rows, of_rows])[is_few], partners[is_few], count)
    shows_nobody = is_few & (of_rows[:, 0] == NOBODY)
    return People(
        np.where(shows_nobody[:, None], NOBODY, as_one[ours.of_rows]),
        ours.are_shown and theirs.are_shown,
        {name: as_one[each] for name, each in columns.items()},
    )


def _distinct(of_rows: np.ndarray) -> np.ndarray:
    """List each row's people once, in FEWEST places."""
    return in_groups(of_rows, np.arange(len(of_rows)), len(of_rows))


def _linked(of_rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Number `count` people anew, alike if a group connects them. NOBODY picks itself."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, places = np.nonzero(of_rows != NOBODY)
    size = count + int(groups.max(initial=0)) + 1
    edges = (of_rows[rows, places], count + groups[rows])
    graph = coo_array((np.ones(len(rows), bool), edges), shape=(size, size))
    return np.append(connected_components(graph, directed=False)[1][:count], NOBODY)


def with_holders(stage: Stage, name: str, holders: np.ndarray | None) -> Stage:
    people = stage.table.people
    if people is None or (holders is None and name not in people.of_columns):
        return stage
    columns = {key: each for key, each in people.of_columns.items() if key != name}
    if holders is not None:
        columns[name] = holders
    return with_people(stage, replace(people, of_columns=columns))


def holders_of(scope: StepScope, node: ast.expr) -> np.ndarray | None:
    """Tell for each row who reaches a group's extreme, if the expression is one or copies one."""
    stage, people = scope.stage, scope.stage.table.people
    if people is None:
        return None
    if name := name_of(node):
        return people.of_columns.get(stage.table.find(name[0]) or "")
    if function_of(node) not in HELD or len(operands(node)) != 1:
        return None
    values = scope.operand(operands(node)[0], "number").value
    if is_text(values):
        return None
    firsts, labels = stage.groups(groups_of(node) or scope.by)
    reaches = np.broadcast_to(np.isclose(values, scope.rounded(node).value), labels.shape)
    reaching = np.where(reaches[:, None], people.of_rows, NOBODY)
    return in_groups(reaching, labels, len(firsts))[labels]


def found_again(given: RowTable, returned: RowTable, columns: list[str]) -> People | None:
    """Find the people of a function's rows by their ids, unless it dropped or changed those."""
    people = given.people
    if people is None or not columns:
        return None
    if not all(given.find(name) and returned.find(name) for name in columns):
        return None
    old = pl.DataFrame({"key": given.keys(columns)}).with_row_index("row")
    new = pl.DataFrame({"key": returned.keys(columns)})
    rows = new.join(old.unique("key", keep="first"), "key", "left", maintain_order="left")["row"]
    if rows.null_count() > new["key"].null_count():
        return None
    padded = np.vstack([people.of_rows, np.full(people.of_rows.shape[1], NOBODY)])
    return People(padded[rows.cast(pl.Int64).fill_null(-1).to_numpy()], people.are_shown)


def by_units(table: RowTable, units: list[str], *, anew: bool = False) -> RowTable:
    """Where people are not shown yet, take these `units` for them, or else each row for one."""
    if table.people is None or (table.people.are_shown and not anew):
        return table
    if units and all(map(table.find, units)):
        return replace(table, people=named_by(table.keys(units)))
    rows = one_for_each(table.frame.height, are_shown=False)
    return replace(table, people=replace(rows, of_columns=table.people.of_columns))
