"""Which looks saw a cell's numbers. It goes by content, never by name."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from ...spec.compiled.depends import alone
from ...spec.digest import digest_of
from ...spec.plan.cells import Cell
from ...spec.spelling import name_key
from ..ledger.events import Completed, Failed, LogShown, of_type
from .cells.attempts import CellRecord
from .cells.identity import PlannedCell
from .looks import Look

Columns = dict[tuple[str, str], list]  # level and name -> values
# Gives the measurements of those attempts whose files are at hand, by id.
ReadColumns = Callable[[Sequence[Completed]], Mapping[str, Columns]]
ALIKE, EQUAL = 6, 12  # significant digits: to have seen a number, and to get it again


def sighted(
    cells: Sequence[CellRecord],
    looks: Sequence[Look],
    outcomes: Sequence[Collection[str]],
    read: ReadColumns,
) -> dict[bytes, list[Look]]:
    """The looks at each cell. `outcomes` are the columns behind each estimate."""
    by_factors, found = defaultdict(list), {}
    for look in looks:
        by_factors[look.event and Cell("", look.event.factors).key].append(look)
    twins = measuring_alike(cells, looks, outcomes, read)
    for record in cells:
        same = by_factors.get(Cell("", record.cell.factors).key, [])
        found[record.cell.key] = [
            *(look for look in same if look.event in record.live or is_same_cell(record, look)),
            *(look for look in by_factors.get(None, []) if shares_file(record, look)),
            *twins.get(record.cell.key, ()),
        ]
    return found


def is_same_cell(record: PlannedCell, look: Look) -> bool:
    event = look.event
    if look.withdrawn and is_lookalike(record, look):
        return True  # the plan was replaced as a whole, so this is the cell's earlier version
    if isinstance(event, LogShown) and is_lookalike(record, look):
        return True  # it left no measurement that could show that the mended cell gives another
    any_code = isinstance(event, Failed) and event.any_code
    return (
        event is not None
        and event.definition in record.known_as
        and (any_code or sorted(event.code.values()) == sorted(record.code.values()))
    )


def is_lookalike(record: PlannedCell, look: Look) -> bool:
    """Of a look with the same factors: the same program on the same data, with any settings."""
    code = look.event.code if look.event else {}
    is_same_program = code.keys() == record.code.keys() or set(code.values()) == set(
        record.code.values()
    )
    return is_same_program and set(look.data.values()) == set(record.data.values())


def shares_file(record: PlannedCell, look: Look) -> bool:
    """Late data are known by their path too, since they change as they come in."""
    paths = look.data.keys() & record.data.keys() if look.shows in ("file", "blind") else ()
    return bool(paths or set(filter(None, look.data.values())) & set(record.data.values()))


def table_looks(
    record: CellRecord, looks: Sequence[Look], subject: str, columns: Collection[str]
) -> list[Look]:
    """At a cell whose rows are a data file's: whatever read that file, or held the same rows."""
    tables = [event.table for event in of_type(record.live, Completed) if event.table]
    return [
        look
        for look in looks
        if shares_file(record, look)
        or (look.table and any(has_rows_of(each, look.table, subject, columns) for each in tables))
    ]


def has_rows_of(
    table: Mapping[str, Any], seen: Mapping[str, Any], subject: str, columns: Collection[str]
) -> bool:
    if seen.get("digest") in (table["digest"], *table.get("starts", {}).values()):
        return True
    is_shown = compared_for(table, "shows", seen, subject)
    if is_shown is not None:
        return is_shown
    # Without the digests of its rows, only whole columns can be compared.
    ours, theirs = table["columns"], seen.get("columns", {})
    read = {ours[key] for key in map(column_key, columns) if key in ours} or {*ours.values()}
    return read <= set(theirs.values())


def compared_for(
    table: Mapping[str, Any], how: str, earlier: Mapping[str, Any], subject: str
) -> bool | None:
    """Give what a comparison of their rows found for a question or part, if there was one."""
    found = table.get(how, {}).get(table_key(earlier), {})
    return found.get(subject if "." in subject else alone(subject))


def table_key(table: Mapping[str, Any]) -> str:
    return digest_of([table.get("digest"), table.get("columns")])[:24]


def measuring_alike(
    cells: Sequence[CellRecord],
    looks: Sequence[Look],
    outcomes: Sequence[Collection[str]],
    read: ReadColumns,
) -> dict[bytes, list[Look]]:
    """The looks with a cell's factors that turn out to have given its measurement."""
    pairs = list(with_same_factors([r for r in cells if r.state == "complete"], looks))
    measured = read([event for record, _, other in pairs for event in (record.attempt, other)])
    found = defaultdict(list)
    for record, look, other in pairs:
        ours, theirs = measured.get(record.attempt.id), measured.get(other.id)
        # A measurement that is gone cannot show that it differed.
        if ours is not None and (theirs is None or has_outcome(ours, theirs, outcomes)):
            found[record.cell.key].append(look)
    return found


def with_same_factors(
    cells: Sequence[CellRecord], looks: Sequence[Look]
) -> Iterator[tuple[CellRecord, Look, Completed]]:
    """A factor that only one side has does not tell them apart, nor does a factor's name."""
    shapes = {frozenset(record.cell.factors) for record in cells}
    index = defaultdict(list)
    for look in looks:
        if isinstance(event := look.event, Completed) and (event.code or event.factors):
            for shape in shapes:
                index[shape, *compared(event.factors, shape)].append((look, event))
    others = {frozenset(look.event.factors) for look in looks if look.event}
    for record in cells:
        for key in {compared(record.cell.factors, other) for other in others}:
            for look, event in index.get((frozenset(record.cell.factors), *key), ()):
                if event.id != record.attempt.id:
                    yield record, look, event


def compared(factors: Mapping[str, Any], other: frozenset[str]) -> tuple[frozenset[str], tuple]:
    """The names that two cells' factors share, and the values on which they must agree."""
    shared = other.intersection(factors)
    if shared in (other, factors.keys()):
        return shared, tuple(rounded(factors[name], EQUAL) for name in sorted(shared))
    return shared, tuple(sorted(rounded(value, EQUAL) for value in factors.values()))


def has_outcome(ours: Columns, theirs: Columns, outcomes: Sequence[Collection[str]]) -> bool:
    seen = {values_of(values, ALIKE) for values in theirs.values()}
    for names in outcomes:
        by_level = defaultdict(list)
        for (level, name), values in ours.items():
            if name_key(name) in names:
                by_level[level].append(values_of(values, ALIKE) in seen)
        if any(map(all, by_level.values())):
            return True
    return False


def is_reproduced(
    attempts: Sequence[Completed], columns: Collection[str] | None, read: ReadColumns
) -> bool:
    """Whether all these attempts gave the same values in the columns that a question reads."""
    if len({event.files[event.measurement] for event in attempts}) == 1:
        return True
    measured = read(attempts)
    versions = [
        {
            key: [rounded(v, EQUAL) for v in values]
            for key, values in each.items()
            if columns is None or name_key(key[1]) in columns
        }
        for each in measured.values()
    ]
    return len(measured) == len({e.id for e in attempts}) and all(
        each == versions[0] for each in versions
    )


def values_of(values: Sequence[Any], digits: int) -> tuple[str, ...]:
    return tuple(sorted(rounded(value, digits) for value in values))


def rounded(value: Any, digits: int) -> str:
    return f"{value:.{digits}g}" if isinstance(value, int | float) else repr(value)


def column_key(column: str) -> str:
    """A header may hold ids, or be a row of data, so only its digest goes on record."""
    return digest_of(name_key(column).replace("_", ""))[:12]
