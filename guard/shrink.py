"""The registered order in which a grid that is too slow gets smaller."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..spec.experiment import ShrinkStep
from ..spec.expression import holds
from ..spec.plan import Plan
from .attempts import CellRecord
from .chain import Event


def steps_taken(plan: Plan, events: Iterable[Event], experiment: str) -> list[ShrinkStep]:
    taken = [
        event["shrink"]
        for event in events
        if event["type"] == "deviation" and "shrink" in event and experiment in event["experiments"]
    ]
    return plan.experiments[experiment].shrink[: max(taken, default=0)]


def overrides(plan: Plan, events: Sequence[Event]) -> dict[str, Any]:
    steps = [step for name in plan.experiments for step in steps_taken(plan, events, name)]
    return {path: value for step in steps for path, value in step.set.items()}


def shrunk(record: CellRecord, steps: Sequence[ShrinkStep], plan: Plan) -> CellRecord:
    """A cell that was measured before the step keeps its measurement."""
    for step in steps:
        values = {**plan.constants, **record.cell.factors}
        if record.state != "complete" and step.drop and holds(step.drop, values):
            return replace(
                record, state="dropped", reason=f"The shrink step '{step.name}' dropped it."
            )
    return record


def may_halt(events: Iterable[Event], experiment: str) -> bool:
    """False once a deviation has declined to shrink."""
    return not any(experiment in event.get("declines", ()) for event in events)


def open_halts(events: Sequence[Event], experiment: str) -> list[Event]:
    """The cells that stopped a run, and that no deviation has answered."""
    answered = {attempt for event in events for attempt in event.get("answers", ())}
    return [
        event
        for event in events
        if event.get("halt") and event["experiment"] == experiment and event["id"] not in answered
    ]
