"""`prereg logs`: what running and finished cells have printed."""

import sys
from argparse import Namespace

from ...guard.study import find_study
from ...report.terminal.logs import LogText
from ...report.text import warn
from ...workflow.departures.set_aside import Choice
from ...workflow.watching.logs import logs
from ..shared import TERMINAL, parse_factors


def main(arguments: Namespace) -> int:
    choice = Choice(arguments.experiment, parse_factors(arguments.cell), [])
    text = LogText()
    for attempt, content in logs(find_study(), choice, TERMINAL, follow=arguments.follow):
        print(text.next(attempt, content), end="", flush=True)
    sys.stdout.write(text.line_end())
    if text.heading is None:
        warn("No such cell has printed anything. `prereg status` shows which have run.")
    return 0
