"""What a blind review hides of a question, and what a reviewer is told of it."""

from collections.abc import Iterator, Sequence

from ...spec.spelling import name_key
from ..ledger.events import Counted, MetBlind, Unblinded, of_type
from ..locks.pins import inputs_of
from .looks import Look
from .reading import columns_behind
from .registration import Registration


def hides_numbers(registration: Registration, subject: str, version: int | None = None) -> bool:
    """Tell whether it reads a blind column. If not, a review shows its very numbers."""
    entries = [data for plan in registration.versions() for data in plan.data.values()]
    blind = {name_key(column) for data in entries for column in data.blind}
    columns = columns_behind(registration.plan(version), subject)
    return columns is None or bool(columns & blind)


def as_seen_by(
    registration: Registration, subject: str, version: int, looks: Sequence[Look]
) -> Sequence[Look]:
    """Count a blind look as a full one, for a question of which it hides nothing."""
    is_any_blind = any(look.shows == "blind" for look in looks)
    if not is_any_blind or hides_numbers(registration, subject, version):
        return looks
    return [
        look._replace(shows="file", what=f"{look.what}, which hid none of its columns")
        if look.shows == "blind"
        else look
        for look in looks
    ]


def of_blinding(registration: Registration, question: str) -> Iterator[str]:
    inputs = inputs_of(registration.plan(), question)
    events = [*registration.apart, *registration.events]
    unblinded = {path for event in of_type(events, Unblinded) for path in event.paths}
    for path in sorted(inputs & unblinded):
        meetings = [event for event in of_type(events, MetBlind) if path in event.paths]
        was_here = any(path in lock.arrived for lock in registration.locks)
        was_here |= any(not e.stand_in and not e.is_unblinding for e in meetings)
        where = "The true file was on the disk" if was_here else "No command met the true file"
        counts = [event for event in of_type(events, Counted) if path in event.data]
        is_early = any(not (event.is_complete or event.is_blind) for event in counts)
        end = ", before its sample was complete" if is_early else " pinned it"
        yield f"{path} was blind until `prereg unblind`{end}. {where} meanwhile."
        if any(event.is_corrected for event in meetings):
            yield f"{path} was corrected while blind: a row was changed or removed."
