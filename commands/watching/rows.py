"""`prereg rows`: a finished question's rows as CSV."""

import sys
from argparse import Namespace
from io import TextIOWrapper

from ...guard.study import find_study
from ...report.pages.export import frame_as_csv
from ...report.text import printable
from ...workflow.watching.rows import rows_of
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    text = frame_as_csv(rows_of(find_study(), arguments.question, TERMINAL))
    if sys.stdout.isatty():
        text = printable(text)
    elif isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    sys.stdout.write(text)
    return 0
