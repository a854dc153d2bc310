"""Which locks are in force in a checkout. One from before a lock is not judged by that lock."""

from collections.abc import Iterable, Sequence

from ...spec.layout import plan_file, record_file
from ..ledger.events import Deviated, Event, PinChange, of_type
from ..ledger.reading import GitHistory, Ledger
from ..study import Study
from .pins import Pins
from .reading import Lock


def locks_in_force(
    study: Study,
    locks: list[Lock],
    head: str | None,
    history: GitHistory,
    index: dict[str, str],
    ledger: Ledger,
) -> list[Lock]:
    """A squash merge or a rebase brings a lock's files without its commit, and counts as well."""
    retired = ledger.withdrawn()
    versions = [*((edit.path, edit.blob) for edit in history.ours), *index.items()]
    had = {(path, blob) for path, blob in versions if blob not in retired}

    def holds(lock: Lock) -> bool:
        if any(path == record_file(lock.version) for path, _ in had):
            return True
        if lock.fault or (head and study.git.is_ancestor(lock.tag.commit, head)):
            return True
        if lock.record_blob or (head and study.git.is_ancestor(head, lock.tag.commit)):
            return False
        # A tag made by hand has no record: the sign is its file, or its rewritten commit.
        plan = plan_file(lock.version)
        rewritten = not study.git.containing(lock.tag.commit, "refs/heads", "refs/remotes")
        return (plan, lock.tree[plan]) in had or (rewritten and plan in index)

    newest = next((lock.version for lock in reversed(locks) if holds(lock)), 0)
    return [lock for lock in locks[:newest] if not lock.fault]


def pin_states(locks: Sequence[Lock], events: Iterable[Event]) -> list[Pins]:
    """The pins at each lock and after each event that altered them; the last are in force."""
    changes = of_type(events, PinChange)
    states: list[Pins] = [{}]
    for lock in locks:
        kept = {path: pin for path, pin in states[-1].items() if path in lock.paths}
        states.append(kept | lock.pins)
        for event in changes:
            if event.tag_id == lock.tag.id:
                pins = {path: pin for path, pin in event.pins.items() if path in lock.paths}
                # Only a deviation replaces a pin; a second first use does not.
                states.append(
                    states[-1] | pins if isinstance(event, Deviated) else pins | states[-1]
                )
    return states
