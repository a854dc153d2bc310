"""The next lock before it is made: its files, and the reasons to refuse it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...spec.addenda.skeleton import placeholders, records_addendum
from ...spec.compiled.depends import definition
from ...spec.errors import BadInput, Refused
from ...spec.layout import LEDGER, PILOT, RESULTS, plan_file, record_file, tag_name
from ...spec.load import load_plan
from ...spec.plan.plan import Plan
from ..check.evidence import Evidence
from ..check.rules.finding import listed
from ..check.rules.tags import dropped_questions, results_before
from ..files import files_under
from ..git.repository import Git
from ..ledger.events import Ended, Failed
from ..locks.decisions import decision_states, due_decisions
from ..locks.pins import (
    Pins,
    blind_paths,
    covers,
    has_been_here,
    late_paths,
    pin_digest,
    registered_paths,
)
from ..locks.reading import files_to_lock, locked_files, paths_to_pin
from ..standing.looks import looks_of, seen_before
from ..standing.registration import Registration
from ..study import Study, cannot_move


@dataclass(frozen=True)
class Proposal:
    version: int
    files: dict[str, bytes]  # those that this version locks
    plan: Plan
    before: Plan | None
    paths: dict[str, str]
    to_pin: list[str]
    seen: list[str]  # the looks on record so far

    @property
    def name(self) -> str:
        return tag_name(self.version)

    def new_experiments(self) -> list[str]:
        old = self.before.experiments if self.before else {}
        return [name for name, spec in self.plan.experiments.items() if old.get(name) != spec]

    @cached_property
    def new_questions(self) -> list[str]:
        """Those that this version defines or changes."""
        old = self.before.questions if self.before else {}
        return [
            name
            for name, question in self.plan.questions.items()
            if question.is_defined
            and not (
                self.before
                and name in old
                and definition(self.before, name) == definition(self.plan, name)
            )
        ]


def propose(evidence: Evidence, study: Registration, known: list[str]) -> Proposal:
    """Gather the next version. `known` is what the ledger shows to have been seen."""
    version, found = study.version + 1, evidence.plan_files()
    if study.locks and plan_file(version) not in found:
        found = found | {plan_file(version): addendum_for_records(found, study, known)}
    if plan_file(version) not in found:
        raise BadInput(f"Nothing to lock: there is no {plan_file(1)}. `prereg init` writes one.")
    files = files_to_lock(version, found, study.locks)
    plan = load_plan(locked_files(study.locks) | files)
    if left := placeholders(files):
        raise Refused("\n  ".join(["Refusing to lock: placeholders are left to fill in.", *left]))
    before = study.plan() if study.locks else None
    to_pin, seen = paths_to_pin(plan, study.locks), seen_before(looks_of(study), version)
    return Proposal(version, files, plan, before, registered_paths(plan), to_pin, seen)


def addendum_for_records(found: dict[str, bytes], study: Registration, known: list[str]) -> bytes:
    """Make the version that accepted records need, since every lock is a version of the plan."""
    version = study.version + 1
    decisions = load_plan(found | locked_files(study.locks)).decisions
    due = {name: decisions[name].title for name in due_decisions(found, study.locks)}
    if not due:
        nothing = (
            f"Nothing to lock: {tag_name(study.version)} is in force and there is no "
            f"{plan_file(version)}. `prereg addendum` writes one."
        )
        states = decision_states(found, study.locks)
        raise BadInput("\n".join([nothing, *(f"{name}: {states[name]}" for name in states)]))
    return records_addendum(version, due, known).encode()


def objections(study: Study, evidence: Evidence, proposal: Proposal) -> Iterator[str]:
    results = [f"{RESULTS}/{question}/result.json" for question in proposal.plan.questions]
    if path := next(filter(study.git.ignores, [f"{LEDGER}/run.jsonl", *results]), None):
        yield (
            f"git ignores {path}, so no reviewer would see it. Narrow that pattern, as `/data/` "
            f"narrows `data/`; `git check-ignore -v {path}` shows where it is."
        )
    if proposal.before and (
        what := dropped_questions(proposal.before.questions, proposal.plan.questions)
    ):
        yield what
    if proposal.version == 1 and (elsewhere := locked_elsewhere(study, evidence)):
        yield cannot_move(elsewhere.removesuffix(record_file(1)))
    old = proposal.before.experiments if proposal.before else {}
    for name in [name for name in proposal.plan.experiments if name not in old]:
        files = files_under(study.root, f"{RESULTS}/{name}")
        others = [file for file in files if not any(covers(path, file) for path in proposal.paths)]
        if signs := results_before(evidence, proposal.version, name, others):
            yield (
                f"{name} already has results: {listed(signs)}. A lock comes before its results. "
                "Register an experiment that has not been run, under a new name, and say in "
                "known_at_lock what you have seen."
            )


def locked_elsewhere(study: Study, evidence: Evidence) -> str | None:
    """The path of a first lock record in another folder, unless it is a copy of a withdrawn one."""
    top, ours = Git(study.git.top), study.git.prefix + record_file(1)
    paths = [path for path in top.ever_added(record_file(1)) if path != ours]
    edits = top.edits(["--all"], paths) if paths else []
    return next((edit.path for edit in edits if edit.blob not in evidence.ledger.withdrawn()), None)


def stale_pin_changes(proposal: Proposal, old: Pins, new: Pins) -> Iterator[str]:
    """An addendum names the very content that it puts in place of a pin."""
    for change in proposal.plan.versions[-1].changes:
        path = change.path.removeprefix("pins.")
        if path == change.path:
            continue
        if path not in old or path not in new:
            yield f"{change.path}: {path} is not pinned, or is no longer there."
        elif (change.from_, change.to) != (
            digests := (pin_digest(old[path]), pin_digest(new[path]))
        ):
            yield f'{change.path} must read `from: "{digests[0]}"` and `to: "{digests[1]}"`.'


def arrived(study: Study, evidence: Evidence, proposal: Proposal) -> list[str]:
    """Late data count as results once they have come."""
    awaited = late_paths(proposal.before) if proposal.before else set()
    late = sorted(awaited | blind_paths(proposal.plan))
    at_lock = {path for lock in evidence.in_force for path in lock.pins}
    return [path for path in late if path not in at_lock and has_been_here(study, path)]


def pilots(evidence: Evidence) -> list[str]:
    events = evidence.ledger.of_type(Ended)
    piloted = [event for event in events if event.arm == PILOT]
    # A failure that showed nothing is all that a blind pilot leaves.
    return sorted({e.experiment for e in piloted if type(e) is not Failed or e.files})
