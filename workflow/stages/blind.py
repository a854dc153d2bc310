"""Stages in a blind pilot. To pick would be to look, so the first candidate stands in."""

from collections.abc import Iterable
from dataclasses import replace

from ...guard.standing.cells.attempts import CellRecord, Supplies, Supply
from ...guard.standing.cells.needs import Handover
from ...spec.plan.cells import Cell
from ..results.answers import Answers


def with_stand_ins(answers: Answers, records: Iterable[CellRecord]) -> list[CellRecord]:
    """With the cells that make what they need. One that takes a measured label is left out."""
    found, pending = {}, list(records)
    for record in (each for each in pending if each.cell.key not in found):
        handovers = answers.handovers_of(record.cell.experiment)
        given = {each.name: supply for each in handovers if (supply := stand_in(each, record.cell))}
        if len(given) == len(handovers):
            found[record.cell.key] = replace(record, needs=Supplies(given))
            pending += [each.source for each in given.values() if each.source]
        else:
            answers.checkout.observer.notice(f"{record.cell} is not tried: its pick is a label.")
    return list(found.values())


def stand_in(handover: Handover, later: Cell) -> Supply | None:
    for cell in handover.index.matching(later.factors)[:1]:
        if handover.taken <= {"", *cell.factors}:
            return Supply(
                cell.factors, handover.sources[cell.key] if "" in handover.taken else None
            )
    return None if handover.taken else Supply({}, None)
