"""`prereg unblind`: pinning the blind data, and going on record that they may be read."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ...engine.data.seals import require_seals
from ...engine.execution.work import Setup
from ...guard.ledger.events import Deviated, Pinned, Unblinded, of_type
from ...guard.locks.pins import paths_behind
from ...guard.recording import Recorder, recording
from ...guard.standing.registration import Registration
from ...guard.study import Study
from ...spec.errors import BadInput, Refused, WrongSize
from ...spec.stored import without
from ..checkout import Checkout, Observer, chosen_questions
from ..collection import log_count, readers_of_samples
from ..departures.deviate import departure
from ..inputs import detect_dialects, files_of, pins_now, require_untouched
from ..late_data import examine, log_meetings
from ..results.paper.renewal import open_renewing
from .counting import blind_samples, log_blind_count
from .opening import absent_paths, blind_entries, blind_setup, log_blind_meetings
from .review import entries_read

EARLY = (
    'To unblind all the same, first go on record with `prereg deviate --reason "..."`. To also '
    'end the collection here, run `prereg unblind --stop-short "REASON"` instead.'
)


def unblind(
    study: Study,
    approve: Callable[[list[str]], bool],
    observer: Observer,
    stop_short: str | None = None,
) -> list[str]:
    """Give the paths that were unblinded: none, if that had been done. `approve` is shown them.

    `stop_short` is the reason for pinning data that are not of their size, as one deviation.
    """
    if stop_short is not None and not stop_short.strip(". "):
        raise BadInput('Say why, as `--stop-short "REASON"`. It goes on record for reviewers.')
    with open_renewing(study, observer) as checkout:
        checkout.require_sound("unblind")
        registration = checkout.registration()
        plan, entries = registration.plan(), blind_entries(checkout, registration)
        if not entries:
            if not of_type([*registration.apart, *registration.events], Unblinded):
                raise BadInput("Nothing is blind: no entry of `data` in the plan has `blind`.")
            checkout.restore()
            return []
        paths = sorted({path for name in entries for path in plan.data[name].paths()})
        checkout.restore()
        with recording(study, checkout.evidence, "unblind") as recorder:
            registration.events = recorder.events
            unfinished = unfinished_data(checkout, registration, recorder, entries)
            if stop_short:
                require_only_short(checkout, registration, unfinished)
            else:
                for name in [name for name in unfinished if not has_deviated(registration, name)]:
                    raise BadInput(f"Nothing was unblinded. {unfinished[name]}\n{EARLY}")
            if not approve(paths):
                raise Refused("Nothing was unblinded.")
            listings = {path: checkout.hasher.listing(path) for path in paths}
            require_untouched(checkout, files_of(checkout, listings), "Nothing was unblinded.")
            log_blind_meetings(checkout, registration, recorder, entries, is_unblinding=True)
            opened = replace(checkout, unblinded=paths)
            left_open = {path for name in unfinished for path in plan.data[name].paths()}
            if stop_short:  # first, so that no crash leaves them unblinded and free to grow
                pins = pins_now(opened, plan, sorted(left_open))
                recorder.log(departure(opened, pins, [], stop_short.strip()))
            recorder.log(Unblinded(paths=paths))
            log_meetings(opened, registration, recorder, paths)
            pin_complete(opened, registration, recorder, sorted(set(paths) - left_open))
    return paths


def require_only_short(
    checkout: Checkout, registration: Registration, unfinished: Collection[str]
) -> None:
    """Refuse to stop short where nothing is short, or a fault is still free to mend."""
    if not unfinished:
        raise BadInput("Nothing was unblinded. The data are complete: leave out `--stop-short`.")
    with blind_setup(checkout, registration) as setup:
        for name in unfinished:
            for fault in lasting_faults(setup, name):
                raise BadInput(f"Nothing was unblinded. {fault}")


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


def unfinished_data(
    checkout: Checkout, registration: Registration, recorder: Recorder, entries: Sequence[str]
) -> dict[str, str]:
    """Say by entry why it cannot be analysed yet. Raises for data that are absent or unreadable."""
    from ...engine.data.tables.source import DataSet

    plan, unfinished = registration.plan(), {}
    for name in entries:
        for path in absent_paths(checkout, plan.data[name]):
            raise BadInput(f"Nothing was unblinded: {path} has not arrived. Put it there.")
    with blind_setup(checkout, registration) as setup:
        require_seals(setup.root, setup.plan, setup.pins, entries)
        for name in entries:
            try:
                DataSet(replace(setup, any_size=()), name)
            except WrongSize as error:
                unfinished[name] = str(error)
            except BadInput as error:
                raise BadInput(f"Nothing was unblinded. {error}") from error
            for fault in lasting_faults(setup, name):
                unfinished.setdefault(name, fault)
    for sample in blind_samples(checkout, registration):
        count = log_blind_count(checkout, registration, recorder, sample)
        for name in entries:
            if count and plan.data[name].path in paths_behind(plan, sample):
                unfinished[name] = f"Still collecting {sample}: {count}."
    return unfinished


def lasting_faults(shuffled: Setup, entry: str) -> list[str]:
    """Word, from the shuffled data, each fault that the true ones have too. It is free to mend."""
    plan = shuffled.plan
    questions = [q for q in chosen_questions(plan, []) if entry in entries_read(plan, [q])]
    faults = examine(shuffled, questions).faults
    lasting = examine(replace(shuffled, shuffles={}), faults).faults
    return [str(faults[question]) for question in lasting]


def has_deviated(registration: Registration, entry: str) -> bool:
    """Tell whether a departure is on record for every experiment that reads the entry."""
    specs = registration.plan().experiments
    named = {name for e in of_type(registration.events, Deviated) for name in e.experiments}
    readers = {name for name, spec in specs.items() if entry in spec.data_names()}
    return bool(named) and readers <= named
