"""A study's whole record, as the standings of its questions read it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ...spec.compiled.depends import alone, pickers_of, root_of, stages_behind
from ...spec.compiled.names import Context
from ...spec.compiled.steps import sources_of
from ...spec.compiled.uses import rules_of
from ...spec.layout import REGISTERED
from ...spec.plan.cells import Cell
from ...spec.plan.stages import needs_of
from ...spec.spelling import name_key
from ..ledger.events import Completed, Ended, of_type
from .blind import as_seen_by
from .cells.attempts import Attempts, CellRecord
from .held_out import looks_at_held_out
from .looks import Look, dated, looks_of
from .matching import ReadColumns, is_reproduced, sighted, table_looks
from .reading import Reads, cells_read, columns_behind, deciding_contexts, judged_inputs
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

    def own_experiments(self, question: str, version: int | None = None) -> list[str]:
        contexts = deciding_contexts(self.registration.plan(version), question)
        return [name for context in contexts for name in context.question.experiments]

    def pickers(self, question: str, version: int | None = None) -> list[str]:
        """The questions that pick for its cells."""
        return pickers_of(self.registration.plan(version), self.own_experiments(question, version))

    def earlier_cells(self, question: str, version: int | None = None) -> list[CellRecord]:
        """Of the stages before its own cells."""
        plan = self.registration.plan(version := version or self.registration.version)
        names = stages_behind(plan, needs_of(plan, self.own_experiments(question, version)))
        return [record for name in names for record in self.cells(version, name)]

    def columns(self, question: str, version: int | None = None) -> set[str] | None:
        return columns_behind(self.registration.plan(version), question)

    def sights(self, question: str, version: int, looks: Sequence[Look]) -> dict[bytes, list[Look]]:
        """Which of these looks saw each cell that the question reads at that version."""
        plan, cells = self.registration.plan(version), self.cells_read(question, version)
        tables = [r for r in cells if plan.experiments[r.cell.experiment].rows_are_data]
        root = root_of(question)
        # A part that only describes, as by a count of skipped steps, gives no verdict away.
        telling = [
            context
            for context in deciding_contexts(plan, question)
            if context.label == root or context.root != root or any(rules_of(context.question))
        ]
        outcomes = [
            outcome
            for context in telling or deciding_contexts(plan, alone(root))
            for inputs in judged_inputs(context, every=context.root != root)
            for outcome in outcomes_of(context, [r.name for r in inputs if r.kind == "column"])
        ]
        found = sighted([r for r in cells if r not in tables], looks, outcomes, self.read)
        for key, more in looks_at_held_out(self.registration, plan, cells, looks).items():
            found[key] = [*found.get(key, ()), *more]
        columns = self.columns(question, version)
        seen = as_seen_by(self.registration, question, version, looks)
        return found | {r.cell.key: table_looks(r, seen, question, columns or ()) for r in tables}

    def on_held_out(self, cells: Sequence[CellRecord], looks: Sequence[Look]) -> list[Look]:
        """Those of the looks that were at held-out data of these cells."""
        seen = looks_at_held_out(self.registration, self.registration.plan(), cells, looks)
        groups = {id(each): each for each in seen.values()}  # like cells share one list
        return [look for each in groups.values() for look in each]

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
        self, question: str | None, cells: Sequence[CellRecord], earlier: Sequence[Ended]
    ) -> bool:
        """Whether every cell had been measured, and gave the same again on the present code.

        Only in the columns that the question reads, if there is one.
        """
        columns, measured = self.columns(question) if question else None, defaultdict(list)
        for event in of_type(earlier, Completed):
            measured[Cell(event.experiment, event.factors).key].append(event)
        return all(
            record.state == "complete"
            and record.attempt.code == record.code
            and (before := measured.get(record.cell.key))
            and is_reproduced([*before, *of_type(record.history, Completed)], columns, self.read)
            for record in cells
        )


def outcomes_of(context: Context, columns: list[str]) -> list[set[str]]:
    """Sets of measured columns, any of which gives an estimate of these columns away."""
    plan, question = context.plan, context.question
    if question.sample is None:
        return [set(map(name_key, columns))]
    if (names := sources_of(plan, question.sample, columns)) is None:
        names = set()
        for start in question.starts:
            for spec in (plan.experiments[name] for name in start.experiments):
                names.update(spec.columns(start.rows or spec.levels()[0]) or ())
    labels = {name_key(n) for e in question.experiments for n in plan.experiments[e].row_labels()}
    measures = set(map(name_key, names)) - labels
    return [{name} for name in sorted(measures)] + [set(map(name_key, names))]
