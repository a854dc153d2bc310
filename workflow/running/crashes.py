"""Telling a plain crash from a failure that may have shown an outcome.

It goes by the text, since a score is as often logged to standard error as printed. Whatever is
not known as an error report counts as the program's own output.
"""

import re

from ...guard.standing.departures import LIMITS
from ...spec.reasons import Reason

WARNING = re.compile(r"^\S.*:\d+: \w*Warning: .*\n(?:  .*\n)?", re.MULTILINE)  # of Python
REPORT = re.compile(
    r"Traceback \(most recent call last\):"
    r'|  File ".*", line \d+$'  # a syntax error
    r"|(?:Error in |Error: |ERROR: |Fatal error: )\D"  # R and Julia
    r"|\S+: .*(?:No such file|No module named|not found|Permission denied|can(?:no|')t open"
    r"|[Ss]yntax error|unbound variable|parameter not set)",
    re.MULTILINE,
)
FRAME = re.compile(r'^  File ".*\n(?:    .*\n)*', re.MULTILINE)  # it quotes the code alone
SCORE = re.compile(r"(?<![\w./-])-?\d+(?:\.\d+(?!\.?\d)|/\d+\b| ?%)")


def is_plain_crash(log: str, reason: Reason) -> bool:
    """The log is empty or starts with an error report, and no message holds a fraction."""
    text = WARNING.sub("", log).lstrip("\r\n")
    messages = FRAME.sub("", log) + ("" if reason.code in LIMITS else f"\n{reason.in_full()}")
    return (not text or bool(REPORT.match(text))) and not SCORE.search(messages)
