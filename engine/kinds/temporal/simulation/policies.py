"""When to refit."""

from collections.abc import Sequence
from typing import NamedTuple

from ..sharing import Waits
from .arm import ArmFactors, TemporalArm


class History(NamedTuple):
    """All that a policy is shown."""

    position: int
    last_fit: int  # the initial fit counts as position 0
    new_rows: int  # in the pool since then
    alarms: tuple[int, ...]


def fixed_events(factors: ArmFactors, slots: int) -> range | None:
    """The positions at which the policy fires, where the plan alone decides them."""
    if factors.policy == "periodic":
        return range(factors.period, slots, factors.period)
    return range(0) if factors.policy == "never" else None


def matched_events(refits: int, delay: int, slots: int) -> Sequence[int]:
    """As many events as the monitor's arm had refits, evenly spread."""
    usable = range(1 + delay, slots)
    if refits >= len(usable):
        return usable
    return [usable[(j + 1) * len(usable) // (refits + 1)] for j in range(refits)]


class Policy:
    """Fires at `events`, or without them on an alarm or as the study's own function says."""

    def __init__(self, arm: TemporalArm, events: Sequence[int] | None, slots: int) -> None:
        self.arm, self.events, self.slots = arm, events, slots
        self.own = arm.experiment.policies.get(arm.factors.policy)
        alarms = None if self.own else arm.experiment.alarms
        self.gap = (alarms and alarms.min_gap) or 1

    def fires(self, history: History) -> Waits[bool]:
        position = history.position
        if self.events is not None:
            return position in self.events
        if self.own is None:
            return position - 1 in history.alarms and position - history.last_fit >= self.gap
        if position == 0:
            return False
        return (yield from self.arm.shared.run("own.fires", self.own, history))

    def next_chance(self, position: int, last_fit: int) -> int:
        """The model in force is certain to score every slot before this one."""
        if self.events is not None:
            return next((event for event in self.events if event > position), self.slots)
        return min(max(position + 1, last_fit + self.gap), self.slots)
