"""`prereg plan`: the size and the flaws of the design as it is on disk. It shows no outcome."""

from argparse import Namespace

from ..engine.design import review
from ..guard.checking import require_study
from ..report.design import design_lines
from ..report.text import print_json, say
from .arms import working_edition
from .common import chosen_questions, open_study
from .inputs import setup_for


def main(arguments: Namespace) -> int:
    opened = open_study()
    require_study(opened.study, opened.evidence)
    edition = working_edition(opened, None, {}, arguments.questions)
    questions = chosen_questions(edition.plan, arguments.questions)
    with setup_for(opened, edition, opened.registration().dialects()) as setup:
        found = review(setup, questions)
    if arguments.json:
        print_json({"questions": questions, "experiments": found.experiments, "flaws": found.flaws})
    else:
        say("\n".join(design_lines(edition.plan, questions, found.experiments, found.flaws)))
    return 0
