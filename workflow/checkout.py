"""What most use cases begin with: the study as it stands, and a refusal if it is off its plan."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..guard.check.evidence import Evidence, gather
from ..guard.check.full_check import remember_tags, require_study
from ..guard.check.rules import exit_code, judge
from ..guard.check.rules.finding import Finding
from ..guard.check.snapshots import Hasher
from ..guard.ledger.chain import Segment
from ..guard.ledger.events import Event
from ..guard.ledger.journal import Journal
from ..guard.ledger.publish import Archive
from ..guard.ledger.reading import stray_segments
from ..guard.locks.blinding import still_blind
from ..guard.locks.pins import blind_paths
from ..guard.locks.privacy import private_entries, withheld_paths
from ..guard.standing.registration import Registration
from ..guard.study import Study
from ..report.terminal.findings import finding_lines
from ..report.text import counted
from ..spec.errors import BadInput, CannotVerify, Refused
from ..spec.plan.plan import Plan
from ..spec.spelling import nearest

NAMED = 5  # restored files that are named one by one


class Observer(NamedTuple):
    """How a caller hears of what happens on the way."""

    notice: Callable[[str], None] = lambda _: None
    # Given a number of cells and a title; it gives the function that counts one as done.
    progress: Callable[[int, str], AbstractContextManager] = lambda *_: nullcontext(lambda *_: None)


SILENT = Observer()


@dataclass(frozen=True)
class Checkout:
    """Every file is hashed afresh: only `check` may use what it remembers."""

    study: Study
    hasher: Hasher
    evidence: Evidence
    observer: Observer
    unblinded: Collection[str] = ()  # by this very command
    _withheld: dict[tuple, list[str]] = field(default_factory=dict)

    @cached_property
    def findings(self) -> list[Finding]:
        return judge(self.evidence, writing=True)

    @property
    def archive(self) -> Archive:
        return Archive(self.study, self.evidence.history)

    def withheld(self, plan: Plan) -> list[str]:
        """The plan's paths of data that git would not commit."""
        key = tuple((*data.paths(), data.private) for data in plan.data.values())
        if key not in self._withheld:
            self._withheld[key] = withheld_paths(self.study, plan, self.evidence.in_force)
        return self._withheld[key]

    def private(self, plan: Plan) -> set[str]:
        return private_entries(plan, self.withheld(plan))

    def blind(self, plan: Plan | None = None) -> set[str]:
        """List the paths that are still blind, by the record or by this plan."""
        events = [*self.evidence.ledger.events(), *self.events_apart]
        drafted = blind_paths(plan) if plan else ()
        return still_blind(self.evidence.in_force, events, drafted).difference(self.unblinded)

    def registration(self) -> Registration:
        ledger = self.evidence.ledger
        return Registration(self.evidence.in_force, list(ledger.events()), self.events_apart)

    @cached_property
    def strays(self) -> list[Segment]:
        ledger = self.evidence.ledger
        known = {*ledger.segments, *(segment.name for segment in ledger.apart)}
        return stray_segments(self.study, known)

    @cached_property
    def events_apart(self) -> list[Event]:
        return [event for part in self.strays + self.evidence.ledger.apart for event in part.events]

    @property
    def has_sound_record(self) -> bool:
        """Whether it can be added to, whatever else is off the plan."""
        is_sound = not any(f.code and f.topic in ("tag", "ledger") for f in self.findings)
        return is_sound and self.evidence.in_force == self.evidence.locks

    def refuse(self, doing: str, *, unless: Callable[[Finding], bool] = lambda _: False) -> None:
        """Raise if anything is off the plan, or the checkout is from before a lock."""
        evidence = self.evidence
        refuse([f for f in self.findings if f.code and f.stops_run and not unless(f)], doing)
        require_study(self.study, evidence)
        if later := evidence.locks[len(evidence.in_force) :]:
            raise Refused(
                f"Refusing to {doing}: this checkout is from before {later[-1].name}. Switch to "
                f"a branch that holds it, or run `git merge {later[-1].name}`."
            )
        if not exit_code(self.findings):
            remember_tags(self.study, evidence)

    def require_lock(self, doing: str) -> None:
        if not self.evidence.locks:
            raise Refused(
                f"Refusing to {doing}: no tag prereg-v1 locks the plan. Run `prereg lock`. "
                "To try the draft first, on record, use `prereg run --pilot --blind`."
            )

    def require_sound(self, doing: str) -> None:
        self.refuse(doing)
        self.require_lock(doing)

    def restore(self) -> None:
        """Bring back what was deleted, so that it is never measured again."""
        segments = self.evidence.ledger.segments
        restored = self.archive.publish(segments[name] for name in sorted(segments))
        if restored:
            # The ledger's files name the runs, so they come first.
            names = sorted(restored, key=lambda path: not path.endswith(".jsonl"))[:NAMED]
            more = [f"and {len(restored) - NAMED} more"] if len(restored) > NAMED else []
            heading = f"Restored {counted(len(restored), 'file')} of earlier runs:"
            self.observer.notice("\n  ".join([heading, *names, *more]))


def open_study(study: Study, observer: Observer = SILENT) -> Checkout:
    hasher = Hasher(study)
    return Checkout(study, hasher, gather(hasher), observer)


@contextmanager
def open_for_writing(study: Study, observer: Observer = SILENT) -> Iterator[Checkout]:
    with Journal(study).exclusive():
        yield open_study(study, observer)


def refuse(findings: Sequence[Finding], doing: str) -> None:
    if findings:
        error = CannotVerify if exit_code(findings) == CannotVerify.exit_code else Refused
        raise error(f"Refusing to {doing}.\n{finding_lines(f.public() for f in findings)}")


def known(name: str, names: Collection[str], kind: str) -> str:
    if name not in names:
        hint = nearest(name, list(names)) or f" It has: {', '.join(names) or 'none'}."
        raise BadInput(f"The plan has no {kind} '{name}'.{hint}")
    return name


def chosen_questions(plan: Plan, names: Sequence[str]) -> list[str]:
    """With no name, all that are defined."""
    for name in names:
        question = plan.questions[known(name, plan.questions, "question")]
        if not question.is_defined:
            raise BadInput(
                f"{name} is only announced: addendum {question.defined_in} will define it. "
                f"Write that with `prereg addendum --for {name}`, then lock it."
            )
    defined = [name for name, question in plan.questions.items() if question.is_defined]
    return list(dict.fromkeys(names)) or defined


def stated(reason: str | None) -> str:
    if not reason or not reason.strip(". "):
        raise BadInput('Say why, with --reason "...". It goes on record, and reviewers read it.')
    return reason.strip()
