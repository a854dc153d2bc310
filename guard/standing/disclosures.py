"""What costs no standing, and a reviewer should know all the same."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from ...spec.compiled.depends import root_of
from ...spec.layout import REGISTERED, tag_name
from ...spec.plan.cells import Cell
from ...spec.plan.stages import in_words
from ..ledger.events import (
    Completed,
    Ended,
    Failed,
    LogShown,
    Started,
    Tried,
    Watched,
    Withdrew,
    of_type,
)
from ..locks.pins import inputs_of, late_paths
from ..locks.reading import declared_blind
from .cells.attempts import ID_LENGTH, CellRecord
from .history import StudyHistory
from .looks import Look, dated
from .matching import column_key
from .registration import Registration
from .revisions import Revision
from .rule import bends
from .timeline import milestones


def of_revisions(
    history: StudyHistory,
    question: str,
    revisions: Sequence[Revision],
    looks: Sequence[Look],
    baseline: Sequence[Look],
) -> Iterator[str]:
    registration, first = history.registration, revisions[0]
    if baseline:
        yield (
            f"{first.what} after {listed(baseline)}. They are a baseline, from which none of its "
            "verdicts follows."
        )
    announced = next(p.version for p in registration.versions() if root_of(question) in p.questions)
    if announced < first.version and not first.part:
        yield (
            f"{tag_name(announced)} announced the question, and {tag_name(first.version)} defined "
            "it."
        )
    for revision in revisions:
        before = [look for look in looks if look.locks < revision.version]
        if before and not any(bends(look, revision) for look in before):
            yield f"{revision.what} after {listed(before)}, but {revision.excuse}."
        if not revision.is_first and not registration.locks[revision.version - 1].record_blob:
            plan = registration.plan(revision.version - 1)
            for path in sorted(late_paths(plan) & inputs_of(plan, question)):
                yield (
                    f"{revision.what} by a tag made by hand, which cannot show that {path} had "
                    "not arrived."
                )


def of_picks(
    history: StudyHistory, question: str, cells: Sequence[CellRecord], known: Sequence[Look]
) -> Iterator[str]:
    """`known` are the looks at an earlier stage from before the question was defined."""
    if known:
        yield f"The question was defined after {listed(known)}, so its pick could be foreseen."
    locked, version = history.registration.pinned_plan(), history.registration.version
    for experiment in dict.fromkeys(record.cell.experiment for record in cells):
        for each in locked.handovers(experiment, partial(history.cells, version), history.attempts):
            for pick in (p for p in (each.choice.picks if each.choice else ()) if p["tied"]):
                yield (
                    f"For {each.name} of {experiment}, {in_words(pick['by'])} tied with "
                    f"{pick['tied']} more of {each.question}, and was taken as the first."
                )
    off_plan = [look for look in history.looks if look.event and look.event.arm != REGISTERED]
    if looks := history.on_held_out(history.cells_read(question), off_plan):
        yield f"Its held-out data were also read off the plan: {listed(looks)}."


def of_unfinished(history: StudyHistory, cells: Sequence[CellRecord]) -> Iterator[str]:
    """Attempts that gave no measurement, and may have shown something all the same."""
    attempts = of_type((event for event, _ in history.own_attempts(cells)), Failed)
    for name in dict.fromkeys(event.experiment for event in attempts):
        own = [event for event in attempts if event.experiment == name]
        records = [record for record in cells if record.cell.experiment == name]
        shown = {event.attempt for event in of_type(own, LogShown)}
        watched = [event for event in of_type(own, Watched) if not isinstance(event, LogShown)]
        if watched:
            yield (
                f"{count_of(watched)} cell(s) of {name} were watched with `prereg logs` as they "
                f"ran, and then stopped.{changed_since(watched, records)}"
            )
        looks = [Look(0, "log", "", e, e.data) for e in own if not isinstance(e, Watched)]
        if seen := history.on_held_out(records, looks):
            failed = of_type((look.event for look in seen if look.event), Failed)
            telling = count_of(event for event in failed if is_telling(event, shown))
            yield (
                f"{count_of(failed)} cell(s) of {name} had failed on the held-out data, "
                f"{telling or 'none'} of them with output that may have shown an outcome."
                f"{changed_since(failed, records)}"
            )


def is_telling(failure: Failed, shown: Collection[str]) -> bool:
    """Tell whether its output may have shown an outcome. `shown` are the ids of logs read."""
    if failure.withheld_log:
        return failure.id in shown
    return bool(failure.files) and not failure.is_harmless


def count_of(attempts: Iterable[Ended]) -> int:
    return len({Cell(event.experiment, event.factors).key for event in attempts})


def changed_since(attempts: Sequence[Ended], cells: Sequence[CellRecord]) -> str:
    if any(event.code and event.code != cells[0].code for event in attempts):
        return " The code changed after that."
    known = {name for record in cells for name in record.known_as}
    is_same = all(event.definition in known for event in attempts)
    return "" if is_same else " The settings or data changed after that."


def of_libraries(registration: Registration, cells: Sequence[CellRecord]) -> Iterator[str]:
    for milestone in milestones(registration, {record.cell.experiment for record in cells}):
        for name, (locked, used) in milestone.libraries.items():
            yield f"{name} was {locked} at {milestone.tag}, and cells ran on {used}."


def listed(looks: Iterable[Look]) -> str:
    return " and ".join(dict.fromkeys(look.what for look in looks))


def of_related(
    history: StudyHistory, question: str, fixed: int, listed_elsewhere: Sequence[Look]
) -> Iterator[str]:
    """List the looks from before the question was fixed that share its data, code or columns."""
    told = {(look.locks, look.what) for look in listed_elsewhere}
    looks = [x for x in history.looks if x.locks < fixed and (x.locks, x.what) not in told]
    if not looks:
        return
    files = [record.data | record.code for record in history.cells_read(question)]
    known = {name for each in files for pair in each.items() for name in pair if name}
    columns = set(map(column_key, history.columns(question) or ()))

    def is_related(look: Look) -> bool:
        read = {**look.data, **(look.event.code if look.event else {})}
        has_columns = bool(columns) and columns <= look.table.get("columns", {}).keys()
        return has_columns or bool(known & {*read, *read.values()})

    if related := list(filter(is_related, looks)):
        yield f"Earlier looks at related data, which cost it no standing: {listed(related)}."


def arrived_as_planned(registration: Registration, question: str) -> list[str]:
    """List the late data of a question that came only after the lock, and are pinned."""
    plan, pinned = registration.plan(), registration.pinned_plan().pins
    at_lock = {path for lock in registration.locks for path in (*lock.pins, *lock.begun)}
    at_lock |= declared_blind(registration.locks)  # they may have been there, unpinned
    return sorted((inputs_of(plan, question) & late_paths(plan) & pinned.keys()) - at_lock)


def of_the_record(
    registration: Registration, question: str, fixed: int, as_planned: Collection[str]
) -> Iterator[str]:
    plan, inputs = registration.plan(), inputs_of(registration.plan(), question)
    at_lock = {path for lock in registration.locks for path in lock.pins}
    for path in sorted(inputs - at_lock - declared_blind(registration.locks) - set(as_planned)):
        why = "did not exist at the lock" if path in late_paths(plan) else "was not in the tag"
        if any(path in lock.begun for lock in registration.locks):
            why = "had begun to arrive at the lock"
        verb = "was" if path in registration.pinned_plan().pins else "will be"
        yield f"{path} {why}, and {verb} pinned at its first use."
    for path in sorted({data.path or "" for data in plan.data.values() if data.sha256} & inputs):
        if any(path in lock.pins for lock in registration.locks):
            yield f"{path} is sealed, but was already in the study at its lock."
    if piloted := registration.locks[fixed - 1].pilots:
        yield f"Before its lock, a pilot was run of {', '.join(sorted(piloted))}."
    blind = [
        event for event, locks in dated(registration) if isinstance(event, Tried) and locks < fixed
    ]
    if tried := sorted({name for event in blind for name in event.experiments}):
        yield f"Before its lock, a blind pilot was run of {', '.join(tried)}."
    for event in of_type(registration.events, Withdrew):
        yield f"A tag {event.name} was withdrawn: {event.reason}"


def of_cells(cells: Sequence[CellRecord]) -> Iterator[str]:
    complete = [record for record in cells if record.state == "complete"]
    unended = Counter(
        r.cell.experiment
        for r in complete
        if len(of_type(r.history, Started)) > len(of_type(r.history, Ended))
    )
    for experiment, count in unended.items():
        yield f"{count} cell(s) of {experiment} were interrupted, and ran again."
    packages: dict[str, list[set[str]]] = {}
    for record in complete:
        packages.setdefault(record.cell.experiment, []).append({*record.attempt.libraries})
    for experiment, sets in packages.items():
        if names := sorted(set.union(*sets) - set.intersection(*sets)):
            yield f"Only some cells of {experiment} had {', '.join(names)} installed."
    for experiment in dict.fromkeys(
        r.cell.experiment
        for r in complete
        if any(e.code != r.code for e in of_type(r.history, Completed))
    ):
        ran = Counter(version_of(r) for r in complete if r.cell.experiment == experiment)
        yield (
            f"Of {experiment}, "
            f"{' and '.join(f'{n} cell(s) ran on {code}' for code, n in ran.items())}."
        )


def version_of(record: CellRecord) -> str:
    code = record.attempt.code
    age = "the pinned" if code == record.code else "an earlier"
    return (
        f"{age} "
        f"{', '.join(f'{path} ({digest[:ID_LENGTH]})' for path, digest in sorted(code.items()))}"
    )
