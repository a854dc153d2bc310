"""A result's standing, and all that a reviewer should be told with it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from ...spec.compiled.depends import (
    constants_named,
    definition,
    experiments_for,
    root_of,
    subjects_of,
)
from ...spec.layout import tag_name
from ...spec.plan.plan import SECTIONS, Plan
from ...spec.results.result import (
    AS_PLANNED,
    Amendment,
    Deviation,
    OwnStanding,
    PosthocChange,
    Standing,
)
from ..ledger.events import Withdrew, Wrote
from ..locks.pins import inputs_of
from .blind import of_blinding
from .cells.attempts import CellRecord
from .departures import Departures, departures_of
from .disclosures import (
    arrived_as_planned,
    listed,
    of_cells,
    of_libraries,
    of_picks,
    of_related,
    of_revisions,
    of_the_record,
    of_unfinished,
)
from .history import StudyHistory
from .looks import Look, dated
from .reading import follows
from .registration import Registration
from .revisions import Revision, needs, revisions_of
from .rewording import rewording
from .rule import bends, judge


@dataclass(frozen=True)
class Provenance:
    standing: Standing
    tag: str | None
    because: list[str] = field(default_factory=list)
    disclosures: list[str] = field(default_factory=list)
    arrived: list[str] = field(default_factory=list)  # late data that came as planned
    deviations: list[Deviation] = field(default_factory=list)
    changes: list[Amendment] = field(default_factory=list)
    original: int | None = None  # the version whose verdicts stay beside the new ones
    label: str | None = None
    posthoc_changes: list[PosthocChange] = field(default_factory=list)
    parts: dict[str, OwnStanding] = field(default_factory=dict)  # those that differ from it


class Judged(NamedTuple):
    """The standing of a question alone, or of a part, with what led to it."""

    own: OwnStanding
    revisions: list[Revision]
    looks: list[Look]
    baseline: list[Look]
    picks_seen: list[Look]  # at an earlier stage, from before it was defined
    departures: Departures
    amended: list[int]  # the versions that changed it after a look


def judged(history: StudyHistory, subject: str, cells: Sequence[CellRecord]) -> Judged:
    revisions = revisions_of(history, subject)
    looks, baseline = looks_at(history, subject, revisions)
    experiments = experiments_for(history.registration.plan(), subject)
    own_cells = [record for record in cells if record.cell.experiment in experiments]
    departures = departures_of(history, subject, own_cells)
    picks = list(before_picks(history, subject, revisions))
    steering = [(r, look) for r, look in picks if not r.is_first]
    pairs = [*product(revisions, looks), *steering]
    standing, because = judge(pairs, departures.counted)
    return Judged(
        own=OwnStanding(standing=standing, tag=tag_name(revisions[-1].version), because=because),
        revisions=revisions,
        looks=looks,
        baseline=baseline,
        picks_seen=[look for r, look in picks if r.is_first],
        departures=departures,
        amended=[r.version for r, look in pairs if not r.is_first and bends(look, r)],
    )


def provenance(history: StudyHistory, question: str, cells: Sequence[CellRecord]) -> Provenance:
    registration = history.registration
    subjects = {s: judged(history, s, cells) for s in subjects_of(registration.plan(), question)}
    main, *parts = every = list(subjects.values())
    apart = [each for each in parts if differs(each.own, main.own)]
    fixed = max(each.revisions[-1].version for each in every)
    amended = [version for each in every for version in each.amended]
    disclosures = []
    for subject, each in subjects.items():
        if each is main or each in apart:
            disclosures += of_revisions(history, subject, each.revisions, each.looks, each.baseline)
    told = [look for each in every for look in (*each.looks, *each.baseline, *each.picks_seen)]
    is_on_plan = all(each.own.standing == "registered" for each in every)
    arrived = arrived_as_planned(registration, question) if is_on_plan else []
    disclosures += [
        *(path + AS_PLANNED for path in arrived),
        *late_rewordings(history, question, main.revisions),
        *of_related(history, question, fixed, told),
        *of_picks(history, question, cells, [look for each in every for look in each.picks_seen]),
        *of_unfinished(history, cells),
        *dict.fromkeys(line for each in every for line in each.departures.excused),
        *of_blinding(registration, question),
        *of_the_record(registration, question, fixed, arrived),
        *of_cells(cells),
        *of_libraries(registration, cells),
    ]
    deviations = list(main.departures.counted)
    for each in parts:
        deviations += [found for found in each.departures.counted if found not in deviations]
    return Provenance(
        standing=main.own.standing,
        tag=main.own.tag,
        because=main.own.because,
        disclosures=disclosures,
        arrived=arrived,
        deviations=deviations,
        changes=list(changes_of(registration, question, main.revisions[0].version)),
        original=min(amended) - 1 if amended else None,
        parts={each.revisions[0].part: each.own for each in apart},
    )


def differs(part: OwnStanding, question: OwnStanding) -> bool:
    return (part.standing, part.tag) != (question.standing, question.tag)


def looks_at(
    history: StudyHistory, question: str, revisions: Sequence[Revision]
) -> tuple[list[Look], list[Look]]:
    """The looks at the question's numbers, and apart from them those at a mere baseline."""
    registration, first = history.registration, revisions[0].version
    looks = [look for look in history.looks if look.locks < revisions[-1].version]
    found = list(other_results(registration, question))
    if not looks:
        return found, []
    sights = history.sights(question, registration.version, looks)
    known = {key: [look for look in each if look.locks < first] for key, each in sights.items()}
    arms = [
        arm
        for arm, cells in history.reads(question).items()
        if any(known[r.cell.key] for r in cells)
    ]
    baseline = [look for each in known.values() for look in each]
    if follows(registration.plan(), question, arms):
        found, baseline = found + baseline, []
    # Once it is defined, what was seen of an earlier version of it counts too.
    later = [look for look in looks if look.locks >= first]
    found += [look for each in sights.values() for look in each if look.locks >= first]
    for version in (revision.version - 1 for revision in revisions[1:]):
        found += [
            look for each in history.sights(question, version, later).values() for look in each
        ]
        own = {event for event, _ in history.own_attempts(history.cells_read(question, version))}
        found += [look for look in later if look.event in own]
    return distinct(found), distinct(baseline)


def late_rewordings(
    history: StudyHistory, question: str, revisions: Sequence[Revision]
) -> Iterator[str]:
    """Disclose each lock that changed meanings or key figures after a look at the numbers."""
    plan = history.registration.plan
    for version in range(revisions[0].version + 1, plan().version + 1):
        changes = rewording(plan(version - 1), plan(version), question)
        if not changes:
            continue
        earlier = [revision for revision in revisions if revision.version < version]
        looks, _ = looks_at(history, question, [*earlier, Revision(version)])
        before = [look for look in looks if look.locks < version]
        if before:
            yield f"After {listed(before)}, {tag_name(version)} changed {changes}."


def before_picks(
    history: StudyHistory, question: str, revisions: Sequence[Revision]
) -> Iterator[tuple[Revision, Look]]:
    """Looks at the numbers that a pick compares, with the later revisions that could move it."""
    plan, first = history.registration.plan, revisions[0]
    for picker in history.pickers(question):
        own, moving = revisions_of(history, picker), []
        for version in range(first.version + 1, plan().version + 1):
            is_same = needs(plan(version - 1), question) == needs(plan(version), question)
            moving += [r for r in own if r.version == version] if is_same else [Revision(version)]
        later = sorted({r.version for r in [*own, *moving, first] if r.version > own[0].version})
        looks, baseline = looks_at(history, picker, [own[0], *map(Revision, later)])
        pairs = product([first, *moving], [*looks, *baseline])
        yield from ((revision, look) for revision, look in pairs if bends(look, revision))


def distinct(looks: Iterable[Look]) -> list[Look]:
    return sorted(
        {(look.locks, look.what): look for look in looks}.values(), key=lambda look: look[:3]
    )


def other_results(registration: Registration, subject: str) -> Iterator[Look]:
    """Find the question's results under a withdrawn tag or off the plan, on whatever data."""
    question = root_of(subject)
    for event, locks in dated(registration):
        if isinstance(event, Withdrew) and question in event.questions:
            yield Look(
                locks, "measurement", f"it had results under a {event.name} that was withdrawn"
            )
        elif isinstance(event, Wrote) and event.standing == "posthoc":
            *_, label, name = event.folder.split("/")
            if name == question:
                yield Look(locks, "measurement", f"it had been run as the post-hoc arm {label}")


def changes_of(registration: Registration, question: str, first: int) -> Iterator[Amendment]:
    for old, new in pairwise(registration.versions()):
        entries = [f"questions.{question}"]
        if new.version > first:
            entries += [entry for plan in (old, new) for entry in entries_of(plan, question)]
        for change in new.versions[-1].changes:
            if any(f"{change.path}.".startswith(f"{entry}.") for entry in entries):
                yield Amendment(
                    tag=tag_name(new.version),
                    path=change.path,
                    old=change.from_,
                    new=change.to,
                    reason=change.reason,
                )


def entries_of(plan: Plan, question: str) -> Iterator[str]:
    """The paths of all that the question rests on."""
    whole = definition(plan, question)
    if any(plan.experiments[name].sees_constants for name in whole["experiments"]):
        whole["constants"] = plan.constants.keys() - other_constants(plan, question)
    if "alpha" in whole:
        yield "alpha"
    for section in SECTIONS:
        for name in whole.get(section, ()):
            while name:
                yield f"{section}.{name}"
                name = getattr(getattr(plan, section).get(name), "like", None)
    yield from (f"pins.{path}" for path in [*inputs_of(plan, question), *plan.locks])


def other_constants(plan: Plan, question: str) -> set[str]:
    """Those that only other questions name."""
    named = {name: set(constants_named(plan, name)) for name in plan.questions}
    return set().union(*named.values()) - named[question]
