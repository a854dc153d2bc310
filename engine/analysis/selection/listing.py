"""Lists of what was left out. Past a limit they count the rest, and never lose it."""

from collections.abc import Mapping, Sequence

import numpy as np

from ....spec.compiled.names import Context
from ....spec.results.analysis import IN_AN_ARM, Excluded, Record
from .frame import RowTable

MAX_LISTED = 10_000


def rows_left_out(
    context: Context, table: RowTable, rows: np.ndarray, kept: np.ndarray
) -> list[Excluded]:
    """Those that `where` did not keep, and those that it kept for no arm."""
    question, listed = context.question, []
    if question.where and context.where and len(unmet := rows[~kept[rows]]):
        references = context.references(context.where, "row")
        names = list(dict.fromkeys(r.name for r in references if r.kind == "column"))
        if table.is_file:
            first = unmet[:MAX_LISTED]
            units = identities(context, table, first)
            listed += excluded(question.where, units, table.records(names, first), len(unmet))
        else:
            listed += _by_value(question.where, table, names, unmet)
    if len(strays := rows[kept[rows]]):
        names = list(dict.fromkeys(name for arm in question.arms.values() for name in arm))
        listed += _by_value(IN_AN_ARM, table, names, strays)
    return listed


def identities(context: Context, table: RowTable, rows: np.ndarray) -> list[Record]:
    """What tells rows apart: the `units`, else a file's row number or a cell's factors."""
    question = context.question
    if question.from_ and not question.units:
        return table.records(table.frame.columns[: table.frame.columns.index("value")], rows)
    if question.units or not table.is_file:
        grids = (context.plan.experiments[name].grid() for name in question.start.experiments)
        factors = dict.fromkeys(name for grid in grids for entry in grid for name in entry)
        return table.group_names(question.units or list(factors), rows)
    rows = rows if table.numbers is None else table.numbers[rows]
    return [{"row": row + 1} for row in rows.tolist()]


def excluded(
    reason: str, units: Sequence[Record], values: Sequence[Record], total: int
) -> list[Excluded]:
    listed = [Excluded(unit=u, reason=reason, values=v) for u, v in zip(units, values, strict=True)]
    return listed + _rest(reason, total - len(listed))


def _by_value(
    reason: str, table: RowTable, names: Sequence[str], rows: np.ndarray
) -> list[Excluded]:
    """One entry for each combination of values, where a list of rows would only repeat itself."""
    codes = table.codes(*names)[rows] if names else np.zeros_like(rows)
    first, counts = (each[:MAX_LISTED] for each in np.unique(codes, return_counts=True))
    found = zip(table.group_names(names, first), counts.tolist(), strict=True)
    listed = [Excluded(unit={}, reason=reason, values=values, count=n) for values, n in found]
    return listed + _rest(reason, len(rows) - int(counts.sum()))


def _rest(reason: str, count: int) -> list[Excluded]:
    return [Excluded(unit={}, reason=reason, values={}, count=count)] if count else []


def called(context: Context, table: RowTable, identity: Record) -> str:
    """One of `identities`, in words. A row's number leaves out the header, so it is no line's."""
    is_numbered = table.is_file and not context.question.units and not context.question.from_
    origin = "sample" if context.question.sample and table.numbers is None else "data"
    return f"{origin} row {identity['row']}" if is_numbered else described(identity)


def described(record: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in record.items())
