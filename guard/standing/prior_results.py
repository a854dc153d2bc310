"""What had been measured of a question, under any name, when a version was locked.

The order comes from the tag that each event names, never from a date.
"""

from collections.abc import Iterable

from ...spec.expressions.depends import experiments_for
from ...spec.layout import PILOT, REGISTERED
from ...spec.model.cells import Cell
from ..ledger.events import Completed, E, of_type
from ..locks.pins import inputs_of
from .attempts import Attempts, CellRecord
from .registration import PinnedPlan, Registration


def completed(registration: Registration) -> list[Completed]:
    return of_type([*registration.events, *registration.apart], Completed)


def measured(registration: Registration) -> list[Completed]:
    return [event for event in completed(registration) if event.arm != PILOT]


def scouting(registration: Registration, version: int) -> list[Completed]:
    """What ran once this version was locked, and was not part of it."""
    tags = {lock.tag.id for lock in registration.locks[version - 1 :]}
    own = registration.plan(version).experiments
    return [
        event
        for event in completed(registration)
        if event.tag_id in tags and (event.arm != REGISTERED or event.experiment not in own)
    ]


def before(registration: Registration, version: int, events: list[E]) -> list[E]:
    earlier = {lock.tag.id for lock in registration.locks[: version - 1]}
    return [event for event in events if event.tag_id in earlier]


def lookalikes(
    registration: Registration, version: int, question: str, events: list[Completed]
) -> str:
    """The experiments that differ from the question's in settings alone, which may be trivial."""
    if not (events := before(registration, version, events)):
        return ""
    pinned_plan = registration.pinned_plan(version)
    cells = planned(pinned_plan, experiments_for(pinned_plan.plan, question))
    work = {likeness(cell.cell.factors, cell.data, cell.code) for cell in cells}
    alike = [e for e in events if likeness(e.factors, e.data, e.code) in work]
    return ", ".join(sorted({event.experiment for event in alike}))


def likeness(factors: dict, data: dict[str, str], code: dict[str, str]) -> tuple:
    return Cell("", factors).key, *sorted([*data.values(), *code])


def planned(pinned_plan: PinnedPlan, experiments: Iterable[str]) -> list[CellRecord]:
    attempts = Attempts([])
    return [
        r
        for name in experiments
        for r in attempts.records(pinned_plan.plan, pinned_plan.pins, name)
    ]


def seen_before(
    registration: Registration, version: int, question: str, plans: list[int]
) -> str | None:
    """What existed, when this version was locked, of the question as those versions define it."""
    events = before(registration, version, measured(registration))
    arrived = {path for lock in registration.locks[:version] for path in lock.arrived}
    for number in plans if version > 1 else ():
        if names := overlap(registration, number, question, events):
            return f"cells of {', '.join(names)} had completed"
        if paths := sorted(arrived & inputs_of(registration.plan(number), question)):
            return f"{', '.join(paths)} had arrived"
    return None


def overlap(
    registration: Registration, version: int, question: str, events: list[Completed]
) -> list[str]:
    """The experiments among these events that the question uses, or copies under a new name."""
    if not events:
        return []
    pinned_plan = registration.pinned_plan(version)
    names = experiments_for(pinned_plan.plan, question)
    cells = planned(pinned_plan, names)
    work = identities(cells)
    tables = {path for record in cells if not record.cell.factors for path in record.data}
    return sorted(
        {
            event.experiment
            for event in events
            if event.experiment in names
            or identity(event.factors, event.definition, event.data) in work
            or (not event.factors and tables & event.data.keys())
        }
    )


def identities(cells: Iterable[CellRecord]) -> set[str]:
    """What they measure, whatever their experiments are called."""
    return {identity(record.cell.factors, record.definition, record.data) for record in cells}


def identity(factors: dict, definition: str, data: dict[str, str]) -> str:
    # A table has no factors, and its measurements are its file under any name and reading.
    if not factors and any(data.values()):
        return " ".join(sorted(data.values()))
    return f"{Cell('', factors).key.decode()} {definition}"
