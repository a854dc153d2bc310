"""The results that are stored under results/, as the ledger recorded them."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from ...guard.ledger.events import Corrected, Event, Wrote, of_type
from ...guard.ledger.migration import upgrade_result
from ...guard.ledger.reading import last_written
from ...guard.standing.registration import Registration
from ...report.tables import all_verdicts
from ...spec.errors import CannotVerify, Refused
from ...spec.release import is_newer
from ...spec.results.analysis import NOT_COMPUTED, Analysis
from ...spec.results.result import Correction, EarlierResult, Result
from ..checkout import Checkout


def result_folders(events: Sequence[Event]) -> list[str]:
    """List the results that can be shown and cited. Those of a blind review never are."""
    written = [event for event in of_type(events, Wrote) if event.standing != "blind"]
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


def writing_of(checkout: Checkout, path: str) -> Wrote | None:
    """Find the last event that wrote this file as the checkout has it."""
    digest, written = checkout.hasher.digest(path), checkout.evidence.ledger.of_type(Wrote)
    return next((e for e in reversed(written) if digest and e.files.get(path) == digest), None)


def record_at(checkout: Checkout, event: Wrote) -> Registration:
    """Give the locks and the events that its command knew of when it wrote."""
    ledger = checkout.evidence.ledger
    events = list(ledger.events(ledger.segments.keys() - ledger.since(event)))
    return replace(checkout.registration(), events=events).until(events.index(event))


def parsed(content: bytes, folder: str) -> Result:
    try:
        return Result.model_validate_json(upgrade_result(content))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise Refused(f"{folder}/result.json is no result: {where}: {problem['msg']}.") from error


def require_not_newer(events: Sequence[Event], folder: str) -> None:
    for event in (event for event in last_written(events, folder) if is_newer(event.release)):
        raise CannotVerify(f"prereg {event.release} wrote {folder}. Upgrade prereg to read it.")


def earlier_results(
    checkout: Checkout, events: Sequence[Event], folder: str, now: Analysis, standing: str
) -> list[EarlierResult]:
    """Those with a verdict or a standing that the present one lacks."""
    found, path, verdicts = [], f"{folder}/result.json", all_verdicts(now)
    for event in (e for e in of_type(events, Wrote) if e.folder == folder and path in e.files):
        then = judged_in(checkout, event)
        given = {about: verdict for about, verdict in then[1].items() if verdict != NOT_COMPUTED}
        entry = EarlierResult(tag=event.tag, standing=str(then[0]), verdicts=given)
        if (
            given
            and (then[0] != standing or given.items() - verdicts.items())
            and entry not in found
        ):
            found.append(entry)
    return found


def judged_in(checkout: Checkout, event: Wrote) -> tuple[str | None, dict[str, str]]:
    """The standing and verdicts of a result. The first release put neither into the ledger."""
    path = f"{event.folder}/result.json"
    if event.standing is None:
        for text in checkout.archive.find({path: event.files[path]}).values():
            result = parsed(text, event.folder)
            return result.standing, all_verdicts(result)
    return event.standing, event.verdicts


def corrections_in(events: Sequence[Event], folder: str) -> list[Correction]:
    figures = {
        (*figure, event.earlier_release, event.release): None
        for event in of_type(events, Corrected)
        if event.folder == folder
        for figure in event.figures
    }
    return [
        Correction(what=what, earlier=earlier, now=now, earlier_release=then, release=release)
        for what, earlier, now, then, release in figures
    ]
