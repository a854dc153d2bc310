"""`prereg check`: is everything still as it was locked?"""

import os
from argparse import Namespace
from typing import Any

from ..guard.shortcut import Shortcut
from ..report.findings import finding_lines
from ..report.text import print_json, say
from .versions import own_version


def main(arguments: Namespace) -> int:
    report = check(os.getcwd(), staged=arguments.staged)
    if arguments.json:
        print_json(report)
    else:
        say("\n".join(filter(None, [finding_lines(report["findings"]), report["summary"]])))
    return report["exit_code"]


def check(folder: str, *, staged: bool) -> dict[str, Any]:
    shortcut = Shortcut(folder, own_version(), staged=staged)
    if report := shortcut.recall():
        return report
    from ..guard.checking import full_check
    from ..guard.study import find_study

    report, evidence = full_check(find_study(folder), staged=staged)
    # From before a lock, a merge that changes no file could bring that lock into force.
    if not report["exit_code"] and evidence.held == evidence.locks:
        shortcut.remember(evidence.prefix, evidence.roots, report)
    return report
