"""A locked study: the plan and pins at each version, and the state of its cells."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...spec.addenda.diff import differing
from ...spec.errors import Refused
from ...spec.loading.load import load_plan
from ...spec.loading.tree import dotted
from ...spec.model.plan import Plan
from ...spec.stored import resolved
from ..ledger.events import Event, PinChange, of_type
from ..locks.in_force import pin_states
from ..locks.pins import Pins
from ..locks.reading import Lock, locked_files
from . import shrink
from .attempts import Attempts, CellRecord


@dataclass(frozen=True)
class PinnedPlan:
    """A plan with the pins that it runs on."""

    plan: Plan
    pins: Pins
    unseen: dict[str, set[str]] = field(default_factory=dict)  # as in the engine's Setup

    def cells(
        self, events: Sequence[Event], attempts: Attempts, experiment: str
    ) -> list[CellRecord]:
        steps = shrink.steps_taken(self.plan, events, experiment)
        records = attempts.records(self.plan, self.pins, experiment)
        return [shrink.shrunk(record, steps, self.plan) for record in records]


@dataclass
class Registration:
    locks: Sequence[Lock]
    events: Sequence[Event]  # may grow while a command runs
    apart: Sequence[Event] = ()  # of unmerged branches: they count as seen, and for nothing else
    plans: dict[int, Plan] = field(default_factory=dict)

    @property
    def version(self) -> int:
        return len(self.locks)

    def plan(self, version: int | None = None) -> Plan:
        """Exactly as locked."""
        version = version or self.version
        if version not in self.plans:
            self.plans[version] = load_plan(locked_files(self.locks[:version]))
            same_as_recorded(self.locks[version - 1], self.plans[version])
        return self.plans[version]

    def pinned_plan(self, version: int | None = None) -> PinnedPlan:
        """As locked, with the deviations that were logged up to that version's end."""
        locks, plan = self.locks[: version or self.version], self.plan(version)
        later = {lock.tag.id for lock in self.locks[len(locks) :]}
        events = [event for event in self.events if event.tag_id not in later]
        if overrides := shrink.overrides(plan, events):
            plan = load_plan(locked_files(locks), overrides)
        unseen = {name: self.later_constants(name, len(locks)) for name in plan.experiments}
        return PinnedPlan(plan, pin_states(locks, events)[-1], unseen)

    def later_constants(self, experiment: str, version: int) -> set[str]:
        """Those added since the experiment or its code last changed. They cannot alter it."""
        spec, since = self.plan(version).experiments[experiment], version
        while (
            since > 1
            and self.plan(since - 1).experiments.get(experiment) == spec
            and not self.locks[since - 1].pins.keys() & set(spec.code_paths())
        ):
            since -= 1
        return self.plan(version).constants.keys() - self.plan(since).constants.keys()

    def dialects(self) -> dict[str, dict]:
        """How each file was read when it was pinned, by its digest."""
        sources = [lock.dialects for lock in self.locks]
        sources += [event.dialects for event in of_type(self.events, PinChange)]
        return {digest: dialect for source in sources for digest, dialect in source.items()}


def same_as_recorded(lock: Lock, plan: Plan) -> None:
    """A release that read a locked file differently would give verdicts off the plan."""
    # Keys that only a later release has are no difference.
    for at, _, _ in differing(lock.resolved, resolved(plan), lambda old, *_: old, operator.eq):
        raise Refused(
            f"The lock record of {lock.name} does not match its plan at {dotted(at)}. Either the "
            f"record was edited, or this is not the prereg ({lock.libraries.get('prereg')}) "
            "that locked it."
        )
