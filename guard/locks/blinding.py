"""Which data are blind. No addendum or withdrawal ends that: only `prereg unblind` does."""

from collections.abc import Iterable, Sequence

from ..ledger.events import Event, Unblinded, Withdrew, of_type
from .in_force import pin_states
from .reading import Lock, declared_blind


def still_blind(
    locks: Sequence[Lock], events: Sequence[Event], drafted: Iterable[str] = ()
) -> set[str]:
    """List the paths that no command may read. `drafted` are blind in a plan not yet locked."""
    paths = declared_blind(locks).union(drafted, *(e.blind for e in of_type(events, Withdrew)))
    if not paths:
        return paths
    unblinded = (event.paths for event in of_type(events, Unblinded))
    return paths.difference(*unblinded, pin_states(locks, events)[-1])
