"""`prereg unblind`: pinning the blind data, and going on record that they may be read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...engine.data.seals import require_seals
from ...engine.execution.work import Shuffle
from ...guard.ledger.events import Pinned, Unblinded, of_type
from ...guard.locks.pins import paths_behind
from ...guard.recording import Recorder, recording
from ...guard.standing.registration import Registration
from ...guard.study import Study
from ...spec.errors import BadInput, Refused
from ...spec.stored import without
from ..checkout import Checkout, Observer
from ..collection import log_count, readers_of_samples
from ..inputs import detect_dialects, files_of, pins_now, require_untouched
from ..late_data import log_meetings
from ..results.paper.renewal import open_renewing
from .opening import absent_paths, blind_entries, blind_setup, log_blind_meetings


def unblind(study: Study, approve: Callable[[list[str]], bool], observer: Observer) -> list[str]:
    """Give the paths that were unblinded: none, if that had been done. `approve` is shown them."""
    with open_renewing(study, observer) as checkout:
        checkout.require_sound("unblind")
        registration = checkout.registration()
        plan, entries = registration.plan(), blind_entries(checkout, registration)
        if not entries:
            if not of_type([*registration.apart, *registration.events], Unblinded):
                raise BadInput("Nothing is blind: no entry of `data` in the plan has `blind`.")
            checkout.restore()
            return []
        require_complete(checkout, registration, entries)
        paths = sorted({path for name in entries for path in plan.data[name].paths()})
        if not approve(paths):
            raise Refused("Nothing was unblinded.")
        listings = {path: checkout.hasher.listing(path) for path in paths}
        require_untouched(checkout, files_of(checkout, listings), "Nothing was unblinded.")
        checkout.restore()
        with recording(study, checkout.evidence, "unblind") as recorder:
            registration.events = recorder.events
            log_blind_meetings(checkout, registration, recorder, entries, is_unblinding=True)
            recorder.log(Unblinded(paths=paths))
            opened = replace(checkout, unblinded=paths)
            log_meetings(opened, registration, recorder, paths)
            pin_complete(opened, registration, recorder, paths)
    return paths


def pin_complete(
    opened: Checkout, registration: Registration, recorder: Recorder, paths: Sequence[str]
) -> None:
    """Pin the data, but for those that a sample with a `size` still fills."""
    plan = registration.plan()
    pins = pins_now(opened, plan, paths)
    for sample in readers_of_samples(plan):
        behind = paths_behind(plan, sample)
        if set(behind).isdisjoint(paths):
            continue
        try:
            count = log_count(opened, registration, recorder, sample)
        except BadInput:  # `run` says what is wrong with them
            pins = without(pins, behind)
            continue
        if count:
            pins = without(pins, behind)
            opened.observer.notice(f"Still collecting {sample}: {count}. It is not pinned yet.")
    if pins:
        recorder.log(Pinned(pins=pins, dialects=detect_dialects(opened, plan, pins)))


def require_complete(
    checkout: Checkout, registration: Registration, entries: Sequence[str]
) -> None:
    """Refuse data that could not be analysed, since it would cost the standing to mend them."""
    from ...engine.data.tables.source import DataSet

    for name in entries:
        for path in absent_paths(checkout, registration.plan().data[name]):
            raise BadInput(f"Nothing was unblinded: {path} has not arrived. Put it there.")
    with blind_setup(checkout, registration) as setup:
        require_seals(setup.root, setup.plan, setup.pins, entries)
        # With the true number of each value, by which `only` may select.
        shuffles = {name: Shuffle(each.columns) for name, each in setup.shuffles.items()}
        sized = replace(setup, any_size=(), shuffles=shuffles)
        try:
            for name in entries:
                DataSet(sized, name)
        except BadInput as error:
            raise BadInput(f"Nothing was unblinded. {error}") from error
