"""The ledger's format: files of JSON lines, each line naming the digest of the one before.

A file holds what one command did. Its name holds the digest of its last line, so no line can
change or go unnoticed, and its first line names the files that came before it.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from ..spec.errors import BadInput

FORMAT = 1

Event = dict[str, Any]

# The fields that an event of each type must have, besides `tag`, `tag_id` and `time`.
CELL = {"arm": str, "experiment": str, "factors": dict, "definition": str}
FIELDS: dict[str, dict[str, type]] = {
    "opened": {"format": int, "depth": int, "after": list, "command": str},
    "started": CELL,
    "interrupted": CELL | {"reason": str},
    "failed": CELL | {"reason": str, "files": dict},
    "complete": CELL
    | dict.fromkeys(["files", "data", "code", "constants", "flags", "libraries"], dict)
    | {"measurement": str},
    "pinned": {"pins": dict, "dialects": dict},
    "deviation": {"reason": str, "what": str, "pins": dict, "dialects": dict, "experiments": list},
    "retry": {"reason": str, "attempts": list},
    "invalidation": {"reason": str, "attempts": list},
    "withdrawal": {"reason": str, "name": str}
    | dict.fromkeys(["ids", "records", "questions", "arrived"], list),
    "wrote": {"folder": str, "files": dict, "replaces": list},
    "timestamp": {"stamped": str, "authority": str, "files": dict},
}


class Damaged(ValueError):
    pass


@dataclass(frozen=True)
class Segment:
    content: bytes
    events: list[Event]  # each with its `id`, which is not stored

    @property
    def name(self) -> str:
        """Names sort in the order of cause and effect, whatever the clocks said."""
        return f"{self.events[0]['depth']:05d}-{self.events[-1]['id'][:16]}.jsonl"


def line_id(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


def parse(content: bytes, name: str | None = None) -> Segment:
    events: list[Event] = []
    for number, line in enumerate(content.removesuffix(b"\n").split(b"\n"), 1):
        event = parse_line(line, number)
        if event.get("prev") != (events[-1]["id"] if events else None):
            raise Damaged(f"line {number} does not follow from the line before it")
        events.append(event | {"id": line_id(line)})
    if events[0]["type"] != "opened":
        raise Damaged("its first line is missing")
    segment = Segment(content, events)
    if name not in (None, segment.name):
        raise Damaged(f"its last line, {len(events)}, was changed, or lines after it were removed")
    return segment


def parse_line(line: bytes, number: int) -> Event:
    try:
        event = json.loads(line)
        if event["type"] == "opened" and event["format"] > FORMAT:
            raise BadInput("The ledger was written by a newer prereg. Upgrade prereg to read it.")
        fields = FIELDS[event["type"]] | {"time": str, "tag": str | None, "tag_id": str | None}
        if all(isinstance(event[field], kind) for field, kind in fields.items()):
            return event
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise Damaged(f"line {number} is not an event")
