"""`prereg check`: is everything still as it was locked?"""

import os
from argparse import Namespace

from ..report.terminal.findings import finding_lines
from ..report.text import print_json, say
from ..workflow.check import check


def main(arguments: Namespace) -> int:
    report = check(os.getcwd(), staged=arguments.staged)
    if arguments.json:
        print_json(report)
    else:
        say("\n".join(filter(None, [finding_lines(report["findings"]), report["summary"]])))
    return report["exit_code"]
