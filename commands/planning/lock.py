"""`prereg lock`: show what will be locked, ask, and lock it."""

from argparse import Namespace
from collections.abc import Iterator

from ...engine.design import Review
from ...guard.locking.proposal import Proposal
from ...guard.locks.pins import blind_paths, is_unlisted, pin_digest
from ...guard.locks.privacy import private_entries
from ...guard.locks.record import LockRecord
from ...guard.study import find_study
from ...report.terminal.design import design_lines, privacy_lines
from ...report.text import counted, say
from ...report.wording.legend import origin_of_limits
from ...spec.addenda.decisions import successors
from ...spec.addenda.diff import shown
from ...spec.loading.files import decision_files
from ...workflow.planning.lock import lock, step_after_lock
from ..shared import TERMINAL, confirmed


def main(arguments: Namespace) -> int:
    def approve(proposal: Proposal, record: LockRecord, found: Review) -> bool:
        say("\n".join(summary(proposal, record, found)))
        question = f"Lock this as {proposal.name}? It can then change only by addendum."
        return arguments.yes or confirmed(question, "To lock this, run `prereg lock --yes`.")

    study = find_study()
    name, remote = lock(study, approve, TERMINAL, accept_flaws=arguments.accept_flaws)
    say(f"\nLocked as {name}. Next: {step_after_lock(study)}.")
    say(f"A pushed tag is an outside witness: `git push {remote or 'REMOTE'} HEAD {name}`.")
    return 0


def summary(proposal: Proposal, record: LockRecord, found: Review) -> Iterator[str]:
    version = proposal.plan.versions[-1]
    yield f"{proposal.name}: {version.title}"
    yield f"Known at the lock: {' '.join(version.known_at_lock.split())}"
    yield from (f"Also known: a pilot of {name}." for name in record["pilots"])
    yield from (f"Also known: {path} has arrived." for path in record["arrived"])
    yield from limit_lines(proposal, record)
    yield f"Locks {', '.join(proposal.files)}"
    yield from decision_notes(proposal)
    yield from open_announcements(proposal)
    for path in proposal.to_pin:
        pin = record["pins"].get(path)
        how = (
            f"{'private files' if is_unlisted(pin) else counted(len(pin), 'file')}, "
            f"{pin_digest(pin)[:12]}"
            if pin
            else "at `prereg unblind`"
            if path in blind_paths(proposal.plan)
            else "when it arrives"
        )
        yield f"Pins {path} ({how})"
    yield from privacy_lines(
        proposal.plan, private_entries(proposal.plan, record.get("private", ()))
    )
    for change in version.changes:
        yield f"Changes {change.path}: {shown(change.from_)} -> {shown(change.to)}. {change.reason}"
    yield from design_lines(proposal.plan, proposal.new_questions, found)
    yield from found.trials
    yield from found.standings


def limit_lines(proposal: Proposal, record: LockRecord) -> Iterator[str]:
    limits = proposal.plan.versions[-1].limits_in_words()
    seen = {*proposal.seen, *(f"{path} had arrived" for path in record["arrived"])}
    if limits:
        yield f"Known limits ({origin_of_limits(proposal.version, sorted(seen))}):"
    yield from (f"  {' '.join(limit.split())}" for limit in limits)


def decision_notes(proposal: Proposal) -> Iterator[str]:
    for name in decision_files(proposal.files):
        decision = proposal.plan.decisions[name]
        yield f"Decides {name}: {decision.title}"
        for old in decision.supersedes:
            first = successors(proposal.plan.decisions).get(old, name)
            state = "then no longer binds" if first == name else f"{first} has superseded already"
            yield f"Supersedes {old}, which {state}."


def open_announcements(proposal: Proposal) -> Iterator[str]:
    for name, question in proposal.plan.questions.items():
        if not question.is_defined and question.defined_in == proposal.version:
            yield (
                f"{name} was announced for this version, and stays open. "
                f"`prereg addendum --for {name}` moves it to a later one."
            )
