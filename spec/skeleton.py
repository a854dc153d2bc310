"""The mark that a skeleton leaves wherever the researcher has yet to write something."""

import re
from collections.abc import Mapping

from .document import read_document
from .files import DECISION_FILE, decision_files, version_files

MARK = "FILL IN"
PLACEHOLDER = re.compile(rf"<{MARK}\b[^>\n]*>?")


def placeholder(what: str) -> str:
    return f"<{MARK} {what}>"


def placeholders(files: Mapping[str, bytes]) -> list[str]:
    """What is left to fill in. A record that is not accepted is not locked, so it may wait."""
    return [
        f"{name}:{number}: replace {match[0]}"
        for name in [*version_files(files).values(), *decision_files(files).values()]
        for number, line in enumerate(files[name].decode(errors="replace").split("\n"), 1)
        for match in PLACEHOLDER.finditer(line)
        if not DECISION_FILE.fullmatch(name) or is_accepted(name, files[name])
    ]


def is_accepted(name: str, content: bytes) -> bool:
    status = read_document(name, content).root.child("status")
    return status is not None and status.content == "accepted"
