"""Cells that wrote fewer rows than others: a flag, and no verdict if items were dropped."""

from functools import cached_property

import numpy as np

from ....spec.compiled.names import Context
from ....spec.plan.experiment import Experiment
from ....spec.reasons import Reason, stated
from ....spec.results.analysis import Flagged
from .frame import RowTable
from .items import Items, items_of, subsets
from .listing import described
from .strata import Selection, kept_rows, matching

FEWER_ROWS = "fewer_rows_than_other_cells"


class ShortCells:
    """A cell is known by its first row. Only factors choose cells: rows may be what is lacking."""

    def __init__(self, context: Context, table: RowTable, *, is_source: bool = False) -> None:
        """A sample's steps drop rows on purpose, so its cells are judged at its source."""
        self.context, self.question, self.table = context, context.question, table
        experiments = [context.plan.experiments[name] for name in self.question.start.experiments]
        is_program = any(each.rows_vary for each in experiments)
        is_program = is_program and (is_source or self.question.sample is None)
        entries = (entry for each in experiments if is_program for entry in each.grid())
        names = dict.fromkeys(name for entry in entries for name in entry)
        if is_program and len(experiments) > 1:
            names["experiment"] = None
        self.labels = list(
            dict.fromkeys(n for e in experiments for n in e.row_labels() if table.find(n))
        )
        self.is_program = is_program
        self._dropped: dict[bytes, dict[int, Reason]] = {}
        self.factors = [name for name in names if table.find(name)]

    @cached_property
    def sizes(self) -> np.ndarray:
        """At each cell's first row, how many rows it wrote."""
        return np.bincount(self.owners[~self.table.is_stand_in], minlength=len(self.owners))

    @cached_property
    def owners(self) -> np.ndarray:
        """Each row's cell."""
        count = self.table.frame.height
        return self.table.codes(*self.factors) if self.factors else np.zeros(count, np.intp)

    @cached_property
    def cells(self) -> np.ndarray:
        """Those that the question reads."""
        chosen = np.any(list(self._arms.values()), 0) & (self.sizes > 0)
        if self.context.where:
            read = self.context.references(self.context.where, "row")
            if all(self.is_factor(each.name) for each in read if each.kind == "column"):
                chosen &= kept_rows(self.context, self.table)
        return np.flatnonzero(chosen)

    @cached_property
    def _arms(self) -> dict[str | None, np.ndarray]:
        arms: dict[str | None, dict] = {**self.question.arms} or {None: {}}
        return {
            arm: matching(self.table, {k: v for k, v in wanted.items() if self.is_factor(k)})
            for arm, wanted in arms.items()
        }

    def is_factor(self, name: str) -> bool:
        return self.table.find(name) in self.factors

    def _cells_of(self, stratum: Selection) -> np.ndarray:
        rows = np.concatenate(list(stratum.rows.values()))
        rows = rows[~self.table.is_stand_in[rows]]
        if not self.is_program or not len(rows):
            return np.empty(0, np.intp)
        cells = self.cells
        for codes in map(self.table.codes, filter(self.is_factor, self.question.by)):
            cells = cells[np.isin(codes[cells], codes[rows])]
        return cells

    def dropped(self, stratum: Selection) -> dict[str | None, Reason]:
        """By arm, why one of its cells cannot stand for all its items."""
        if not len(cells := self._cells_of(stratum)):
            return {}
        if (key := cells.tobytes()) not in self._dropped:  # strata of a label share their cells
            self._dropped[key] = self._reasons(cells)
        reasons = self._dropped[key]
        found = {
            arm: cells[np.isin(cells, list(reasons)) & self._arms[arm][cells]]
            for arm in (stratum.rows if reasons else ())
        }
        return {arm: reasons[short[0]] for arm, short in found.items() if len(short)}

    def among_all(self) -> list[Reason]:
        cells = np.flatnonzero(self.sizes) if self.is_program else []
        return list(self._reasons(np.asarray(cells)).values()) if len(cells) else []

    def _reasons(self, cells: np.ndarray) -> dict[int, Reason]:
        reasons, fuller = {}, self._fuller(cells)
        for cell in cells.tolist():
            experiment, size = self._experiment(cell), int(self.sizes[cell])
            if wrong := experiment.wrong_size(size):
                reasons[cell] = stated("short_cell", f"The cell {self._called(cell)} {wrong}.")
            elif cell in fuller and not experiment.sizes():
                most = self.sizes[fuller[cell]]
                reasons[cell] = stated(
                    "short_cell",
                    f"The cell {self._called(cell)} wrote only {size:,} of the {most:,} items of "
                    f"{self._called(fuller[cell])}. If cells may differ so, register "
                    "`rows: [lowest, highest]` in the experiment.",
                )
        return reasons

    def _fuller(self, cells: np.ndarray) -> dict[int, int]:
        """For each cell that dropped items, one that has them all and more."""
        if not self.labels or not np.ptp(self.sizes[cells]):
            return {}
        pairs = (subsets({c: items[c] for c in cells.tolist()}) for items in self._items)
        return {cell: other for each in pairs for cell, other in each.items()}

    @cached_property
    def _items(self) -> list[dict[int, Items]]:
        """Each cell's rows, by all labels, and by fewer that name them: one may be an answer."""
        table, rows = self.table, np.flatnonzero(~self.table.is_stand_in)
        units = tuple(name for name in self.labels if name in self.question.units)
        found = []
        for names in dict.fromkeys([tuple(self.labels), units, *((name,) for name in self.labels)]):
            items = items_of(self.owners[rows], table.codes(*names)[rows]) if names else {}
            is_key = all(repeat == 0 for each in items.values() for _, repeat in each)
            found += [items] if items and (is_key or not found) else []
        return found

    def _experiment(self, cell: int) -> Experiment:
        names = self.question.start.experiments
        name = names[0] if len(names) == 1 else self.table.series("experiment").item(cell)
        return self.context.plan.experiments[name]

    def _called(self, cell: int) -> str:
        factors = self.table.records(self.factors, np.array([cell]))[0]
        known = {name: value for name, value in factors.items() if value is not None}
        return described(known) or self.question.start.experiments[0]

    def of(self, stratum: Selection) -> list[Flagged]:
        if not len(cells := self._cells_of(stratum)):
            return []
        most = int(self.sizes[cells].max(initial=0))
        short = cells[self.sizes[cells] < most]
        found = zip(
            self.table.records(self.factors, short), self.sizes[short].tolist(), strict=True
        )
        return [
            Flagged(flag=FEWER_ROWS, unit=cell, values={"rows": size, "most": most})
            for cell, size in found
        ]
