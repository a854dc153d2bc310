"""`prereg render`: the plan as prose under docs/, or as a registry's form."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say
from ...workflow.planning.render import registry_form, render
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    if arguments.form:
        say(registry_form(find_study(), arguments.form, TERMINAL))
    else:
        render(find_study(), say, TERMINAL)
    return 0
