"""Stages on record: what was picked, and which attempts went stale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...spec.digest import canonical
from ...spec.layout import REGISTERED
from ...spec.plan.cells import Cell
from ...spec.plan.plan import Plan
from ...spec.plan.stages import in_words
from ...spec.results.result import Deviation
from ..ledger.events import Completed, Ended, Watched, of_type
from .cells.attempts import CellRecord, Supplies, Supply
from .registration import Registration


def chosen_by(plan: Plan, cells: Sequence[CellRecord]) -> dict[str, dict]:
    """By the need's name, with the experiment and the cells' factors where those tell apart."""
    found: dict[str, dict[str, dict]] = defaultdict(dict)
    for record in cells:
        experiment, factors = record.cell.experiment, record.cell.factors
        for name, supply in record.needs.given.items():
            if question := plan.experiments[experiment].earlier()[name].question:
                by = {key: supply.values[key] for key in plan.questions[question].by}
                among = in_words({key: factors[key] for key in by if key in factors})
                found[f"{name} ({among})" if among else name][experiment] = by
    return {
        name if len(set(map(canonical, picks.values()))) == 1 else f"{experiment}.{name}": by
        for name, picks in found.items()
        for experiment, by in picks.items()
    }


def went_stale(record: CellRecord, apart: Iterable[Ended] = ()) -> list[Ended]:
    """Its attempts that showed something, and had other inputs from an earlier stage."""
    if not record.needs.given or record.needs.waits:
        return []
    ended = [*of_type(record.history, Ended), *apart]
    seen = [event for event in ended if event.files or isinstance(event, Watched)]
    used = [event.needs for event in record.live]
    return [e for e in seen if e.needs not in used and (used or not record.needs.were_taken_by(e))]


def earlier_outcomes(cells: Sequence[CellRecord]) -> Iterator[dict[str, list[CellRecord]]]:
    """For each time that later cells went stale: all cells by experiment, as they were then."""
    stale = {
        record: list(
            {canonical(e.needs): e for e in of_type(went_stale(record), Completed)}.values()
        )
        for record in cells
    }
    for number in range(max(map(len, stale.values()), default=0)):
        then = defaultdict(list)
        for record, events in stale.items():
            event = events[min(number, len(events) - 1)] if events else None
            then[record.cell.experiment].append(as_of(record, event) if event else record)
        yield dict(then)


def as_of(record: CellRecord, event: Completed) -> CellRecord:
    given = {name: Supply(taken["values"], None) for name, taken in event.needs.items()}
    return replace(record, state="complete", live=[event], needs=Supplies(given))


def second_looks(
    registration: Registration, cells: Sequence[CellRecord]
) -> tuple[list[Deviation], list[str]]:
    """Later cells that had run on other inputs; and those of them that then measured the same."""
    apart, counted, excused = defaultdict(list), {}, {}
    others = [*of_type(registration.apart, Ended), *of_type(registration.events, Watched)]
    for event in (e for e in others if e.arm == REGISTERED):
        apart[Cell(event.experiment, event.factors).key, event.definition].append(event)
    for record in cells:
        for event in went_stale(record, apart[record.cell.key, record.definition]):
            what = f"{record.cell.experiment} had already run with {difference(record, event)}."
            if is_repetition(record, event):
                excused[f"{what} It gave the same measurement again."] = None
            else:
                counted[what] = Deviation(
                    kind="stage", what=what, reason="An earlier stage ran again."
                )
    return list(counted.values()), list(excused)


def other_picks(record: CellRecord, event: Ended) -> Iterator[str]:
    for name, supply in record.needs.given.items():
        if (then := event.needs.get(name, {}).get("values", {})) != supply.values:
            yield f"{name} as {in_words(then)}, which is now {in_words(supply.values)}"


def difference(record: CellRecord, event: Ended) -> str:
    return " and ".join(other_picks(record, event)) or "other artifacts of an earlier stage"


def is_repetition(record: CellRecord, event: Ended) -> bool:
    if record.state != "complete" or not isinstance(event, Completed):
        return False
    is_same = event.files[event.measurement] == record.attempt.files[record.attempt.measurement]
    return is_same and not any(other_picks(record, event))
