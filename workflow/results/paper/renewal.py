"""Whatever command makes a manuscript's files stale also renews them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ....guard.check.evidence import OWN_FOLDERS, gather
from ....guard.check.rules.paper import stale_paper
from ....guard.locks.pins import covers
from ....guard.recording import recording
from ....guard.study import Study
from ....spec.errors import PreregError
from ....spec.layout import PAPER_FILES
from ...checkout import Checkout, Observer, open_for_writing


@contextmanager
def open_renewing(study: Study, observer: Observer) -> Iterator[Checkout]:
    """As `open_for_writing`. A command that fails may still have added to the record."""
    with open_for_writing(study, observer) as checkout:
        try:
            yield checkout
        finally:
            if any((study.root / path).exists() for path in PAPER_FILES):
                try:
                    renew(checkout)
                except PreregError as error:  # the command's own work is done, and stands
                    observer.notice(f"The files for the manuscript were not renewed. {error}")


def renew(before: Checkout) -> None:
    """Only stale ones, so that clones which merely add results still merge."""
    checkout = reopened(before)
    evidence = checkout.evidence
    has_moved = state_of(checkout) != state_of(before)
    if has_moved and any(stale_paper(evidence)) and checkout.has_sound_record:
        from .files import write_paper

        checkout.restore()
        with recording(checkout.study, evidence, "report") as recorder:
            written = write_paper(checkout, checkout.registration(), recorder)
        checkout.observer.notice(f"Renewed {', '.join(PAPER_FILES)}. Commit all of results/.")
        if names := ", ".join(written.outdated_questions):
            checkout.observer.notice(f"Out of date, and without keys until run again: {names}.")


def state_of(checkout: Checkout) -> tuple:
    return checkout.evidence.ledger.segments.keys(), [k.tag.id for k in checkout.evidence.locks]


def reopened(checkout: Checkout) -> Checkout:
    """Data and code are not hashed a second time."""
    hashed = checkout.hasher.hashed
    kept = {p: hashed[p] for p in hashed if not any(covers(own, p) for own in OWN_FOLDERS)}
    hasher = replace(checkout.hasher, hashed=kept)
    return Checkout(checkout.study, hasher, gather(hasher), checkout.observer)
