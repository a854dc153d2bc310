"""The fits that an arm will make, as far as the plan and the slots' sizes decide them."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ..grid import Planned
from ..simulation.policies import fixed_events
from ..timeline import Window


class Refit(NamedTuple):
    position: int
    pool: Hashable  # equal for equal rows, given the stream, model, ratio and seed


def refits(cell: Planned, window: Window) -> Iterator[Refit]:
    """The arm's refits in one window. If its policy reacts, all that it could make."""
    factors, slots = cell.factors, len(window.test)
    events = fixed_events(factors, slots)
    # Any selector but the random one depends on the models that came before.
    arm = (cell.cell.experiment, factors._replace(seed=0, model=""), window.key)
    chooser = None if factors.selector == "random" else arm
    pool = fitted = ()
    for position in range(1 + factors.delay, slots) if factors.budget else ():
        slot = window.test[position - 1 - factors.delay]
        if trained(cell, *(quota := factors.quota(slot))):
            pool += ((slot.rows, quota),)
        if pool != fitted and (events is None or position in events):
            fitted = pool
            yield Refit(position, (window.initial, chooser, pool))


def trained(cell: Planned, reserved: int, selected: int) -> bool:
    if cell.experiment.calibration_in_pool:
        return bool(reserved or selected)
    return bool(selected) and not cell.factors.selected_calibrate(cell.experiment)


def is_fixed(cell: Planned) -> bool:
    factors = cell.factors
    return factors.policy == "never" or (factors.policy, factors.selector) == ("periodic", "random")


def distinct_fits(cells: list[Planned]) -> tuple[int, bool]:
    """How many different fits the cells make, and whether that is exact or an upper bound."""
    fits, pools, numbers = set(), {}, {}
    for cell in cells:
        factors, model = cell.factors, (cell.source.key, repr(cell.recipe))
        if (arm := factors._replace(seed=0, model="")) not in pools:
            pools[arm] = [numbers.setdefault(pool, len(numbers)) for pool in drawn_pools(cell)]
        fits.update((model, factors.seed, pool) for pool in pools[arm])
        if factors.split == "time":
            fits.update((model, window.initial) for window in cell.timeline.windows)
    return len(fits), all(map(is_fixed, cells))


def drawn_pools(cell: Planned) -> Iterator[Hashable]:
    for window in cell.timeline.windows:
        if cell.factors.split != "time":
            yield window.key
        yield from (refit.pool for refit in refits(cell, window))
