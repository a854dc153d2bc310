"""The state of each planned cell, from the attempts that the ledger holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from ....spec.digest import digest_of
from ....spec.layout import REGISTERED
from ....spec.plan.cells import Cell
from ...ledger.events import (
    Attempt,
    Chose,
    Completed,
    Digests,
    Ended,
    Event,
    Failed,
    Interrupted,
    Invalidated,
    Kept,
    SetAside,
    Started,
    Taken,
    Watched,
    of_type,
)
from .identity import PlannedCell

State = Literal["planned", "running", "complete", "failed", "invalidated", "conflicting", "dropped"]
TO_RUN = ("planned", "running", "invalidated")
ID_LENGTH = 12  # of an attempt's id, as people see it


class Supply(NamedTuple):
    """What an earlier stage hands to a cell under one name."""

    values: dict
    source: "CellRecord | None"  # the complete cell whose artifacts it takes

    def taken(self) -> Taken:
        artifacts = digest_of(self.source.attempt.artifacts) if self.source else ""
        return Taken(values=self.values, artifacts=artifacts)

    def is_in(self, taken: Mapping) -> bool:
        """Two clones may have measured the same, with artifacts that differ in their bytes."""
        live = of_type(self.source.live, Completed) if self.source else []
        digests = [digest_of(attempt.artifacts) for attempt in live] or [""]
        return taken.get("values") == self.values and taken.get("artifacts") in digests


class Supplies(NamedTuple):
    given: Mapping[str, Supply] = {}
    waits: str = ""  # why they are not all there yet

    def were_taken_by(self, attempt: Ended) -> bool:
        taken = (each.is_in(attempt.needs.get(name, {})) for name, each in self.given.items())
        return not self.waits and all(taken)


NO_NEEDS = Supplies()


@dataclass(frozen=True, eq=False)
class CellRecord(PlannedCell):
    state: State = "planned"
    reason: str = "It has not been run."
    live: list[Ended] = field(default_factory=list)  # the attempts that count
    # Each attempt that a retry or an invalidation set aside, with that event.
    set_aside: list[tuple[Ended, SetAside]] = field(default_factory=list)
    stale: list[Ended] = field(default_factory=list)  # of other code, and not set aside
    history: list[Attempt] = field(default_factory=list)  # all its events, under any code
    needs: Supplies = NO_NEEDS

    @property
    def attempt(self) -> Completed:
        """Of a complete cell."""
        return cast(Completed, self.live[0])


class Attempts:
    """The ledger as one arm sees it. A pilot or post-hoc attempt never counts for another arm."""

    def __init__(self, events: Iterable[Event], arm: str = REGISTERED, earlier: int = 0) -> None:
        """Off the plan, a cell that failed in the `earlier` first events is tried again."""
        self.arm = arm
        self.by_cell: dict[bytes, list[Attempt]] = defaultdict(list)
        self.set_aside: dict[str, SetAside] = {}
        self.kept: dict[str, list[Digests]] = defaultdict(list)
        self.choices: dict[str, Chose] = {}  # by basis
        for number, event in enumerate(events):
            if isinstance(event, Chose) and event.arm in (arm, REGISTERED):
                self.choices.setdefault(event.basis, event)
            elif isinstance(event, SetAside):
                self.set_aside |= dict.fromkeys(event.attempts, event)
            elif isinstance(event, Kept):
                for attempt in event.attempts:
                    self.kept[attempt].append(event.code)
            elif (
                isinstance(event, Attempt)
                and not isinstance(event, Watched)
                and event.arm in (arm, REGISTERED)
                and (number >= earlier or isinstance(event, Completed))
            ):
                self.by_cell[Cell(event.experiment, event.factors).key].append(event)

    def record(
        self, planned: PlannedCell, constants: Mapping[str, object], needs: Supplies = NO_NEEDS
    ) -> CellRecord:
        history = [
            event
            for event in self.by_cell.get(planned.cell.key, ())
            if event.definition in planned.known_as and self.has_constants(event, constants)
        ]
        ended = of_type(history, Ended)
        aside = [(e, self.set_aside[e.id]) for e in ended if e.id in self.set_aside]
        standing = [event for event in ended if event.id not in self.set_aside]
        stale = [event for event in standing if not self.ran_code(event, planned.code)]
        live = [event for event in standing if event not in stale and needs.were_taken_by(event)]
        state, reason = judged(live, aside, history)
        if needs.waits:
            reason = needs.waits
        elif standing and state == "planned":
            what = "Its code" if stale else "What it takes from an earlier stage"
            reason = f"{what} has changed since it ran."
        return CellRecord(
            **vars(planned),
            state=state,
            reason=reason,
            live=live,
            set_aside=aside,
            stale=stale,
            history=history,
            needs=needs,
        )

    def has_constants(self, event: Attempt, constants: Mapping[str, object]) -> bool:
        if not isinstance(event, Completed):
            return True
        # Off the plan, constants are added freely. On it, later ones do not reach the cell.
        if (
            self.arm != REGISTERED
            and event.reads_all
            and event.constants.keys() != constants.keys()
        ):
            return False
        return all(constants.get(name) == value for name, value in event.constants.items())

    def ran_code(self, event: Ended, code: Digests) -> bool:
        """Or other code, and the user has said that the change does not affect it."""
        if isinstance(event, Failed) and event.any_code:
            return True
        kept = self.kept.get(event.id, ())
        return event.code == code or any(code.items() <= later.items() for later in kept)


def judged(
    live: list[Ended], aside: list[tuple[Ended, SetAside]], events: list[Attempt]
) -> tuple[State, str]:
    if failed := of_type(live, Failed):
        return "failed", failed[0].reason
    if len({event.files[event.measurement] for event in of_type(live, Completed)}) > 1:
        names = ", ".join(event.id[:ID_LENGTH] for event in live)
        return (
            "conflicting",
            f"Its attempts {names} differ; `prereg invalidate --attempt` settles it.",
        )
    if live:
        return "complete", ""
    if events and isinstance(events[-1], Started):
        return "running", "It was started, and has not ended."
    if events and isinstance(last := events[-1], Interrupted):
        return "planned", f"It was interrupted: {last.reason}"
    if aside and isinstance(aside[-1][1], Invalidated):
        return "invalidated", aside[-1][1].reason
    return "planned", "It has not been run."


def to_keep(records: Iterable[CellRecord], reason: str) -> Iterator[Kept]:
    """Events by which the latest measurements of earlier code go on counting."""
    kept: dict[str, Kept] = {}
    for record in records:
        if not record.live and (stale := of_type(record.stale, Completed)):
            event = kept.setdefault(
                record.cell.experiment, Kept(attempts=[], code=record.code, reason=reason)
            )
            event.attempts += [each.id for each in stale if each.code == stale[-1].code]
    return iter(kept.values())
