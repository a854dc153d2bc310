"""A locked study: the plan and pins at each version, and the state of its cells."""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Self

from ...spec.addenda.diff import differing
from ...spec.errors import Refused
from ...spec.layout import REGISTERED
from ...spec.load import load_plan
from ...spec.loading.tree import dotted
from ...spec.plan.plan import Plan
from ...spec.stored import resolved
from ..ledger.events import Deviated, Digests, Event, PinChange, of_type
from ..ledger.migration import implied_events
from ..locks.in_force import pin_states
from ..locks.pins import Pins, pin_digest
from ..locks.reading import Lock, locked_files
from .cells import shrink
from .cells.attempts import Attempts, CellRecord
from .cells.identity import PlannedCell, planned_cells
from .cells.needs import Handover, supplies_for


@dataclass(frozen=True)
class PinnedPlan:
    """A plan with the pins that it runs on."""

    plan: Plan
    pins: Pins
    versions: Sequence[Plan] = ()  # the locked ones, under which its cells may be stored
    # As in the engine's Setup.
    unseen: dict[str, set[str]] = field(default_factory=dict)
    any_size: Collection[str] = ()

    def with_pins(self, pins: Pins) -> Self:
        return replace(self, pins=self.pins | pins)

    def digests(self) -> dict[str, str]:
        return {path: pin_digest(pin) for path, pin in self.pins.items()}

    def planned(self, experiment: str) -> list[PlannedCell]:
        return planned_cells(self.plan, self.pins, experiment, self.versions)

    def cells(
        self, events: Sequence[Event], attempts: Attempts, experiment: str
    ) -> list[CellRecord]:
        steps = shrink.steps_taken(self.plan, events, experiment)
        earlier = cache(partial(self.cells, events, attempts))
        handovers = self.handovers(experiment, earlier, attempts)
        records = (
            attempts.record(each, self.plan.constants, supplies_for(each.cell, handovers))
            for each in self.planned(experiment)
        )
        return [shrink.shrunk(record, steps, self.plan) for record in records]

    def handovers(
        self, experiment: str, records_of: Callable[[str], Sequence[CellRecord]], attempts: Attempts
    ) -> list[Handover]:
        return [
            Handover(self.plan, self.pins, experiment, name, records_of, attempts.choices)
            for name in self.plan.experiments[experiment].earlier()
        ]


@dataclass
class Registration:
    locks: Sequence[Lock]
    events: Sequence[Event]  # may grow while a command runs
    # Of unmerged branches and of other folders: they count as looks, and for nothing else.
    apart: Sequence[Event] = ()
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
        replaced = {path for event in of_type(events, Deviated) for path in event.pins}
        resized = [name for name, data in plan.data.items() if replaced & {*data.paths()}]
        return PinnedPlan(plan, pin_states(locks, events)[-1], self.versions(), unseen, resized)

    def versions(self) -> list[Plan]:
        return [self.plan(version) for version in range(1, self.version + 1)]

    def attempts(self, arm: str = REGISTERED, earlier: int = 0) -> Attempts:
        return Attempts([*self.events, *implied_events(self.events, self.code_at)], arm, earlier)

    def code_at(self, number: int) -> Digests | None:
        """Give the digest of each pin just after that event, or None if no lock was in force."""
        then = self.until(number)
        if not then.locks:
            return None
        pins = pin_states(then.locks, then.events)[-1]
        return {path: pin_digest(pin) for path, pin in pins.items()}

    def until(self, number: int) -> "Registration":
        """The record as it was just after that event."""
        ids = [lock.tag.id for lock in self.locks]
        tag_id = self.events[number].tag_id
        locks = self.locks[: ids.index(tag_id) + 1] if tag_id in ids else []
        return replace(self, locks=locks, events=self.events[: number + 1])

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
