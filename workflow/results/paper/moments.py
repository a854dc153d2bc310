"""What was known, and what each verdict was, at some moment of a study's record."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ....guard.ledger.events import Event, Wrote
from ....guard.standing.disclosures import listed
from ....guard.standing.looks import Look, dated, looks_in
from ....guard.standing.revisions import revisions_of
from ....report.tables import OVERALL
from ....report.text import counted
from ....spec.plan.plan import Plan
from ....spec.results.analysis import NOT_COMPUTED
from ..answers import Answers
from ..stored import judged_in

# The locks before it, then its place among the events. A lock is at -1, ahead of its events.
Moment = tuple[int, int]
Verdicts = Mapping[str, str]
LISTED, NAMED = 3, 8  # verdicts that are all listed; changed ones that are named


@dataclass
class Moments:
    answers: Answers
    _seen: dict[tuple[Moment, str], list[Look]] = field(default_factory=dict)

    @cached_property
    def events(self) -> list[tuple[Moment, Event]]:
        found = (((locks, at), e) for at, (e, locks) in enumerate(dated(self.answers.registration)))
        return sorted(found, key=lambda pair: pair[0])

    @cached_property
    def own(self) -> list[tuple[Moment, Event]]:
        """Without those of other branches, which count only as looks."""
        ours = set(self.answers.registration.events)
        return [(moment, event) for moment, event in self.events if event in ours]

    def seen(self, moment: Moment, questions: Sequence[str]) -> str:
        looks = [look for look in self.answers.history.looks if look.locks < moment[0]]
        since = (e for at, e in self.events if (moment[0], -1) < at < moment)
        looks += [look for event in since for look in looks_in(event, moment[0])]
        for question in (q for q in questions if (moment, q) not in self._seen):
            self._seen[moment, question] = self.looks_at(question, looks)
        found = [look for q in questions for look in self._seen[moment, q]] if questions else looks
        if not found:
            return "Only those of other questions." if looks else "No."
        if any(look.is_interim for look in found) and self.changes_stopping(moment, questions):
            found = [look for look in found if look.is_interim or look.shows != "blind"]
        elif all(look.shows == "blind" for look in found):
            return f"No, the study was blind: {listed(found)}."
        measured = [look for look in found if look.shows == "measurement"]
        return f"Yes: {listed(measured)}." if measured else f"Possibly: {listed(found)}."

    def changes_stopping(self, moment: Moment, questions: Sequence[str]) -> bool:
        """Tell whether it is a lock that changed a `size` or `interims` of these questions."""
        version, place = moment
        if place >= 0:
            return False
        history = self.answers.history
        revisions = [each for name in questions for each in revisions_of(history, name)]
        return any(each.version == version and each.changes_stopping for each in revisions)

    def looks_at(self, question: str, looks: Sequence[Look]) -> list[Look]:
        history, plans = self.answers.history, self.answers.registration.versions()
        versions = [p.version for p in plans if question in defined_in(p)]
        cells = [record for v in versions for record in history.cells_read(question, v)]
        attempts = {event for event, _ in history.own_attempts(cells)}
        own = [look for look in looks if look.event in attempts]
        if not looks or any(look.shows == "measurement" for look in own):
            return own
        sights = (each for v in versions for each in history.sights(question, v, looks).values())
        return own + [look for each in sights for look in each]

    def verdicts(self, moment: Moment, folder: str) -> tuple[str, str]:
        """As last written before it, and as first decided after it."""
        written = [(at, e) for at, e in self.own if isinstance(e, Wrote) and e.folder == folder]
        judged = [(at, *judged_in(self.answers.checkout, event)) for at, event in written]
        before = [each[1:] for each in judged if each[0] < moment][-1:]
        later = [each[1:] for each in judged if each[0] > moment]
        after = [each for each in later if NOT_COMPUTED not in each[1].values()][:1] or later[-1:]
        old, new = (each[0][1] if each else {} for each in (before, after))
        return (
            in_words(*before[0], new) if before else "no result yet",
            in_words(*after[0], old) if after else "not yet known when this table was written",
        )


def defined_in(plan: Plan) -> list[str]:
    return [name for name, question in plan.questions.items() if question.is_defined]


def in_words(standing: str | None, verdicts: Verdicts, other: Verdicts) -> str:
    """The question's own verdict comes first. Of many, those that changed are named."""
    if standing is None:
        return "not on record"  # the first release wrote it, and it was never committed
    if len(verdicts) <= 1:
        return f"{next(iter(verdicts.values()), 'no verdict')} ({standing})"
    rest = {about: verdict for about, verdict in verdicts.items() if about != OVERALL}
    parts = [f"overall “{verdicts[OVERALL]}”"] if OVERALL in verdicts else []
    changed = [about for about in rest if other and other.get(about) != rest[about]]
    for about in [*rest] if len(rest) <= LISTED else changed[:NAMED]:
        parts.append(f"{about} is “{rest.pop(about)}”")
    if rest and other and len(changed) <= NAMED:
        parts.append(f"{counted(len(rest), 'other verdict' if parts else 'verdict')} unchanged")
    else:
        parts += [
            f"“{v}” for {n} of {len(rest)}" + " others" * bool(changed)
            for v, n in Counter(rest.values()).items()
        ]
    return f"{', '.join(parts)} ({standing})"
