"""A study's whole record, as the standings of its questions read it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ...spec.expressions.uses import columns_of
from ...spec.layout import REGISTERED
from ...spec.model.cells import Cell
from ..ledger.events import Completed, Ended, of_type
from .cells.attempts import Attempts, CellRecord
from .looks import Look, dated, looks_of
from .matching import ReadColumns, is_reproduced, plain_name, sighted, table_looks
from .reading import Reads, cells_read, deciding_contexts, judged_inputs
from .registration import Registration


@dataclass
class StudyHistory:
    registration: Registration
    read: ReadColumns
    _cells: dict[tuple[int, str], list[CellRecord]] = field(default_factory=dict)

    @cached_property
    def looks(self) -> list[Look]:
        return looks_of(self.registration)

    @cached_property
    def attempts(self) -> Attempts:
        return self.registration.attempts()

    def cells(self, version: int, experiment: str) -> list[CellRecord]:
        """As that version planned them. Late data may have been pinned only afterwards."""
        if (version, experiment) not in self._cells:
            then, now = self.registration.pinned_plan(version), self.registration.pinned_plan()
            then = replace(then, pins=now.pins | then.pins)
            self._cells[version, experiment] = then.cells(
                self.registration.events, self.attempts, experiment
            )
        return self._cells[version, experiment]

    def reads(self, question: str, version: int | None = None) -> Reads:
        version = version or self.registration.version
        return cells_read(self.registration.plan(version), question, partial(self.cells, version))

    def cells_read(self, question: str, version: int | None = None) -> list[CellRecord]:
        arms = self.reads(question, version).values()
        return list({record.cell.key: record for cells in arms for record in cells}.values())

    def columns(self, question: str, version: int | None = None) -> set[str]:
        contexts = deciding_contexts(self.registration.plan(version), question)
        return {plain_name(name) for context in contexts for _, name in columns_of(context)}

    def sights(self, question: str, version: int, looks: Sequence[Look]) -> dict[bytes, list[Look]]:
        """Which of these looks saw each cell that the question reads at that version."""
        plan, cells = self.registration.plan(version), self.cells_read(question, version)
        tables = [r for r in cells if plan.experiments[r.cell.experiment].rows_are_data]
        outcomes = [
            {plain_name(each.name) for each in inputs if each.kind == "column"}
            for context in deciding_contexts(plan, question)
            for inputs in judged_inputs(context, every=context.root != question)
        ]
        found = sighted([r for r in cells if r not in tables], looks, outcomes, self.read)
        columns = self.columns(question, version)
        return found | {r.cell.key: table_looks(r, looks, columns) for r in tables}

    def own_attempts(self, cells: Sequence[CellRecord]) -> Iterator[tuple[Ended, int]]:
        """The registered attempts at these cells, with any settings, and the locks before each."""
        keys = {record.cell.key for record in cells}
        for event, locks in dated(self.registration):
            if (
                isinstance(event, Ended)
                and event.arm == REGISTERED
                and Cell(event.experiment, event.factors).key in keys
            ):
                yield event, locks

    def reproduces(
        self, question: str, cells: Sequence[CellRecord], earlier: Sequence[Ended]
    ) -> bool:
        """Whether every cell had been measured, and gave the same again on the present code."""
        columns, measured = self.columns(question), defaultdict(list)
        for event in of_type(earlier, Completed):
            measured[Cell(event.experiment, event.factors).key].append(event)
        return all(
            record.state == "complete"
            and record.attempt.code == record.code
            and (before := measured.get(record.cell.key))
            and is_reproduced([*before, *of_type(record.history, Completed)], columns, self.read)
            for record in cells
        )
