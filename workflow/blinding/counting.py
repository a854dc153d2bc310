"""How far a sample with a `size` has come while its data are blind. No interim is made."""

from contextlib import suppress

from ...guard.locks.pins import paths_behind
from ...guard.standing.registration import Registration
from ...spec.errors import BadInput
from ..checkout import Checkout
from ..collection import HeadCount, is_blind, queues_of, readers_of_samples, rows_in, with_interims
from .opening import blind_setup


def blind_counts(checkout: Checkout, registration: Registration) -> list[HeadCount]:
    """Count with the blind columns shuffled, so that no count follows from their true values."""
    plan, counts = registration.plan(), []
    for sample in readers_of_samples(plan):
        if not is_blind(checkout, plan, sample):
            continue
        with blind_setup(checkout, registration) as setup, suppress(BadInput):
            people = 0
            if setup.pins.keys() >= set(paths_behind(plan, sample)):
                queues = queues_of(plan, sample, rows_in(setup))
                people = max(queue.people for queue in queues.values())
            counts.append(with_interims(registration, sample, people))
    return counts
