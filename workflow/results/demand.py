"""Which cells a question needs, where gates are closed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from ...guard.standing.cells.attempts import TO_RUN, CellRecord
from ...guard.standing.cells.needs import Handover
from ...spec.compiled.depends import experiments_for
from ...spec.compiled.names import Context, context_of
from ...spec.compiled.uses import read_by
from ...spec.plan.plan import Plan
from ...spec.plan.stages import agrees
from .answers import Answers


@dataclass
class Demand:
    """Walks from questions to their cells, and on to the earlier stages of those that wait."""

    answers: Answers
    for_now: bool = True  # a gate that cannot be evaluated yet holds its cells back
    cells: dict[bytes, CellRecord] = field(default_factory=dict)
    handovers: dict[tuple[str, str], Handover] = field(default_factory=dict)  # that lack a pick
    labels: set[str] = field(default_factory=set)

    @property
    def plan(self) -> Plan:
        return self.answers.variant.pinned_plan.plan

    def ask(self, question: str) -> Self:
        for context in context_of(self.plan, question).with_parts():
            self.visit(context.label)
        return self

    def passing(self, label: str) -> list[tuple[dict, bool]]:
        """The `by` values of each stratum, and whether its gate lets it pass."""
        gates = self.answers.gates(label)
        return [(gate.by, gate.is_open if self.for_now else not gate.is_shut) for gate in gates]

    def visit(self, label: str) -> None:
        if label in self.labels:
            return
        self.labels.add(label)
        context, cells_of = context_of(self.plan, label), self.answers.cells_of
        # A table's cell only puts its file on record, and shows which strata there are.
        behind = [r for name in experiments_for(self.plan, label) for r in cells_of(name)]
        tables = [r for r in behind if self.plan.experiments[r.cell.experiment].rows_are_data]
        is_open_work = any(r.state in TO_RUN and r not in tables for r in behind)
        strata = self.passing(label) if context.question.gate and is_open_work else []
        own = [r for name in context.question.experiments for r in cells_of(name)]
        for record in [*tables, *(r for r in own if is_needed(context, r, strata))]:
            self.take(record)
        is_closed = strata and not any(passes for _, passes in strata)
        for other in read_by_gate(context) if is_closed else read_by(context):
            self.visit(other)

    def take(self, record: CellRecord) -> None:
        self.cells[record.cell.key] = record
        is_waiting = record.needs.waits and record.state != "dropped"
        for handover in self.answers.handovers_of(record.cell.experiment) if is_waiting else ():
            if handover.question and not handover.choice:
                self.handovers[handover.experiment, handover.name] = handover
                self.visit(handover.question)
            elif source := handover.source(record.cell):
                self.take(source)


def needed_cells(answers: Answers, question: str) -> list[CellRecord]:
    """All but those that have not run, and that only a shut gate needs."""
    needed = Demand(answers, for_now=False).ask(question).cells
    return [r for r in answers.cells(question) if r.state not in TO_RUN or r.cell.key in needed]


def is_needed(context: Context, record: CellRecord, strata: Sequence[tuple[dict, bool]]) -> bool:
    """A step of a sample, or a shared control, may carry a cell into any stratum."""
    question = context.question
    is_plain = question.sample is None and not any(
        agrees(record.cell.factors, {k: v for k, v in wanted.items() if not isinstance(v, list)})
        for wanted in (question.arms[arm] for arm in question.shared)
    )
    own = [passes for by, passes in strata if is_plain and agrees(by, record.cell.factors)]
    return any(own or [passes for _, passes in strata] or [True])


def read_by_gate(context: Context) -> list[str]:
    read = context.gate_references
    return [each.owner for each in read if each.owner and each.kind != "column"]
