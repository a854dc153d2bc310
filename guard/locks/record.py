"""The lock record, `prereg/vN.lock`, as format 1 stores it."""

import json
from typing import Any, NotRequired, TypedDict, get_type_hints

from ...spec.errors import BadInput
from ..files import fits
from ..ledger.migration import complete_lock_record
from .pins import Pins

FORMAT = 1


class LockRecord(TypedDict):
    format: int
    version: int
    previous: str | None  # the id of the tag before it
    withdrawn: list[str]  # ids of tags
    files: dict[str, str]  # the plan files that this version locks -> digest
    paths: dict[str, str]  # all that the plan names -> role
    pins: Pins  # those that this version makes
    dialects: dict[str, dict]  # digest of a file -> how it is read
    arrived: list[str]  # late data that had come by then
    pilots: list[str]
    libraries: dict[str, str]
    resolved: dict[str, Any]  # the plan with its defaults: `spec/stored.py`
    environments: NotRequired[dict[str, dict]]  # experiment -> the packages of its own one
    private: NotRequired[list[str]]  # paths of data that git would not commit
    begun: NotRequired[list[str]]  # data that were there, and short of a sample's `size`
    met: NotRequired[list[dict]]  # the `data` and `table` digests of what had arrived
    # Questions whose data this version only spells anew: they read the same, or could not be read.
    respelled: NotRequired[list[str]]


def parse_record(content: bytes) -> LockRecord | None:
    try:
        record: Any = complete_lock_record(json.loads(content))
        if record["format"] > FORMAT:
            raise BadInput("This study was locked by a newer prereg. Upgrade prereg to read it.")
        kinds = get_type_hints(LockRecord)
        sound = all(fits(record[key], kind) for key, kind in kinds.items())
        parts = [
            *record["pins"].values(),
            *map(record["resolved"].get, ["experiments", "questions"]),
        ]
        return record if sound and all(isinstance(part, dict) for part in parts) else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
