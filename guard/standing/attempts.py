"""The state of each planned cell, from the attempts that the ledger holds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, cast

from ...spec.digest import digest_of
from ...spec.layout import REGISTERED
from ...spec.model.cells import Cell, cells_of
from ...spec.model.plan import Plan
from ..ledger.events import (
    Attempt,
    Completed,
    Ended,
    Event,
    Failed,
    Interrupted,
    Invalidated,
    SetAside,
    Started,
    of_type,
)
from ..locks.pins import Pins, pin_digest

State = Literal["planned", "running", "complete", "failed", "invalidated", "conflicting", "dropped"]
TO_RUN = ("planned", "running", "invalidated")
ID_LENGTH = 12  # of an attempt's id, as people see it


@dataclass(frozen=True)
class CellRecord:
    cell: Cell
    definition: str  # names all that the plan and the data pins say of the cell
    data: dict[str, str]  # path -> digest of its pin
    code: dict[str, str]
    state: State = "planned"
    reason: str = "It has not been run."
    live: list[Ended] = field(default_factory=list)  # the attempts that count
    set_aside: list[tuple[Ended, SetAside]] = field(
        default_factory=list
    )  # attempt, and what did it

    @property
    def attempt(self) -> Completed:
        """Of a complete cell."""
        return cast(Completed, self.live[0])


class Attempts:
    """The ledger as one arm sees it. A pilot or post-hoc attempt never counts for another arm."""

    def __init__(self, events: Iterable[Event], arm: str = REGISTERED, earlier: int = 0) -> None:
        """Off the plan, a cell that failed in the `earlier` first events is tried again."""
        self.arm = arm
        self.by_cell: dict[tuple[bytes, str], list[Attempt]] = defaultdict(list)
        self.set_aside: dict[str, SetAside] = {}
        for number, event in enumerate(events):
            if isinstance(event, SetAside):
                self.set_aside |= dict.fromkeys(event.attempts, event)
            elif (
                isinstance(event, Attempt)
                and event.arm in (arm, REGISTERED)
                and (number >= earlier or isinstance(event, Completed))
            ):
                key = Cell(event.experiment, event.factors).key
                self.by_cell[key, event.definition].append(event)

    def records(self, plan: Plan, pins: Pins, experiment: str) -> list[CellRecord]:
        spec = plan.experiments[experiment]
        digests = {path: pin_digest(pin) for path, pin in pins.items()}
        code = {path: digests.get(path, "") for path in spec.code_paths()}
        records = []
        for cell in cells_of(plan, experiment):
            paths = [
                path for name in spec.data_of(cell.factors) for path in plan.data[name].paths()
            ]
            data = {path: digests.get(path, "") for path in paths}
            definition = digest_of(
                {"settings": spec.settings(plan.data, cell.factors), "data": data}
            )
            events = self.by_cell.get((cell.key, definition), [])
            events = [event for event in events if self.applies(event, plan.constants, code)]
            records.append(self.record(CellRecord(cell, definition, data, code), events))
        return records

    def applies(self, event: Event, constants: Mapping[str, object], code: dict[str, str]) -> bool:
        if not isinstance(event, Completed):
            return True
        if any(constants.get(name) != value for name, value in event.constants.items()):
            return False
        if self.arm == REGISTERED:
            return True  # after a logged fix, only what was invalidated runs again
        # Off the plan, code changes and constants are added freely.
        if event.reads_all and event.constants.keys() != constants.keys():
            return False
        return event.code == code

    def record(self, planned: CellRecord, events: list[Attempt]) -> CellRecord:
        ended = of_type(events, Ended)
        live = [event for event in ended if event.id not in self.set_aside]
        aside = [(e, self.set_aside[e.id]) for e in ended if e.id in self.set_aside]
        state, reason = judged(live, aside, events)
        return CellRecord(
            planned.cell, planned.definition, planned.data, planned.code, state, reason, live, aside
        )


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
