"""The one way to a withheld log. The look goes on record first."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...guard.ledger.events import Failed, LogShown, of_type
from ...guard.ledger.withheld import withheld_log
from ...guard.recording import recording
from ...guard.study import Study
from ..checkout import Observer
from ..results.paper.renewal import open_renewing


def opened_logs(
    study: Study, attempts: Sequence[Failed], observer: Observer
) -> Iterator[tuple[Failed, bytes | None]]:
    """Give each attempt with its log, or with None where another clone holds it."""
    logs = [(attempt, withheld_log(study, attempt)) for attempt in attempts]
    here = [attempt for attempt, log in logs if log is not None]
    if here:
        put_on_record(study, here, observer)
    yield from logs


def put_on_record(study: Study, attempts: Sequence[Failed], observer: Observer) -> None:
    with open_renewing(study, observer) as checkout:
        # A fix may be under way, but the record that the look joins must be sound.
        checkout.refuse("show the log", unless=lambda finding: finding.topic in ("plan", "pin"))
        checkout.restore()
        with recording(study, checkout.evidence, "logs") as recorder:
            shown = {event.attempt for event in of_type(recorder.events, LogShown)}
            for attempt in attempts:
                if attempt.id not in shown:
                    fields: dict[str, Any] = vars(attempt) | {"id": "", "withheld_log": ""}
                    recorder.log(LogShown(**fields, attempt=attempt.id))
