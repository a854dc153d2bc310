"""`prereg verify`: recompute every number and verdict."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.terminal.verification import verification_lines
from ...report.text import print_json, say
from ...workflow.results.verify import verify
from ...workflow.running.measuring import Compute
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    rerun = Compute(arguments.workers) if arguments.rerun else None
    report = verify(find_study(), rerun, arguments.remote, arguments.root, TERMINAL)
    if arguments.json:
        print_json(report)
    else:
        say("\n".join(verification_lines(report)))
    return report["exit_code"]
