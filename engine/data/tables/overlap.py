"""Which rows two tables share, from the digests of their cells. The order of rows never counts."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from .contents import mixed

CellDigests = Mapping[str, np.ndarray]  # by column: 64 bits a row


def keeps_rows(earlier: CellDigests, now: CellDigests, columns: Collection[str]) -> bool:
    """Tell whether each earlier row is still there, in these columns."""
    pairs = paired(earlier, now, columns)
    return bool(pairs) and holds(*row_digests(pairs))


def without_copies(table: CellDigests, person: Collection[str]) -> CellDigests:
    """Keep one copy of a person whose rows are all there twice or more, alike in every column.

    Other equal rows stay, since they may be two people, or two trials with the same answer.
    """
    if not person or not table.keys() >= set(person):
        return table
    ids, _ = row_digests([(table[name], table[name]) for name in person])
    rows, _ = row_digests([(cells, cells) for cells in table.values()])
    _, first, counts = np.unique(rows, return_index=True, return_counts=True)
    people, owner = np.unique(ids[first], return_inverse=True)
    copies = np.zeros(len(people), counts.dtype)
    np.gcd.at(copies, owner, counts)
    kept = np.repeat(first, counts // copies[owner])
    return {name: cells[kept] for name, cells in table.items()}


def shows_rows(earlier: CellDigests, now: CellDigests, columns: Collection[str]) -> bool:
    """Tell whether one table is the other, or a part of it, in these columns.

    Any large table of yes and no holds any small one. So a part counts only where most of its
    rows occur once in the whole, be it with the help of the other columns that both have.
    """
    pairs = paired(earlier, now, columns)
    if not pairs or len(pairs) < len(columns):
        return False
    in_both = [(earlier[name], now[name]) for name in now if name in earlier]
    for compared in (pairs, pairs + in_both):
        part, whole = sorted(row_digests(compared), key=len)
        rows, counts = np.unique(whole, return_counts=True)
        is_distinct = 2 * np.isin(part, rows[counts == 1]).sum() > len(part)
        if holds(part, whole) and (is_distinct or len(part) == len(whole)):
            return True
    return False


def paired(
    earlier: CellDigests, now: CellDigests, columns: Collection[str]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pair columns by name. One with a new name takes the likeliest of those that are gone."""
    gone, pairs = [earlier[name] for name in earlier if name not in now], []
    for name in columns:
        if name in earlier:
            pairs.append((earlier[name], now[name]))
        elif gone:
            shared = [np.isin(cells, now[name]).sum() for cells in gone]
            pairs.append((gone.pop(int(np.argmax(shared))), now[name]))
    return pairs


def row_digests(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    earlier, now = (np.zeros_like(cells) for cells in pairs[0])
    for earlier_cells, cells in pairs:
        earlier, now = mixed(earlier ^ earlier_cells), mixed(now ^ cells)
    return earlier, now


def holds(part: np.ndarray, whole: np.ndarray) -> bool:
    """Tell whether each row of the part is in the whole at least as often."""
    rows, counts = np.unique(part, return_counts=True)
    ordered = np.sort(whole)
    found = np.searchsorted(ordered, rows, "right") - np.searchsorted(ordered, rows, "left")
    return bool((counts <= found).all())
