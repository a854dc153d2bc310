"""`prereg lock`: show what will be locked, pin data and code, commit and tag."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ..engine.design import Review, review
from ..guard import proposal as proposals
from ..guard.files import content_digest
from ..guard.layout import plan_file
from ..guard.locks import FORMAT
from ..guard.pins import Pins, inputs_of, late_paths, paths_of, pin_digest
from ..guard.proposal import Proposal
from ..guard.registration import Edition, Registration
from ..guard.rules.plans import prose_findings
from ..guard.study import Study
from ..guard.tagging import make_lock, ready_to_commit
from ..report.design import design_lines
from ..report.text import counted, say
from ..spec.diff import shown
from ..spec.errors import BadInput, Refused
from .common import Opened, open_for_writing, refuse
from .inputs import (
    detect_dialects,
    files_of,
    not_at_hand,
    pins_now,
    require_untouched,
    setup_for,
)
from .versions import environment


def main(arguments: Namespace) -> int:
    lock(ask=not arguments.yes)
    return 0


def lock(folder: Study | None = None, *, ask: bool) -> None:
    with open_for_writing(folder) as opened:
        study, evidence = opened.registration(), opened.evidence
        proposal = acceptable_proposal(opened, study)
        old = study.edition().pins if study.locks else {}
        pins = pins_now(opened, proposal.plan, proposal.to_pin)
        if stale := list(proposals.stale_pin_changes(proposal, old, pins)):
            raise BadInput("\n".join(stale))
        dialects = detect_dialects(opened.study.root, proposal.plan, pins)
        found = reviewed(
            opened, proposal, Edition(proposal.plan, old | pins), study.dialects() | dialects
        )
        record = lock_record(opened, proposal, pins, dialects)
        say("\n".join(summary(proposal, record, found)))
        if ask and not confirmed(proposal.name):
            raise Refused("Nothing was locked.")
        require_untouched(opened, [*proposal.files, *files_of(pins)], "Nothing was locked.")
        paths = proposals.to_commit(opened.study, evidence, proposal, pins)
        make_lock(opened.study, record, paths, " ".join(proposal.plan.versions[-1].title.split()))
    say(f"\nLocked as {proposal.name}. Next: `prereg run --all`.")
    remote = evidence.remote or "REMOTE"
    say(f"A pushed tag is an outside witness: `git push {remote} HEAD {proposal.name}`.")


def acceptable_proposal(opened: Opened, study: Registration) -> Proposal:
    opened.refuse("lock", unless=lambda finding: finding.topic == "pin")
    if plan_file(study.version + 1) not in opened.evidence.plan_files():
        opened.refuse("lock")  # locking again is no way to a new pin
    proposal = proposals.propose(opened.evidence, study)
    # The addendum itself may replace a pin, or stop using it.
    kept = proposal.paths.keys() - set(proposal.to_pin)
    opened.refuse("lock", unless=lambda f: f.topic == "pin" and f.subject not in kept)
    refuse(list(prose_findings(opened.evidence)), "lock")
    if objections := list(proposals.objections(opened.study, opened.evidence, proposal)):
        raise Refused("\n".join(["Refusing to lock.", *objections]))
    ready_to_commit(opened.study)
    return proposal


def reviewed(
    opened: Opened, proposal: Proposal, edition: Edition, dialects: dict[str, dict]
) -> Review:
    """Of what this version brings. Data that an earlier one pinned need not be in this clone."""
    plan = proposal.plan
    absent = set(not_at_hand(opened, edition.pins, edition.pins))
    absent |= proposal.paths.keys() - edition.pins.keys() - late_paths(plan)
    questions = [q for q in proposal.new_questions if not absent & inputs_of(plan, q)]
    experiments = [e for e in proposal.new_experiments() if not absent & set(paths_of(plan, e))]
    with setup_for(opened, edition, dialects) as setup:
        found = review(setup, questions, experiments)
    skipped = [q for q in proposal.new_questions if q not in questions]
    unseen = [f"{q}: its design was not examined, since its data are not here." for q in skipped]
    return Review(found.experiments, found.flaws + unseen)


def lock_record(
    opened: Opened, proposal: Proposal, pins: Pins, dialects: dict[str, dict]
) -> dict[str, Any]:
    evidence, plan = opened.evidence, proposal.plan
    return {
        "format": FORMAT,
        "version": proposal.version,
        "previous": evidence.held[-1].tag.id if evidence.held else None,
        "withdrawn": sorted(evidence.ledger.withdrawn("ids")),
        "files": {path: content_digest(content) for path, content in proposal.files.items()},
        "paths": proposal.paths,
        "pins": pins,
        "dialects": dialects,
        "arrived": proposals.arrived(opened.study, evidence, proposal),
        "pilots": proposals.pilots(evidence),
        "libraries": environment(plan),
        "resolved": plan.model_dump(mode="json", by_alias=True),
    }


def summary(proposal: Proposal, record: dict[str, Any], found: Review) -> Iterator[str]:
    version = proposal.plan.versions[-1]
    yield f"{proposal.name}: {version.title}"
    yield f"Known at the lock: {' '.join(version.known_at_lock.split())}"
    yield from (f"Also known: a pilot of {name}." for name in record["pilots"])
    yield from (f"Also known: {path} has arrived." for path in record["arrived"])
    yield f"Locks {', '.join(proposal.files)}"
    for path in proposal.to_pin:
        pin = record["pins"].get(path)
        how = f"{counted(len(pin), 'file')}, {pin_digest(pin)[:12]}" if pin else "when it arrives"
        yield f"Pins {path} ({how})"
    for change in version.changes:
        yield f"Changes {change.path}: {shown(change.from_)} -> {shown(change.to)}. {change.reason}"
    yield from design_lines(proposal.plan, proposal.new_questions, found.experiments, found.flaws)


def confirmed(name: str) -> bool:
    if not sys.stdin.isatty():
        raise BadInput("There is no terminal to ask on. To lock this, run `prereg lock --yes`.")
    try:
        return input(
            f"\nLock this as {name}? It can then change only by addendum. [y/N] "
        ).strip().lower() in ("y", "yes")
    except EOFError:
        return False
