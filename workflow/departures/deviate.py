"""Putting a departure from the plan on record. Results then stand as `deviated`."""

import os
from collections.abc import Sequence
from contextlib import suppress

from ...engine.data.seals import require_seals
from ...guard.check.rules.ledger import lost_files
from ...guard.ledger.events import Deviated, of_type
from ...guard.locks.pins import Pin, Pins, covers, is_unlisted, paths_of, pin_digest
from ...guard.recording import cut_short, recording
from ...guard.standing.cells import shrink
from ...guard.standing.cells.attempts import CellRecord, to_keep
from ...guard.standing.registration import Registration
from ...guard.study import Study
from ...spec.compiled.depends import code_for
from ...spec.errors import BadInput, Refused
from ..checkout import Checkout, Observer, known, stated
from ..collection import later_arrivals, short_data
from ..inputs import detect_dialects, pin_of
from ..late_data import of_other_size
from ..results.paper.renewal import open_renewing


def deviate(
    study: Study,
    paths: Sequence[str],
    experiments: Sequence[str],
    reason: str,
    observer: Observer,
    *,
    shrinks: bool,
    keeps: bool,
) -> tuple[Deviated | None, int]:
    """Gives the event, and how many measured cells now run again. `keeps` lets them count."""
    reason = stated(reason)
    with open_renewing(study, observer) as checkout:
        lost = lost_files(checkout.evidence)
        checkout.refuse(
            "deviate", unless=lambda f: f.topic == "pin" or f.subject.endswith(tuple(lost))
        )
        checkout.require_lock("deviate")
        for event in of_type(cut_short(checkout.evidence, "deviate"), Deviated):
            if event.reason == reason:  # on record already, and only its publication is missing
                checkout.restore()
                return event, 0
        registration = checkout.registration()
        named = [known(name, registration.plan().experiments, "experiment") for name in experiments]
        if shrinks:
            event = shrinking(registration, named, reason)
        else:
            pins = changed_pins(checkout, registration, paths, bool(named or lost))
            event = None if keeps and not pins else departure(checkout, pins, named, reason)
        cells = cells_with(registration, event.pins if event else {}, named if keeps else [])
        kept = list(to_keep(cells, reason))
        if keeps and not (kept or event):
            raise BadInput(
                "No pinned code has changed since a cell ran, so there is nothing to keep."
            )
        checkout.restore()
        with recording(study, checkout.evidence, "deviate") as recorder:
            for each in filter(None, [event, *(kept if keeps else ())]):
                recorder.log(each)
    return event, 0 if keeps else sum(len(each.attempts) for each in kept)


def cells_with(
    registration: Registration, pins: Pins, experiments: Sequence[str]
) -> list[CellRecord]:
    """As they will be with these pins."""
    after, attempts = registration.pinned_plan().with_pins(pins), registration.attempts()
    names = experiments or after.plan.experiments
    return [record for name in names for record in after.cells(registration.events, attempts, name)]


def changed_pins(
    checkout: Checkout, registration: Registration, given: Sequence[str], is_explained: bool
) -> Pins:
    """With nothing else to explain the deviation, it is about late data of another size."""
    old, late = registration.pinned_plan().pins, of_other_size(checkout, registration)
    changed = [f.subject for f in checkout.findings if f.topic == "pin" and f.code]
    changed += later_arrivals(checkout, registration).changed
    is_halted = any(
        shrink.open_halts(registration.events, name) for name in registration.plan().experiments
    )
    if given or not (changed or is_explained or is_halted):
        late |= short_data(checkout, registration)
    if given:
        changed = [path for text in given for path in pins_named(checkout, old | late, text)]
    elif not (changed or is_explained or is_halted):
        changed = list(late)
    pins = {path: pin_of(checkout, registration.plan(), path) for path in changed}
    if gone := [path for path, pin in pins.items() if not pin]:
        raise BadInput(
            f"{gone[0]} is gone, and the plan needs it. Put it, or what replaces it, there."
        )
    plan = registration.plan()
    require_seals(checkout.study.root, plan, checkout.hasher.listed(pins), plan.data)
    return {
        path: pin
        for path, pin in pins.items()
        if path not in old or pin_digest(pin) != pin_digest(old[path])
    }


def pins_named(checkout: Checkout, pins: Pins, text: str) -> list[str]:
    paths = []
    with suppress(ValueError):  # it is on another drive
        file = os.path.relpath(text, checkout.study.root).replace(os.sep, "/")
        paths = [path for path in pins if covers(path, file)]
    return paths or [known(text, pins, "pinned path")]


def departure(checkout: Checkout, pins: Pins, named: Sequence[str], reason: str) -> Deviated:
    registration, lost = checkout.registration(), lost_files(checkout.evidence)
    plan, old = registration.plan(), registration.pinned_plan().pins
    experiments = [e for e in plan.experiments if e in named or pins.keys() & paths_of(plan, e)]
    # Where nothing shows whom it concerns, it concerns all.
    if lost or pins.keys() & set(plan.locks) or not (pins or named):
        experiments = list(plan.experiments)
    files = sorted(
        {f for path in pins.keys() & old for f in changed_files(path, old[path], pins[path])}
    )
    what = [f"{', '.join(files)} changed after the lock."] if files else []
    what += [
        f"{path} is used at another size than was registered." for path in pins if path not in old
    ]
    what += [f"The ledger's {', '.join(lost)} was lost."] if lost else []
    halted = () if what else experiments
    halts = [halt for name in halted for halt in shrink.open_halts(registration.events, name)]
    what += ["The run went on where the plan stops it."] if halts else []
    return Deviated(
        reason=reason,
        what=" ".join(what) or "A departure from the plan; no pinned file changed.",
        pins=pins,
        dialects=detect_dialects(checkout, plan, pins),
        experiments=experiments,
        questions=[name for name in plan.questions if pins.keys() & code_for(plan, name)],
        lost=lost,
        declines=sorted({halt.experiment for halt in halts}),
        answers=[halt.id for halt in halts],
    )


def changed_files(path: str, old: Pin, new: Pin) -> list[str]:
    is_private = is_unlisted(old) or is_unlisted(new)
    return [path] if is_private else [file for file, _ in old.items() ^ new.items()]


def shrinking(registration: Registration, named: Sequence[str], reason: str) -> Deviated:
    plan = registration.plan()
    names = named or [
        name for name in plan.experiments if shrink.open_halts(registration.events, name)
    ]
    if len(names) != 1:
        why = "Several experiments could be meant" if names else "No slow fit has stopped a run"
        raise Refused(f"{why}. Name the one to shrink with --experiment.")
    name, steps = names[0], plan.experiments[names[0]].shrink
    taken = len(shrink.steps_taken(plan, registration.events, name))
    if taken == len(steps):
        raise Refused(
            f"{name} has no registered shrink step left. Any other change needs `prereg addendum`."
        )
    what = f"{name} took its shrink step {taken + 1}: {steps[taken].name}."
    answers = [halt.id for halt in shrink.open_halts(registration.events, name)]
    return Deviated(
        reason=reason,
        what=what,
        pins={},
        dialects={},
        experiments=[name],
        shrink=taken + 1,
        answers=answers,
    )
