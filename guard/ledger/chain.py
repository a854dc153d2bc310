"""The ledger's format: files of JSON lines, each line naming the digest of the one before.

A file holds what one command did. Its name holds the digest of its last line, so no line can
change or go unnoticed, and its first line names the files that came before it.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import cast

from ...spec.errors import BadInput
from .events import Corrected, Deviated, Event, Kept, Opened, SetAside, Withdrew
from .migration import read_event

FORMAT = 1


class Damaged(ValueError):
    pass


@dataclass(frozen=True)
class Segment:
    content: bytes
    events: list[Event]

    @property
    def opening(self) -> Opened:
        return cast(Opened, self.events[0])

    @property
    def name(self) -> str:
        """Names sort in the order of cause and effect, whatever the clocks said."""
        return f"{self.opening.depth:05d}-{self.events[-1].id[:16]}.jsonl"

    def departures(self) -> list[Event]:
        """From the plan. A post-hoc run is one, and the retries that `run` makes are none."""
        kinds = (Deviated, Kept, Withdrew, Corrected)
        kinds += () if self.opening.command == "run" else (SetAside,)
        found: list[Event] = [self.opening] if self.opening.label else []
        return found + [event for event in self.events if isinstance(event, kinds)]


def line_id(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


def parse(content: bytes, name: str | None = None) -> Segment:
    events: list[Event] = []
    for number, line in enumerate(content.removesuffix(b"\n").split(b"\n"), 1):
        event, previous = parse_line(line, number)
        if previous != (events[-1].id if events else None):
            raise Damaged(f"line {number} does not follow from the line before it")
        events.append(event)
    if not isinstance(events[0], Opened):
        raise Damaged("its first line is missing")
    segment = Segment(content, events)
    if name not in (None, segment.name):
        raise Damaged(f"its last line, {len(events)}, was changed, or lines after it were removed")
    return segment


def parse_line(line: bytes, number: int) -> tuple[Event, object]:
    """The event, and the id that it gives for the one before."""
    try:
        stored = json.loads(line)
        if stored["type"] == Opened.type and stored["format"] > FORMAT:
            raise BadInput("The ledger was written by a newer prereg. Upgrade prereg to read it.")
        stored["id"] = line_id(line)
        return read_event(stored), stored.get("prev")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Damaged(f"line {number} is not an event") from None
