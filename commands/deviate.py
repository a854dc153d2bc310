"""`prereg deviate`: put a departure from the plan on record."""

from argparse import Namespace

from ..guard.study import find_study
from ..report.text import say
from ..workflow.departures.deviate import deviate
from .shared import TERMINAL


def main(arguments: Namespace) -> int:
    given = arguments.paths, arguments.experiment, arguments.reason
    event, changes_code = deviate(find_study(), *given, TERMINAL, shrinks=arguments.shrink)
    concerned = ", ".join(event.experiments + event.questions)
    say(f"On record: {event.what}")
    say(f"Results of {concerned or 'no question'} now stand as deviated.")
    if changes_code:
        say("Cells that it affects run again after `prereg invalidate`, or `prereg retry`.")
    say("Next: `prereg run --all`, then commit results/ together with what you changed.")
    return 0
