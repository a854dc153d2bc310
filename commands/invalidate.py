"""`prereg invalidate`: set measurements aside, so that exactly those cells run again."""

from argparse import Namespace

from ..spec.errors import BadInput
from .selection import set_aside


def main(arguments: Namespace) -> int:
    if not (arguments.experiment or arguments.cell or arguments.attempt):
        raise BadInput(
            "Name what to invalidate: an experiment, --cell FACTOR=VALUE or --attempt ID."
        )
    set_aside(arguments, "invalidation", ["complete", "failed"])
    return 0
