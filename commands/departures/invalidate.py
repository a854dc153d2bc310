"""`prereg invalidate`: set measurements aside, so that exactly those cells run again."""

from argparse import Namespace

from ...guard.ledger.events import Invalidated
from ...spec.errors import BadInput
from . import retry


def main(arguments: Namespace) -> int:
    if not (arguments.experiment or arguments.cell or arguments.attempt):
        raise BadInput(
            "Name what to invalidate: an experiment, --cell FACTOR=VALUE or --attempt ID."
        )
    return retry.main(arguments, Invalidated)
