"""`prereg unblind`: ask, and end the blind review."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say
from ...workflow.blinding.unblind import unblind
from ..shared import TERMINAL, confirmed


def main(arguments: Namespace) -> int:
    def approve(paths: list[str]) -> bool:
        question = (
            f"Unblind {', '.join(paths)}? It cannot be undone, and any later change of the data "
            "or the plan costs the standing."
        )
        return arguments.yes or confirmed(question, "To unblind, run `prereg unblind --yes`.")

    paths = unblind(find_study(), approve, TERMINAL, arguments.stop_short)
    if paths:
        say(f"On record: {', '.join(paths)} is unblinded. Next: `prereg run --all`.")
    else:
        say("The data are unblinded already. Nothing was changed.")
    return 0
