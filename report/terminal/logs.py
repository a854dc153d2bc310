"""Programs' output as plain text, under a heading that names the cell."""

import codecs
import re
from collections import defaultdict

from ...guard.ledger.events import Attempt, Started
from ...spec.layout import REGISTERED
from ...spec.plan.cells import Cell
from ..text import printable

COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
RETURN = re.compile(r"\r+\n?")  # a progress bar redraws its line


class LogText:
    def __init__(self) -> None:
        # A piece may end in the middle of a character.
        self.decoders = defaultdict(lambda: codecs.getincrementaldecoder("utf-8")("replace"))
        self.heading: str | None = None
        self.is_in_line = False

    def next(self, attempt: Attempt, content: bytes) -> str:
        arm = "" if attempt.arm == REGISTERED else f", {attempt.arm}"
        cell = Cell(attempt.experiment, attempt.factors)
        text = RETURN.sub("\n", COLOUR.sub("", self.decoders[cell.key].decode(content)))
        state = "running" if isinstance(attempt, Started) else attempt.type
        if (heading := f"==> {cell} ({state}{arm}) <==\n") != self.heading:
            text, self.heading = self.line_end() + heading + text, heading
        self.is_in_line = not text.endswith("\n") if text else self.is_in_line
        return printable(text)

    def line_end(self) -> str:
        return "\n" if self.is_in_line else ""
