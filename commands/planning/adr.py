"""`prereg adr`: the skeleton of the next decision record."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say, warn
from ...workflow.planning.adr import write_decision


def main(arguments: Namespace) -> int:
    path = write_decision(find_study(), arguments.title, arguments.supersedes, warn)
    say(f"Wrote {path}. Fill it in, and set `status: accepted`; the next `prereg lock` locks it.")
    return 0
