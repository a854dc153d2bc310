"""What most commands begin with: the study as it stands, and a refusal if it is off its plan."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from ..guard.checking import remember_tags, require_study
from ..guard.evidence import Evidence, gather
from ..guard.journal import Journal
from ..guard.places import Reader
from ..guard.publish import Archive
from ..guard.registration import Registration
from ..guard.rules import Finding, exit_code, judge
from ..guard.study import Study, find_study
from ..report.findings import finding_lines
from ..report.text import counted, warn
from ..spec.errors import BadInput, CannotVerify, Refused
from ..spec.plan import Plan
from ..spec.spelling import nearest

NAMED = 5  # restored files that are named one by one


@dataclass(frozen=True)
class Opened:
    """Every file is hashed afresh: only `check` may use what it remembers."""

    study: Study
    reader: Reader
    evidence: Evidence

    @cached_property
    def findings(self) -> list[Finding]:
        return judge(self.evidence, writing=True)

    @property
    def archive(self) -> Archive:
        return Archive(self.study, self.evidence.history)

    def registration(self) -> Registration:
        ledger = self.evidence.ledger
        return Registration(self.evidence.held, list(ledger.events()), ledger.events_apart())

    def refuse(self, doing: str, *, unless: Callable[[Finding], bool] = lambda _: False) -> None:
        """Raise if anything is off the plan, or the checkout is from before a lock."""
        evidence = self.evidence
        refuse([f for f in self.findings if f.code and f.stops_run and not unless(f)], doing)
        require_study(self.study, evidence)
        if later := evidence.locks[len(evidence.held) :]:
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
                "To try the draft first, on record, use `prereg run --pilot`."
            )

    def restore(self) -> None:
        """Bring back what was deleted, so that it is never measured again."""
        segments = self.evidence.ledger.segments
        restored = self.archive.publish(segments[name] for name in sorted(segments))
        if restored:
            # The ledger's files name the runs, so they come first.
            names = sorted(restored, key=lambda path: not path.endswith(".jsonl"))[:NAMED]
            more = [f"and {len(restored) - NAMED} more"] if len(restored) > NAMED else []
            heading = f"Restored {counted(len(restored), 'file')} of earlier runs:"
            warn("\n  ".join([heading, *names, *more]))


def open_study(study: Study | None = None) -> Opened:
    reader = Reader(study or find_study())
    return Opened(reader.study, reader, gather(reader))


@contextmanager
def open_for_writing(study: Study | None = None) -> Iterator[Opened]:
    study = study or find_study()
    with Journal(study).exclusive():
        yield open_study(study)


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
