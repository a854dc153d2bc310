"""A result's standing, and all that a reviewer should be told with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...spec.expressions.depends import definition, experiments_for
from ...spec.layout import tag_name
from ...spec.results.result import Deviation, Standing
from ..ledger.events import (
    Completed,
    Deviated,
    Invalidated,
    Opened,
    Pinned,
    Withdrew,
    of_type,
)
from ..locks.pins import inputs_of, late_paths, pin_digest
from .amendments import amendments
from .attempts import CellRecord
from .registration import PinnedPlan, Registration


@dataclass(frozen=True)
class Provenance:
    standing: Standing
    tag: str | None
    because: list[str] = field(default_factory=list)
    disclosures: list[str] = field(default_factory=list)
    deviations: list[Deviation] = field(default_factory=list)
    original: int | None = None  # the version whose verdicts stay beside the new ones
    label: str | None = None


def provenance(
    registration: Registration, pinned_plan: PinnedPlan, question: str, cells: Sequence[CellRecord]
) -> Provenance:
    amended = amendments(registration, question)
    deviations = [
        *logged(registration, pinned_plan, question, amended.stated),
        *replaced_before_pinning(registration, question),
        *invalidated(cells),
        *mixed_libraries(cells),
    ]
    standing = "deviated" if deviations else "registered"
    return Provenance(
        standing="amended_after_results" if amended.because else standing,
        tag=tag_name(amended.last_change),
        because=[*amended.because, *dict.fromkeys(deviation.what for deviation in deviations)],
        disclosures=[
            *amended.disclosures,
            *disclosures(registration, question, amended.last_change),
        ],
        deviations=deviations,
        original=amended.original,
    )


def logged(
    registration: Registration, pinned_plan: PinnedPlan, question: str, stated: int
) -> Iterator[Deviation]:
    experiments = set(experiments_for(pinned_plan.plan, question))
    # A shrink step may set a value that other experiments share.
    is_reshaped = definition(pinned_plan.plan, question) != definition(
        registration.plan(), question
    )
    inputs, since = (
        inputs_of(pinned_plan.plan, question),
        {lock.tag.id for lock in registration.locks[stated - 1 :]},
    )
    for event in of_type(registration.events, Deviated):
        if (
            experiments & set(event.experiments)
            or question in event.questions
            or (event.tag_id in since and inputs & event.pins.keys())
            or (event.shrink and is_reshaped)
        ):
            kind = "shrink" if event.shrink else "deviation"
            yield Deviation(kind=kind, what=event.what, reason=event.reason)


def replaced_before_pinning(registration: Registration, question: str) -> Iterator[Deviation]:
    """A file that the lock could not pin was used off the plan, or in another clone, as another."""
    for path in sorted(inputs_of(registration.plan(), question)):
        used, pinned = set(), False
        for event in registration.events:
            if isinstance(event, Pinned) and path in event.pins:
                used.add(pin_digest(event.pins[path]))
                pinned = True
            elif isinstance(event, Opened) and event.tag and not pinned and path in event.used:
                used.add(event.used[path])
        if pinned and len(used) > 1:
            what = f"Another version of {path} was analysed than the one that is pinned."
            yield Deviation(kind="deviation", what=what, reason="None was logged.")


def invalidated(cells: Sequence[CellRecord]) -> Iterator[Deviation]:
    touched: dict[tuple[str, str], set[bytes]] = {}
    for record in cells:
        for _, event in record.set_aside:
            if isinstance(event, Invalidated):
                key = record.cell.experiment, event.reason
                touched.setdefault(key, set()).add(record.cell.key)
    for (experiment, reason), keys in touched.items():
        what = f"{len(keys)} cell(s) of {experiment} were invalidated."
        yield Deviation(kind="invalidation", what=what, reason=reason)


def mixed_libraries(cells: Sequence[CellRecord]) -> Iterator[Deviation]:
    """Where equal duplicates ran under two versions, one version may serve for all the cells."""
    used: dict[tuple[str, str], list[set[str]]] = {}
    for record in cells:
        for library in record.attempt.libraries if record.state == "complete" else ():
            versions = {
                event.libraries.get(library, "") for event in of_type(record.live, Completed)
            }
            used.setdefault((record.cell.experiment, library), []).append(versions)
    for (experiment, library), versions in used.items():
        if not set.intersection(*versions):
            what = f"{experiment} ran on {library} {' and '.join(sorted(set.union(*versions)))}."
            yield Deviation(kind="libraries", what=what, reason="It changed in mid-experiment.")


def disclosures(registration: Registration, question: str, last_change: int) -> Iterator[str]:
    plan = registration.plan()
    at_lock = {path for lock in registration.locks for path in lock.pins}
    for path in sorted(inputs_of(plan, question) - at_lock):
        why = "did not exist at the lock" if path in late_paths(plan) else "was not in the tag"
        yield f"{path} {why}, and was pinned at its first use."
    piloted = registration.locks[last_change - 1].pilots
    if piloted:
        yield f"Before its lock, a pilot was run of {', '.join(sorted(piloted))}."
    for event in of_type(registration.events, Withdrew):
        yield f"A tag {event.name} was withdrawn: {event.reason}"
