"""`prereg verify`: recompute every number and verdict."""

from argparse import Namespace
from pathlib import Path

from ...guard.study import find_study
from ...report.terminal.verification import verification_lines
from ...report.text import print_json, say
from ...spec.errors import BadInput
from ...workflow.archives.verifying import verify_archive
from ...workflow.running.measuring import Compute
from ...workflow.verifying.verify import verify
from ..shared import TERMINAL, parse_devices


def main(arguments: Namespace) -> int:
    rerun = (
        Compute(arguments.workers, arguments.scheduler, parse_devices(arguments.devices))
        if arguments.rerun
        else None
    )
    if arguments.file is None:
        report = verify(find_study(), rerun, arguments.remote, arguments.root, TERMINAL)
    elif arguments.remote:
        raise BadInput("An archive has no remote. Leave out --remote, or verify a clone.")
    else:
        report = verify_archive(Path(arguments.file), rerun, arguments.root, TERMINAL)
    if arguments.json:
        print_json(report)
    else:
        say("\n".join(verification_lines(report)))
    return report["exit_code"]
