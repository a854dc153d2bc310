"""Which cells hold only a part of another cell's labelled rows."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

Items = frozenset[tuple[int, int]]  # each row's label, and how often that came before in its cell


def items_of(cells: np.ndarray, labels: np.ndarray) -> dict[int, Items]:
    found = defaultdict(list)
    for (cell, label), count in Counter(zip(cells.tolist(), labels.tolist(), strict=True)).items():
        found[cell] += [(label, repeat) for repeat in range(count)]
    return {cell: frozenset(items) for cell, items in found.items()}


def subsets(cells: Mapping[int, Items]) -> dict[int, int]:
    """For each cell whose items are a strict subset of another's, the fullest such cell."""
    owners = {items: cell for cell, items in reversed(list(cells.items()))}
    holders, fuller = defaultdict(list), {}
    for items in sorted(owners, key=len, reverse=True):
        candidates = min((holders[item] for item in items), key=len)
        if larger := next((other for other in candidates if items < other), None):
            fuller[items] = owners[larger]
            continue
        for item in items:
            holders[item].append(items)
    return {cell: fuller[items] for cell, items in cells.items() if items in fuller}
