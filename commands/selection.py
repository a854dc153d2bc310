"""What `retry` and `invalidate` share: choosing attempts, and setting them aside on record."""

from argparse import Namespace
from collections.abc import Collection, Sequence

from ..guard.attempts import ID_LENGTH, CellRecord
from ..guard.chain import Event
from ..guard.recording import recording
from ..report.text import counted, say
from ..spec.cells import Cell
from ..spec.depends import experiments_for
from ..spec.diff import agree
from ..spec.errors import BadInput
from .answers import Answers, registered_answers
from .arms import parse_settings
from .common import known, open_for_writing, stated

SHOWN = 10


def set_aside(arguments: Namespace, event: str, states: Collection[str]) -> None:
    reason = stated(arguments.reason)
    with open_for_writing() as opened:
        opened.refuse(arguments.command)
        opened.require_lock(arguments.command)
        records = chosen_cells(registered_answers(opened), arguments)
        attempts = [
            attempt for record in records for attempt in record.live if attempt["type"] in states
        ]
        attempts = named_attempts(attempts, arguments.attempt)
        if not attempts:
            raise BadInput(
                f"No {' or '.join(states)} cell matches. `prereg status` lists the cells."
            )
        opened.restore()
        with recording(opened.study, opened.evidence, arguments.command) as recorder:
            recorder.log(event, reason=reason, attempts=[attempt["id"] for attempt in attempts])
    say(f"On record: {event} of {counted(len(attempts), 'attempt')}.")
    for attempt in attempts[:SHOWN]:
        say(f"  {attempt['id'][:ID_LENGTH]}  {Cell(attempt['experiment'], attempt['factors'])}")
    say("They stay in the ledger. Next: `prereg run --all`.")


def chosen_cells(answers: Answers, arguments: Namespace) -> list[CellRecord]:
    plan = answers.arm.edition.plan
    names = list(plan.experiments)
    if name := arguments.experiment:
        known(name, [*plan.experiments, *plan.questions], "experiment or question")
        names = [name] if name in plan.experiments else experiments_for(plan, name)
    records = [record for name in names for record in answers.cells_of(name)]
    wanted = [item for text in arguments.cell for item in parse_settings([text], "--cell").items()]
    # A factor that is given twice means either value.
    for factor in dict(wanted):
        known(factor, {name for record in records for name in record.cell.factors}, "factor")
        values = [value for name, value in wanted if name == factor]
        records = [
            r for r in records if any(is_value(r.cell.factors.get(factor), v) for v in values)
        ]
    return records


def is_value(factor: object, typed: object) -> bool:
    return agree(factor, typed) or factor == str(typed)


def named_attempts(attempts: list[Event], ids: Sequence[str]) -> list[Event]:
    for start in ids:
        if sum(attempt["id"].startswith(start) for attempt in attempts) != 1:
            raise BadInput(f"'{start}' does not name one attempt. `prereg status` gives their ids.")
    return [a for a in attempts if a["id"].startswith(tuple(ids))] if ids else attempts
