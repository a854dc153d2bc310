"""Every departure from the plan that is on record, as a row of the table of deviations."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ....guard.ledger.events import (
    Corrected,
    Deviated,
    Ended,
    Event,
    Invalidated,
    Kept,
    MetBlind,
    Opened,
    Retried,
    SetAside,
    Withdrew,
    of_type,
)
from ....guard.locks.pins import inputs_of
from ....guard.standing.departures import NOT_LOGGED, logged
from ....report.numbers import shown
from ....report.paper.deviations import DeviationRow
from ....report.tables import all_verdicts
from ....report.text import counted
from ....report.wording.interims import shortfall_of
from ....report.wording.summary import original_verdict
from ....spec.compiled.depends import experiments_for
from ....spec.layout import REGISTERED, results_folder, tag_name
from ....spec.plan.plan import FOLDED, Plan
from ....spec.results.result import Result
from ....spec.stored import brief
from ..answers import Answers
from ..stored import result_folders
from .changes import both_values, of_posthoc, of_withdrawal
from .moments import Moment, Moments, defined_in, in_words

FIGURES = 10  # of a correction; the report has all
AS_PINNED = "The pinned code and data, run as registered."


class Occasion(NamedTuple):
    kind: str
    planned: str
    done: str
    why: str
    questions: Sequence[str]
    arm: str = REGISTERED  # whose result came of it


def deviation_rows(answers: Answers, results: Sequence[Result]) -> list[DeviationRow]:
    moments, found = Moments(answers), {}
    for old, new in pairwise(answers.registration.versions()):
        found[new.version, -1] = list(of_addendum(answers, old, new))
    found |= {
        moment: list(of_event(answers, event, results)) for moment, event in unplanned(moments)
    }
    rows = []
    for moment in sorted(found):
        rows += [row(moments, moment, each, results) for each in found[moment]]
    return rows + [each for result in results for each in unlogged(result)]


def unplanned(moments: Moments) -> Iterator[tuple[Moment, Event]]:
    """Without the retries that `run` makes by the plan, and later runs of one post-hoc arm."""
    arms, command = set(), ""
    for moment, event in moments.own:
        if isinstance(event, Opened):
            command, arm = event.command, (event.label, event.reason)
            yield from [] if arm in arms else [(moment, event)]
            arms.add(arm)
        elif not (isinstance(event, Retried) and command == "run"):
            yield moment, event


def row(
    moments: Moments, moment: Moment, departure: Occasion, results: Sequence[Result]
) -> DeviationRow:
    before, after = [], []
    for question in departure.questions:
        old, _ = moments.verdicts(moment, results_folder(REGISTERED, question))
        _, new = moments.verdicts(moment, results_folder(departure.arm, question))
        before.append(f"{question}: {short_before(moment, question, results) or old}")
        after.append(f"{question}: {new}")
    verdicts = ("; ".join(each) or "None depends on it." for each in (before, after))
    return DeviationRow(*departure[:4], moments.seen(moment, departure.questions), *verdicts)


def short_before(moment: Moment, question: str, results: Sequence[Result]) -> str | None:
    """Say that the plan which this lock amended has no verdict, since its sample is short."""
    version, place = moment
    originals = [each.original for each in results if each.question == question and each.original]
    for original in originals:
        if place < 0 and original.tag == tag_name(version - 1) and shortfall_of(original):
            return original_verdict(original)
    return None


def withdrawn_plan_row(event: Withdrew) -> DeviationRow:
    """While no lock is in force, there is no plan by which to say more."""
    seen, done = "Yes." if event.questions else "Possibly.", f"{event.name} was withdrawn."
    verdicts = "Those of the withdrawn plan.", "None: no plan is locked."
    return DeviationRow(
        "Withdrawal", f"The plan of {event.name}.", done, event.reason, seen, *verdicts
    )


def of_addendum(answers: Answers, old: Plan, new: Plan) -> Iterator[Occasion]:
    tag, version = tag_name(new.version), new.versions[-1]
    kind, questions = f"Addendum {tag}", defined_in(answers.registration.plan())
    changed = {q: {(c.tag, c.path) for c in answers.provenance(q).changes} for q in questions}
    for change in version.changes:
        affected = [question for question in questions if (tag, change.path) in changed[question]]
        planned, done = both_values(change.path, change.from_, change.to)
        yield Occasion(kind, planned, done, change.reason, affected)
    known = {*entries(old), *(change.path for change in version.changes)}
    added = [path for path in entries(new) if path not in known]
    if added or not version.changes:
        fresh = [name for name in questions if f"questions.{name}" in added]
        announced = ", ".join(name for name in fresh if name in old.questions)
        planned = f"{announced} was announced, not defined." if announced else "Not in the plan."
        done = f"Added {', '.join(added)}." if added else "No value was changed or added."
        yield Occasion(kind, planned, done, version.title, fresh)


def entries(plan: Plan) -> list[str]:
    whole = brief(plan, "plan") | {"questions": defined_in(plan)}
    sections = (*FOLDED, "locks", "decisions")
    return [f"{section}.{name}" for section in sections for name in whole.get(section, ())]


def of_event(answers: Answers, event: Event, results: Sequence[Result] = ()) -> Iterator[Occasion]:
    registration, under = answers.registration, f" under {event.tag}" if event.tag else ""
    match event:
        case Deviated():
            questions = defined_in(registration.plan())
            affected = [name for name in questions if event in logged(registration, name)]
            yield Occasion(f"Deviation{under}", AS_PINNED, event.what, event.reason, affected)
        case SetAside() | Kept():
            yield of_attempts(answers, event, under)
        case Withdrew():
            planned, done = of_withdrawal(answers, event)
            yield Occasion("Withdrawal", planned, done, event.reason, event.questions)
        case MetBlind() if event.is_corrected:
            plan = registration.plan()
            affected = [q for q in defined_in(plan) if inputs_of(plan, q) & set(event.paths)]
            done = f"A row of {', '.join(event.paths)} was changed or removed."
            why = "A blind review may correct data."
            yield Occasion("Correction while blind", "The data as first met.", done, why, affected)
        case Corrected():
            yield of_correction(event)
        case Opened() if event.label:
            arm = f"posthoc/{event.label}"
            folders = (folder.rpartition("/") for folder in result_folders(registration.events))
            asked = [name for above, _, name in folders if above.endswith(f"/{arm}")]
            kind, why = f"Post-hoc analysis{under}", event.reason or ""
            yield Occasion(kind, *of_posthoc(event, results), why, asked, arm)


def of_attempts(answers: Answers, event: SetAside | Kept, under: str) -> Occasion:
    plan, ids = answers.registration.plan(), set(event.attempts)
    attempts = [each for each in of_type(answers.registration.events, Ended) if each.id in ids]
    names = sorted({attempt.experiment for attempt in attempts})
    affected = [q for q in defined_in(plan) if set(names) & set(experiments_for(plan, q))]
    what = f"{counted(len(ids), 'attempt')} of {', '.join(names)}"
    if isinstance(event, Kept):
        kind, planned = "Earlier code kept", "Every cell is measured with the pinned code."
        done = f"Kept {what} from before the code changed."
    else:
        kind = "Invalidation" if isinstance(event, Invalidated) else "Retry"
        planned, done = "Each cell is run once.", f"Set aside {what}, to be run again."
    return Occasion(kind + under, planned, done, event.reason, affected)


def of_correction(event: Corrected) -> Occasion:
    rest = len(event.figures) - FIGURES
    more = [f"and {rest:,} more, in the report"] if rest > 0 else []
    earlier, now = (
        "; ".join([*(f"{each[0]} {shown(each[at])}" for each in event.figures[:FIGURES]), *more])
        for at in (1, 2)
    )
    return Occasion(
        "Correction",
        f"By prereg {event.earlier_release}: {earlier}.",
        f"By prereg {event.release}: {now}.",
        "A later release gets other figures from the same record.",
        [event.folder.rpartition("/")[2]],
    )


def unlogged(result: Result) -> Iterator[DeviationRow]:
    """What the standing found, though nobody put it on record."""
    found = [
        ("Deviation, not logged", AS_PINNED, each.what, each.reason)
        for each in result.deviations
        if each.kind not in ("deviation", "shrink", "invalidation") or each.reason == NOT_LOGGED
    ]
    if result.standing == "seen_before_lock":
        planned, done = "The lock comes before any look.", " ".join(result.because)
        found.append(("Pilot", planned, done, NOT_LOGGED))
    now = all_verdicts(result)
    earlier = [in_words(each.standing, each.verdicts, now) for each in result.earlier[:1]]
    verdicts = (
        earlier[0] if earlier else "none other on record",
        in_words(result.standing, now, {}),
    )
    for each in found:
        seen = "Yes." if each[0] == "Pilot" else "Possibly."
        yield DeviationRow(*each, seen, *(f"{result.question}: {text}" for text in verdicts))
