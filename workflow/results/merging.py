"""Settling a merge conflict in the files that `report` writes."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...guard.git.writing import keep_one_side, stage
from ...guard.ledger.events import Wrote
from ...guard.ledger.publish import lasting_files
from ...guard.study import Study
from ...spec.layout import LEDGER, RESULTS
from ..checkout import Checkout, Observer, open_for_writing, open_study


@contextmanager
def open_settling(study: Study, observer: Observer) -> Iterator[Checkout]:
    """As `open_for_writing`, for a command that writes both sides of a conflict anew."""
    with open_for_writing(study, observer) as checkout:
        conflicts = study.git.conflicts([RESULTS])
        ours = {path: conflicts[path] for path in conflicts.keys() & generated(checkout)}
        if not ours:
            yield checkout
            return
        keep_one_side(study.git, ours)
        yield open_study(study, observer)
        after = open_study(study, observer)
        ledger = after.evidence.ledger
        record = {*generated(after), *lasting_files(ledger.events())}
        record.update(f"{LEDGER}/{name}" for name in ledger.segments)
        stage(study.git, record.intersection(study.git.unignored(RESULTS)))
        observer.notice(f"Settled the merge conflict in {RESULTS}/, and staged it. Commit next.")


def generated(checkout: Checkout) -> set[str]:
    return {path for event in checkout.evidence.ledger.of_type(Wrote) for path in event.files}
