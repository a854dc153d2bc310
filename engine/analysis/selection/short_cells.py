"""Cells whose program wrote fewer rows than others. No count is registered, so it is a flag."""

from functools import cached_property

import numpy as np

from ....spec.expressions.names import Context
from ....spec.expressions.syntax import parse
from ....spec.results.analysis import Flagged
from .frame import RowTable
from .strata import Selection, kept_rows, matching

FEWER_ROWS = "fewer_rows_than_other_cells"


class ShortCells:
    """A cell is known by its first row. Only factors choose cells: rows may be what is lacking."""

    def __init__(self, context: Context, table: RowTable) -> None:
        self.context, self.question, self.table = context, context.question, table
        experiments = [context.plan.experiments[name] for name in self.question.experiments]
        is_program = any(each.rows_vary for each in experiments)
        entries = (entry for each in experiments if is_program for entry in each.grid())
        names = dict.fromkeys(name for entry in entries for name in entry)
        if is_program and len(experiments) > 1:
            names["experiment"] = None
        self.factors = [name for name in names if table.find(name)]

    @cached_property
    def sizes(self) -> np.ndarray:
        """At each cell's first row, how many rows it wrote."""
        codes = self.table.codes(*self.factors)[~self.table.is_stand_in]
        return np.bincount(codes, minlength=self.table.frame.height)

    @cached_property
    def cells(self) -> np.ndarray:
        """Those that the question reads."""
        arms = [
            matching(self.table, {name: arm[name] for name in arm if self.is_factor(name)})
            for arm in list(self.question.arms.values()) or [{}]
        ]
        chosen = np.any(arms, 0) & (self.sizes > 0)
        if where := self.question.where:
            read = self.context.references(parse(where), "row")
            if all(self.is_factor(each.name) for each in read if each.kind == "column"):
                chosen &= kept_rows(self.context, self.table)
        return np.flatnonzero(chosen)

    def is_factor(self, name: str) -> bool:
        return self.table.find(name) in self.factors

    def of(self, stratum: Selection) -> list[Flagged]:
        rows = np.concatenate(list(stratum.rows.values()))
        rows = rows[~self.table.is_stand_in[rows]]
        if not self.factors or not len(rows):
            return []
        cells = self.cells
        for codes in map(self.table.codes, filter(self.is_factor, self.question.by)):
            cells = cells[np.isin(codes[cells], codes[rows])]
        most = int(self.sizes[cells].max(initial=0))
        short = cells[self.sizes[cells] < most]
        found = zip(
            self.table.records(self.factors, short), self.sizes[short].tolist(), strict=True
        )
        return [
            Flagged(flag=FEWER_ROWS, unit=cell, values={"rows": size, "most": most})
            for cell, size in found
        ]
