"""How far a sample with a `size` has come while its data are blind.

People are counted with the blind columns shuffled. An interim decides on their true values, and
nothing but its decision leaves here.
"""

from contextlib import suppress
from dataclasses import replace

from ...engine.execution.work import Setup
from ...guard.ledger.events import Counted
from ...guard.locks.pins import paths_behind
from ...guard.recording import Recorder
from ...guard.standing.counts import counts_of
from ...guard.standing.registration import Registration
from ...spec.errors import BadInput
from ..checkout import Checkout
from ..collection import (
    HeadCount,
    is_blind,
    queues_of,
    readers_of_samples,
    require_readable,
    rows_in,
    tally,
    with_interims,
)
from .opening import blind_setup


def blind_samples(checkout: Checkout, registration: Registration) -> list[str]:
    plan = registration.plan()
    return [name for name in readers_of_samples(plan) if is_blind(checkout, plan, name)]


def stopped_at(registration: Registration, sample: str) -> int:
    """Give the size at which a blind interim said to stop, or 0. No later edit takes that back."""
    stops = [event.stopped_at for event in counts_of(registration, sample) if event.is_blind]
    return next(filter(None, stops), 0)


def stop_in_words(size: int) -> str:
    return f"the analysis at {size:,} says stop: run `prereg unblind`"


def blind_counts(checkout: Checkout, registration: Registration) -> dict[str, HeadCount | None]:
    """Count for `status`, which makes no interim. Data that cannot be counted give None."""
    counts = {}
    for sample in blind_samples(checkout, registration):
        counts[sample] = None
        with blind_setup(checkout, registration) as setup, suppress(BadInput):
            counts[sample] = with_interims(registration, sample, people_in(setup, sample))
    return counts


def people_in(setup: Setup, sample: str) -> int:
    if not setup.pins.keys() >= set(paths_behind(setup.plan, sample)):
        return 0
    return max(queue.people for queue in queues_of(setup.plan, sample, rows_in(setup)).values())


def log_blind_count(
    checkout: Checkout, registration: Registration, recorder: Recorder, sample: str
) -> HeadCount | None:
    """Make the interims that are due, and put them on record. Give the count if more must come."""
    if stopped_at(registration, sample):
        return None
    with blind_setup(checkout, registration) as shuffled:
        people = people_in(shuffled, sample)
        if not people:
            return with_interims(registration, sample, 0)
        event = on_true_values(checkout, registration, shuffled, sample)
    is_complete, event.people = event.is_complete, people
    if event.first_told or event.stopped_at:
        recorder.log(event)
    return None if is_complete else with_interims(registration, sample, people)


def on_true_values(
    checkout: Checkout, registration: Registration, shuffled: Setup, sample: str
) -> Counted:
    try:
        event, _ = tally(checkout, registration, replace(shuffled, shuffles={}), sample)
    except BadInput:  # its words may quote a true value
        require_readable(shuffled, readers_of_samples(shuffled.plan)[sample])
        raise BadInput(
            f"The true data of {sample} cannot be analysed, and the cause is not shown while they "
            "are blind. Shuffled, they can be. Have someone who is not blind check those columns."
        ) from None
    return replace(event, data=dict.fromkeys(event.data, ""), is_blind=True)
