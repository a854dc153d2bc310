"""Locking the next version of the plan: pin data and code, commit and tag."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...engine.analysis.before_lock.foreseen import PlacedFlaw, flaw_lines
from ...engine.design import Review, review
from ...guard.check.rules.plans import prose_findings
from ...guard.files import content_digest
from ...guard.ledger.events import Withdrew, of_type
from ...guard.locking import proposal as proposals
from ...guard.locking.committing import Pinning
from ...guard.locking.proposal import Proposal
from ...guard.locking.tagging import finish_lock, make_lock, ready_to_commit
from ...guard.locks.pins import Pins, blind_paths, inputs_of, late_paths, paths_of
from ...guard.locks.privacy import loose_data
from ...guard.locks.reading import declared_blind
from ...guard.locks.record import FORMAT, LockRecord
from ...guard.standing.registration import PinnedPlan, Registration
from ...guard.study import Study
from ...report.terminal.status import loose_data_lines
from ...spec.errors import BadInput, PreregError, Refused
from ...spec.layout import plan_file
from ...spec.load import located
from ...spec.loading.tree import InvalidPlan, PlanMistake
from ...spec.stored import resolved, without
from ..checkout import SILENT, Checkout, Observer, open_study, refuse
from ..collection import begun_paths, open_samples
from ..inputs import (
    add_schemas,
    detect_dialects,
    environment,
    files_of,
    not_at_hand,
    own_environments,
    pins_now,
    require_untouched,
    setup_for,
)
from ..late_data import meetings
from ..results.paper.renewal import open_renewing
from .addendum import already_known
from .forecast import standing_changes
from .people import unstated_people
from .render import require_current_power
from .spelling import respelled
from .trial import tried


def lock(
    study: Study,
    approve: Callable[[Proposal, LockRecord, Review], bool],
    observer: Observer = SILENT,
    *,
    accept_flaws: bool = False,
) -> tuple[str, str | None]:
    """`approve` is shown what would be locked. Gives the tag's name, and a remote to push it to."""
    with open_renewing(study, observer) as checkout:
        if finished := finish_lock(study):
            return finished, checkout.evidence.remote
        registration, evidence = checkout.registration(), checkout.evidence
        proposal = acceptable_proposal(checkout, registration)
        old = registration.pinned_plan().pins if registration.locks else {}
        resized = registration.pinned_plan().any_size if registration.locks else ()
        pins = pins_now(checkout, proposal.plan, proposal.to_pin)
        if stale := list(proposals.stale_pin_changes(proposal, old, pins)):
            raise BadInput("\n".join(stale))
        with located(evidence.plan_files()):
            present = PinnedPlan(proposal.plan, old | pins)
            begun = begun_paths(checkout, registration, present, pins)
        pins = without(pins, begun)
        dialects = detect_dialects(checkout, proposal.plan, pins)
        found = reviewed(
            checkout,
            proposal,
            PinnedPlan(proposal.plan, old | pins, any_size=resized),
            registration.dialects() | dialects,
        )
        require_settled(checkout, found)
        if not accept_flaws:
            require_sound(checkout, registration, found)
        add_schemas(dialects, found.tables.values())
        record = lock_record(checkout, proposal, pins, dialects)
        if begun:
            record["begun"] = begun
        if packages := own_environments(checkout, proposal.plan):
            record["environments"] = packages
        if withheld := checkout.withheld(proposal.plan):
            record["private"] = withheld
        found = replace(found, standings=standing_changes(checkout, registration, proposal, record))
        if not approve(proposal, record, found):
            raise Refused("Nothing was locked.")
        on_disk = [path for path in proposal.files if path in evidence.plan_files()]
        require_untouched(checkout, [*on_disk, *files_of(checkout, pins)], "Nothing was locked.")
        paths = [*evidence.rendered(), *pinning(checkout, proposal).to_commit()]
        title = " ".join(proposal.plan.versions[-1].title.split())
        make_lock(checkout.study, record, proposal.files, paths, title)
        loose = loose_data(checkout.study, proposal.plan, old | pins)
        if loose:
            observer.notice("\n".join(loose_data_lines(loose)))
    return proposal.name, evidence.remote


def step_after_lock(study: Study) -> str:
    """Word what can be done now, which is no run while data are blind or still to come."""
    checkout = open_study(study)
    is_collecting = bool(open_samples(checkout.registration()))
    review = "`prereg run --all --blind` reviews the data"
    if checkout.blind() and is_collecting:
        return (
            f"collect. `prereg run --all` counts, {review}, and `prereg unblind` ends the review "
            "once there are enough"
        )
    if checkout.blind():
        return f"{review} once they are there, and `prereg unblind` ends the review"
    if is_collecting:
        return "collect. `prereg run --all` counts, and answers once there are enough"
    return "`prereg run --all`"


def acceptable_proposal(checkout: Checkout, registration: Registration) -> Proposal:
    checkout.refuse("lock", unless=lambda finding: finding.topic == "pin")
    if plan_file(registration.version + 1) not in checkout.evidence.plan_files():
        checkout.refuse("lock")  # locking again is no way to a new pin
    known = already_known(checkout) if registration.locks else []
    proposal = proposals.propose(checkout.evidence, registration, known)
    # The addendum itself may replace a pin, or stop using it.
    kept = proposal.paths.keys() - set(proposal.to_pin)
    checkout.refuse("lock", unless=lambda f: f.topic == "pin" and f.subject not in kept)
    refuse(list(prose_findings(checkout.evidence)), "lock")
    require_current_power(checkout, proposal.before, proposal.plan)
    objections = list(proposals.objections(checkout.study, checkout.evidence, proposal))
    if objections := [*objections, *pinning(checkout, proposal).obstacles()]:
        raise Refused("\n".join(["Refusing to lock.", *objections]))
    require_not_yet_read(registration, proposal)
    ready_to_commit(checkout.study)
    return proposal


def require_not_yet_read(registration: Registration, proposal: Proposal) -> None:
    pinned = registration.pinned_plan().pins if registration.locks else {}
    newly_blind = blind_paths(proposal.plan) - declared_blind(registration.locks)
    for path in sorted(newly_blind & pinned.keys()):
        raise Refused(
            f"Refusing to lock: {path} is pinned and open to every run already, so it cannot be "
            "made blind. Take `blind` out of its entry."
        )


def pinning(checkout: Checkout, proposal: Proposal) -> Pinning:
    return Pinning(checkout.study, proposal.paths, proposal.to_pin)


def reviewed(
    checkout: Checkout, proposal: Proposal, pinned_plan: PinnedPlan, dialects: dict[str, dict]
) -> Review:
    """Of what this version brings. Data that an earlier one pinned need not be in this clone."""
    plan = proposal.plan
    absent = set(not_at_hand(checkout, pinned_plan.pins, pinned_plan.pins))
    absent |= proposal.paths.keys() - pinned_plan.pins.keys() - late_paths(plan)
    questions = [q for q in proposal.new_questions if not absent & inputs_of(plan, q)]
    experiments = [e for e in proposal.new_experiments() if not absent & set(paths_of(plan, e))]
    files = checkout.evidence.plan_files()
    with located(files), setup_for(checkout, pinned_plan, dialects) as setup:
        found = review(setup, questions, experiments)
    skipped = [q for q in proposal.new_questions if q not in questions]
    unseen = [f"{q}: its design was not examined, since its data are not here." for q in skipped]
    with located(files):
        trials = tried(checkout, proposal, pinned_plan.pins)
    choices = [*found.choices, *unstated_people(checkout, plan, proposal.new_questions)]
    return replace(found, warnings=found.warnings + unseen, choices=choices, trials=trials)


def require_settled(checkout: Checkout, found: Review) -> None:
    mistakes = []
    for choice in found.choices:
        try:
            with located(checkout.evidence.plan_files()):
                raise PlanMistake(choice.location, choice.message)
        except InvalidPlan as invalid:
            mistakes += invalid.mistakes
    if mistakes:
        raise InvalidPlan(mistakes)


def require_sound(checkout: Checkout, registration: Registration, found: Review) -> None:
    """Refuse the flaws that no earlier lock holds."""
    questions = dict.fromkeys(each.root for each in found.flaws)
    held = [flaw for name in questions for flaw in locked_flaws(checkout, registration, name)]
    lines = flaw_lines(each for each in found.flaws if each not in held)
    if lines:
        heading = "Refusing to lock: the plan would err at least twice as often as it says."
        remedy = "Change the plan, or lock it with `--accept-flaws`. Its results are then flagged."
        raise Refused("\n".join([heading, *(f"  ! {line}" for line in lines), remedy]))


def locked_flaws(
    checkout: Checkout, registration: Registration, question: str
) -> Sequence[PlacedFlaw]:
    if not registration.locks or question not in registration.plan().questions:
        return []
    try:
        with setup_for(checkout, registration.pinned_plan(), registration.dialects()) as setup:
            return review(setup, [question]).flaws
    except PreregError:  # the addendum may replace the data, or mend what could not run
        return []


def lock_record(
    checkout: Checkout, proposal: Proposal, pins: Pins, dialects: dict[str, dict]
) -> LockRecord:
    evidence, plan = checkout.evidence, proposal.plan
    withdrawals = of_type([*evidence.ledger.events(), *evidence.ledger.events_apart()], Withdrew)
    record: LockRecord = {
        "format": FORMAT,
        "version": proposal.version,
        "previous": evidence.in_force[-1].tag.id if evidence.in_force else None,
        "withdrawn": sorted({each for event in withdrawals for each in event.ids}),
        "files": {path: content_digest(content) for path, content in proposal.files.items()},
        "paths": proposal.paths,
        "pins": pins,
        "dialects": dialects,
        "arrived": proposals.arrived(checkout.study, evidence, proposal),
        "pilots": proposals.pilots(evidence),
        "libraries": environment(plan),
        "resolved": resolved(plan),
    }
    registration = checkout.registration()
    arrived = meetings(checkout, registration, late_paths(proposal.before or plan))
    if met := [{"data": event.data, "table": event.table} for event in arrived]:
        record["met"] = met
    if questions := respelled(checkout, registration, plan, proposal.new_questions):
        record["respelled"] = questions
    return record
