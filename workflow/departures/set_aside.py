"""Setting attempts aside on record, so that their cells run again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...guard.ledger.events import Ended, Failed, Invalidated, Retried, SetAside, of_type
from ...guard.recording import cut_short, recording
from ...guard.standing.cells.attempts import CellRecord, to_keep
from ...guard.study import Study
from ...spec.addenda.diff import agree
from ...spec.compiled.depends import experiments_for
from ...spec.errors import BadInput
from ...spec.plan.cells import Cell
from ..checkout import Observer, known, stated
from ..results.answers import Answers, registered_answers
from ..results.paper.renewal import open_renewing


class Choice(NamedTuple):
    experiment: str | None  # or a question, for all of its experiments
    factors: Sequence[tuple[str, Any]]  # one that is given twice means either value
    attempts: Sequence[str]  # the starts of ids


def set_aside(
    study: Study, event: type[SetAside], choice: Choice, reason: str, observer: Observer
) -> list[Ended]:
    """A retry takes failed attempts, and an invalidation complete ones too."""
    reason = stated(reason)
    command, kind, states = (
        ("retry", Failed, "failed")
        if event is Retried
        else ("invalidate", Ended, "complete or failed")
    )
    with open_renewing(study, observer) as checkout:
        checkout.require_sound(command)
        for earlier in of_type(cut_short(checkout.evidence, command), event):
            if earlier.reason == reason:  # on record already, and only its publication is missing
                checkout.restore()
                return [
                    e for e in checkout.evidence.ledger.of_type(Ended) if e.id in earlier.attempts
                ]
        records = chosen_cells(answers := registered_answers(checkout), choice)
        live = [
            attempt for record in records for attempt in of_type(record.live or record.stale, kind)
        ]
        if not (attempts := named_attempts(live, choice.attempts)):
            raise BadInput(f"No {states} cell matches. `prereg status` lists the cells.")
        chosen = set(attempts)
        checkout.restore()
        with recording(study, checkout.evidence, command) as recorder:
            recorder.log(event(reason=reason, attempts=[attempt.id for attempt in attempts]))
            # To name the cells that a change of code affects is to say that it spares the others.
            for name in dict.fromkeys(each.experiment for each in attempts if event is Invalidated):
                others = [r for r in answers.cells_of(name) if not chosen.intersection(r.stale)]
                for kept in to_keep(others, reason):
                    recorder.log(kept)
    return attempts


def chosen_cells(answers: Answers, choice: Choice) -> list[CellRecord]:
    plan = answers.variant.pinned_plan.plan
    names = list(plan.experiments)
    if name := choice.experiment:
        known(name, [*plan.experiments, *plan.questions], "experiment or question")
        names = [name] if name in plan.experiments else experiments_for(plan, name)
    records = [record for name in names for record in answers.cells_of(name)]
    cells = set(with_factors([record.cell for record in records], choice.factors))
    return [record for record in records if record.cell in cells]


def with_factors(cells: list[Cell], factors: Sequence[tuple[str, Any]]) -> list[Cell]:
    names = {name for cell in cells for name in cell.factors}
    for factor in dict(factors):
        known(factor, names, "factor")
        values = [value for name, value in factors if name == factor]
        cells = [c for c in cells if any(is_value(c.factors.get(factor), v) for v in values)]
    return cells


def is_value(factor: object, typed: object) -> bool:
    return agree(factor, typed) or factor == str(typed)


def named_attempts(attempts: list[Ended], ids: Sequence[str]) -> list[Ended]:
    for start in ids:
        if sum(attempt.id.startswith(start) for attempt in attempts) != 1:
            raise BadInput(f"'{start}' does not name one attempt. `prereg status` gives their ids.")
    return [a for a in attempts if a.id.startswith(tuple(ids))] if ids else attempts
