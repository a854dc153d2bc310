"""`prereg withdraw`: retire a tag."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say
from ...workflow.departures.withdraw import withdraw
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    ref = withdraw(
        find_study(), arguments.tag, arguments.reason, TERMINAL, earlier=arguments.earlier
    )
    which = arguments.tag if ref else f"an earlier {arguments.tag}"
    say(f"On record: {which} is withdrawn. Commit prereg/ and results/.")
    if ref:
        say(f"The tag is kept as {ref}. Its plan is a draft again.")
        say("If it was pushed, push that ref too, then delete or replace the remote's tag.")
    return 0
