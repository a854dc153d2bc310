"""`prereg report`: write the reports and the study's index."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say
from ...spec.layout import PAPER_FILES
from ...workflow.report import write_reports
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    pages, keys = write_reports(find_study(), arguments.questions, TERMINAL)
    if arguments.keys:
        say("\n".join(f"{key}\t{value}" for key, value in keys.items()))
    else:
        say("\n".join([*pages, *PAPER_FILES]))
    return 0
