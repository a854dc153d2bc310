"""`prereg report`: write the reports and the study's index."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say
from ...workflow.results.report import write_reports
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    say("\n".join(write_reports(find_study(), arguments.questions, TERMINAL)))
    return 0
