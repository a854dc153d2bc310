"""The results that are stored under results/, as the ledger recorded them."""

from collections.abc import Sequence

from pydantic import ValidationError

from ...guard.ledger.events import Event, Wrote, of_type
from ...guard.ledger.recording import last_written
from ...spec.errors import Refused
from ...spec.results.result import Result
from ..checkout import Checkout


def result_folders(events: Sequence[Event]) -> list[str]:
    written = of_type(events, Wrote)
    return sorted({e.folder for e in written if f"{e.folder}/result.json" in e.files})


def stored_content(checkout: Checkout, events: Sequence[Event], folder: str) -> bytes | None:
    """The file in the checkout if it is a recorded one, or else the last that was written."""
    path = f"{folder}/result.json"
    recorded = [e.files[path] for e in of_type(events, Wrote) if path in e.files]
    latest = [event.files.get(path, "") for event in last_written(events, folder)]
    present = checkout.hasher.digest(path)
    for digest in [present] if present and present in recorded else latest:
        if found := checkout.archive.find({path: digest}):
            return found[path]
    return None


def parsed(content: bytes, folder: str) -> Result:
    try:
        return Result.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise Refused(f"{folder}/result.json is no result: {where}: {problem['msg']}.") from error
