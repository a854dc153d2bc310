"""Which cells a question needs, where gates are closed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ...guard.standing.cells.attempts import TO_RUN, CellRecord
from ...guard.standing.cells.needs import Handover
from ...spec.expressions.depends import experiments_for
from ...spec.expressions.names import Context
from ...spec.expressions.syntax import parse
from ...spec.expressions.uses import read_by
from ...spec.model.plan import Plan
from ...spec.model.stages import agrees


@dataclass
class Demand:
    """Walks from questions to their cells, and on to the earlier stages of those that wait."""

    plan: Plan
    cells_of: Callable[[str], Sequence[CellRecord]]
    handovers_of: Callable[[str], Sequence[Handover]]
    # For a question or part: the `by` values of each stratum, and whether its gate lets it pass.
    passing: Callable[[str], list[tuple[dict, bool]]]
    cells: dict[bytes, CellRecord] = field(default_factory=dict)
    handovers: dict[tuple[str, str], Handover] = field(default_factory=dict)  # that lack a pick
    labels: set[str] = field(default_factory=set)

    def ask(self, question: str) -> None:
        for context in Context(self.plan, question).with_parts():
            self.visit(context.label)

    def visit(self, label: str) -> None:
        if label in self.labels:
            return
        self.labels.add(label)
        context = Context(self.plan, label)
        # A table's cell only puts its file on record, and shows which strata there are.
        behind = [r for name in experiments_for(self.plan, label) for r in self.cells_of(name)]
        tables = [r for r in behind if self.plan.experiments[r.cell.experiment].rows_are_data]
        is_open_work = any(r.state in TO_RUN and r not in tables for r in behind)
        strata = self.passing(label) if context.question.gate and is_open_work else []
        own = [r for name in context.question.experiments for r in self.cells_of(name)]
        for record in [*tables, *(r for r in own if is_needed(context, r, strata))]:
            self.take(record)
        is_closed = strata and not any(passes for _, passes in strata)
        for other in read_by_gate(context) if is_closed else read_by(context):
            self.visit(other)

    def take(self, record: CellRecord) -> None:
        self.cells[record.cell.key] = record
        is_waiting = record.needs.waits and record.state != "dropped"
        for handover in self.handovers_of(record.cell.experiment) if is_waiting else ():
            if handover.question and not handover.choice:
                self.handovers[handover.experiment, handover.name] = handover
                self.visit(handover.question)
            elif source := handover.source(record.cell):
                self.take(source)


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
    read = context.references(parse(context.question.gate or "1"), "stratum")
    return [each.owner for each in read if each.owner and each.kind != "column"]
