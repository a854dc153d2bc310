"""`prereg render`: the plan as prose under docs/."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say
from ...workflow.planning.render import render
from ..shared import TERMINAL


def main(_: Namespace) -> int:
    render(find_study(), say, TERMINAL)
    return 0
