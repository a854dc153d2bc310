"""`prereg retry`: let failed cells run again. The failed attempts stay on record."""

from argparse import Namespace

from .selection import set_aside


def main(arguments: Namespace) -> int:
    set_aside(arguments, "retry", ["failed"])
    return 0
