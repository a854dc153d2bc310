"""`prereg retry`: let failed cells run again. The failed attempts stay on record."""

from argparse import Namespace

from ...guard.ledger.events import Retried, SetAside
from ...guard.standing.cells.attempts import ID_LENGTH
from ...guard.study import find_study
from ...report.text import counted, say
from ...spec.plan.cells import Cell
from ...workflow.departures.set_aside import Choice, set_aside
from ..shared import TERMINAL, parse_factors

SHOWN = 10


def main(arguments: Namespace, event: type[SetAside] = Retried) -> int:
    choice = Choice(arguments.experiment, parse_factors(arguments.cell), arguments.attempt)
    attempts = set_aside(find_study(), event, choice, arguments.reason, TERMINAL)
    say(f"On record: {event.type} of {counted(len(attempts), 'attempt')}.")
    for attempt in attempts[:SHOWN]:
        say(f"  {attempt.id[:ID_LENGTH]}  {Cell(attempt.experiment, attempt.factors)}")
    say("They stay in the ledger. Next: `prereg run --all`.")
    return 0
