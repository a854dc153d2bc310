"""The results that are stored under results/, as the ledger recorded them."""

from pydantic import ValidationError

from ..guard.chain import Event
from ..guard.recording import last_written
from ..spec.errors import Refused
from ..spec.result import Result
from .common import Opened


def result_folders(events: list[Event]) -> list[str]:
    written = (event for event in events if event["type"] == "wrote")
    return sorted({e["folder"] for e in written if f"{e['folder']}/result.json" in e["files"]})


def stored_content(opened: Opened, events: list[Event], folder: str) -> bytes | None:
    """The file in the checkout if it is a recorded one, or else the last that was written."""
    path = f"{folder}/result.json"
    recorded = [e["files"][path] for e in events if e["type"] == "wrote" and path in e["files"]]
    latest = [event["files"].get(path, "") for event in last_written(events, folder)]
    present = opened.reader.digest(path)
    for digest in [present] if present and present in recorded else latest:
        if found := opened.archive.find({path: digest}):
            return found[path]
    return None


def parsed(content: bytes, folder: str) -> Result:
    try:
        return Result.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise Refused(f"{folder}/result.json is no result: {where}: {problem['msg']}.") from error
