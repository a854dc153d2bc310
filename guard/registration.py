"""A locked study: the plan and pins at each version, and the state of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..spec.errors import Refused
from ..spec.load import load_plan
from ..spec.plan import Plan
from . import shrink
from .attempts import Attempts, CellRecord
from .chain import Event
from .locks import Lock, locked_files
from .pins import Pins, pin_states


@dataclass(frozen=True)
class Edition:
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

    def edition(self, version: int | None = None) -> Edition:
        """As locked, with the deviations that were logged up to that version's end."""
        locks, plan = self.locks[: version or self.version], self.plan(version)
        later = {lock.tag.id for lock in self.locks[len(locks) :]}
        events = [event for event in self.events if event["tag_id"] not in later]
        if overrides := shrink.overrides(plan, events):
            plan = load_plan(locked_files(locks), overrides)
        unseen = {name: self.later_constants(name, len(locks)) for name in plan.experiments}
        return Edition(plan, pin_states(locks, events)[-1], unseen)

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
        sources += [event["dialects"] for event in self.events if "dialects" in event]
        return {digest: dialect for source in sources for digest, dialect in source.items()}


def same_as_recorded(lock: Lock, plan: Plan) -> None:
    """A release that read a locked file differently would give verdicts off the plan."""
    if path := first_difference(lock.resolved, plan.model_dump(mode="json", by_alias=True)):
        raise Refused(
            f"The lock record of {lock.name} does not match its plan at {path[1:]}. Either the "
            f"record was edited, or this is not the prereg ({lock.libraries.get('prereg')}) "
            "that locked it."
        )


def first_difference(recorded: object, now: object, path: str = "") -> str | None:
    """Keys that only a later release has are no difference."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        pairs = [(recorded[key], now.get(key), f"{path}.{key}") for key in recorded]
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        pairs = [(old, now[i], f"{path}.{i}") for i, old in enumerate(recorded)]
    else:
        return None if recorded == now else path
    return next(filter(None, (first_difference(*pair) for pair in pairs)), None)
