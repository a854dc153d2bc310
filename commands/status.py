"""`prereg status`: where the study stands, and the next step."""

from argparse import Namespace

from ..guard.study import find_study
from ..report.terminal.status import status_lines
from ..report.text import print_json, say
from ..workflow.status import status_of


def main(arguments: Namespace) -> int:
    status = status_of(find_study())
    if arguments.json:
        print_json(status)
    else:
        say("\n".join(status_lines(status)))
    return 0
