"""`prereg plan`: the size and the flaws of the design as it is on disk. It shows no outcome."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.terminal.design import design_lines
from ...report.text import print_json, say
from ...workflow.planning.preview import preview


def main(arguments: Namespace) -> int:
    plan, questions, found = preview(find_study(), arguments.questions)
    if arguments.json:
        print_json({"questions": questions, "experiments": found.experiments, "flaws": found.flaws})
    else:
        say("\n".join(design_lines(plan, questions, found.experiments, found.flaws)))
    return 0
