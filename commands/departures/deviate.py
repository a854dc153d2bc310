"""`prereg deviate`: put a departure from the plan on record."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import counted, say
from ...workflow.departures.deviate import deviate
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    given = arguments.paths, arguments.experiment, arguments.reason
    event, stale = deviate(
        find_study(), *given, TERMINAL, shrinks=arguments.shrink, keeps=arguments.keep
    )
    if event:
        concerned = ", ".join(event.experiments + event.questions)
        say(f"On record: {event.what}")
        say(f"Results of {concerned or 'no question'} now stand as deviated.")
    if arguments.keep:
        say("On record: the cells that ran on earlier code go on counting.")
    if stale:
        say(
            f"{counted(stale, 'cell')} will run again. If all measure the same, the change "
            "costs no standing.\n"
            "To repeat only some, `prereg invalidate` those; to repeat none, `prereg deviate "
            "--keep`."
        )
    say("Next: `prereg run --all`, then commit results/ together with what you changed.")
    return 0
