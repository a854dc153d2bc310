"""The registered order in which a grid that is too slow gets smaller."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ....spec.expressions.evaluator import truth_of
from ....spec.plan.experiment import ShrinkStep
from ....spec.plan.plan import Plan
from ...ledger.events import Completed, Deviated, Event, of_type
from .attempts import CellRecord


def steps_taken(plan: Plan, events: Iterable[Event], experiment: str) -> list[ShrinkStep]:
    taken = [e.shrink for e in of_type(events, Deviated) if experiment in e.experiments]
    return plan.experiments[experiment].shrink[: max(taken, default=0)]


def overrides(plan: Plan, events: Sequence[Event]) -> dict[str, Any]:
    steps = [step for name in plan.experiments for step in steps_taken(plan, events, name)]
    return {path: value for step in steps for path, value in step.set.items()}


def shrunk(record: CellRecord, steps: Sequence[ShrinkStep], plan: Plan) -> CellRecord:
    """A cell that was measured before the step keeps its measurement."""
    for step in steps:
        values = {**plan.constants, **record.cell.factors}
        if record.state != "complete" and step.drop and truth_of(step.drop, values):
            return replace(
                record, state="dropped", reason=f"The shrink step '{step.name}' dropped it."
            )
    return record


def may_halt(events: Iterable[Event], experiment: str) -> bool:
    """False once a deviation has declined to shrink."""
    return not any(experiment in event.declines for event in of_type(events, Deviated))


def open_halts(events: Sequence[Event], experiment: str) -> list[Completed]:
    """The cells that stopped a run, and that no deviation has answered."""
    answered = {attempt for event in of_type(events, Deviated) for attempt in event.answers}
    return [
        event
        for event in of_type(events, Completed)
        if event.halt and event.experiment == experiment and event.id not in answered
    ]
