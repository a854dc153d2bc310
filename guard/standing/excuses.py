"""The logged changes of code that cannot have bent a verdict, and are only disclosed."""

from collections.abc import Sequence

from ...spec.compiled.depends import root_of
from ...spec.layout import PILOT, REGISTERED
from ..ledger.events import Deviated, Ended, LogShown, of_type
from ..locks.pins import pin_digest
from .cells.attempts import CellRecord
from .history import StudyHistory
from .looks import Look, looks_in
from .revisions import only_failed


def excuse(history: StudyHistory, question: str, event: Deviated) -> str | None:
    """Only a change of the code of cells can have one."""
    registration, cells = history.registration, history.cells_read(question)
    stages = history.earlier_cells(question)
    changed = [record for record in [*cells, *stages] if record.code.keys() & event.pins]
    named = {record.cell.experiment for record in [*cells, *stages]}.intersection(event.experiments)
    is_code = all(registration.locks[-1].paths.get(path) == "code" for path in event.pins)
    is_more = (
        event.lost
        or root_of(question) in event.questions
        or named - {r.cell.experiment for r in changed}
    )
    if not changed or not is_code or is_more:
        return None
    number = registration.events.index(event)
    before, then = set(registration.events[:number]), registration.until(number - 1)
    pins = then.pinned_plan().pins if then.locks else {}  # its tag may have been withdrawn
    replaced = {path: pin_digest(pins[path]) for path in event.pins if path in pins}
    # A clone's attempts on the replaced code may be sorted after it.
    ended = [e for e in of_type(registration.events, Ended) if e.arm != PILOT]
    # A log that was read only after the fix cannot have shaped it.
    ended = [e for e in ended if e in before or not isinstance(e, LogShown)]
    earlier = [e for e in ended if e in before or replaced.items() & e.code.items()]
    apart = [e for e in of_type(registration.apart, Ended) if replaced.items() & e.code.items()]
    looks = [look for each in {*before, *earlier, *apart} for look in looks_in(each, 0)]
    if only_failed(history, changed, earlier, looks):
        return "Its cells had only failed until then."
    if stages:
        return stage_by_stage(history, question, changed, earlier, looks)
    is_same = history.reproduces(question, changed, [e for e in earlier if e.arm == REGISTERED])
    return "Every cell gave the same measurement again." if is_same else None


def stage_by_stage(
    history: StudyHistory,
    question: str,
    changed: Sequence[CellRecord],
    earlier: Sequence[Ended],
    looks: Sequence[Look],
) -> str | None:
    """Stages often share their code. A later one that runs anew is judged by `second_looks`."""
    registered, ran = [e for e in earlier if e.arm == REGISTERED], {e.experiment for e in earlier}
    readers = [question, *history.pickers(question)]
    for name in {record.cell.experiment for record in changed}:
        cells = [record for record in changed if record.cell.experiment == name]
        own = [q for q in readers if name in history.own_experiments(q)] or [None]
        is_unseen = name not in ran and not history.on_held_out(cells, looks)
        is_same = all(history.reproduces(reader, cells, registered) for reader in own)
        if not (is_same or only_failed(history, cells, earlier, looks) or (ran and is_unseen)):
            return None
    return "Each stage gave the same measurements again, had only failed, or had not yet run."
