"""Cache files of `check`, sealed with a digest. No other command reads them."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from ...spec.digest import canonical, digest_of
from ...spec.errors import CannotVerify
from ..files import AnyPath, write_whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SECOND = 1_000_000_000


def read_cache(path: AnyPath) -> dict[str, Any]:
    if not os.path.exists(path):
        return {}
    try:
        with open(path, "rb") as file:
            seal, content = json.load(file)
        if digest_of(content) == seal and isinstance(content, dict):
            return content
    except (ValueError, TypeError, RecursionError):
        pass
    os.remove(path)
    raise CannotVerify(f"The cache {path} was damaged, and is now removed. Repeat the command.")


def write_cache(path: AnyPath, content: dict[str, Any]) -> None:
    with suppress(OSError):  # a read-only copy is checked in full each time
        write_whole(path, canonical([digest_of(content), content]), writer=f".{os.getpid()}")


def is_settled(signature: list[int], since: int) -> bool:
    """A file written within one tick of the clock could change again and keep its signature."""
    changed = signature[-1]
    tick = 2 * SECOND if changed % SECOND == 0 else SECOND // 50
    return changed + tick < since
