"""What cells have printed: stored logs, and the output of those that run."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from ...guard.ledger.events import Attempt, Failed, Started, Watched, of_type
from ...guard.ledger.publish import Archive
from ...guard.ledger.reading import Ledger, read_history, read_ledger
from ...guard.study import Study
from ...spec.compiled.depends import experiments_for
from ...spec.errors import BadInput
from ...spec.layout import PILOT, REGISTERED
from ...spec.load import load_plan
from ...spec.plan.cells import Cell, cells_of
from ..checkout import Observer, known
from ..departures.set_aside import Choice, with_factors
from ..running.live import is_running
from .tails import Tails, key_of
from .withheld import opened_logs

POLL_SECONDS = 0.2
ABSENT = "[Its log is not in this checkout. Logs stay out of git, with whoever ran the cell.]\n"
NOT_YET = "[Its log is withheld. It can be shown once the run has ended.]\n"


class Printed(NamedTuple):
    attempt: Attempt
    content: bytes


def logs(study: Study, choice: Choice, observer: Observer, *, follow: bool) -> Iterator[Printed]:
    """Of each cell's last attempt. One that runs gives a piece whenever it has printed more."""
    history = read_history(study, study.git.head())
    ledger, archive = read_ledger(study, history), Archive(study, history)
    attempts = last_attempts(ledger)
    is_chosen = chooser(study, attempts, choice)
    withheld: dict[bytes, Failed] = {}
    with closing(Tails(study, ledger)) as tails:
        while True:
            goes_on = is_running(study)  # asked first, so that a run's last events are not missed
            for attempt in filter(is_chosen, [*attempts, *tails.new_attempts()]):
                withheld.pop(key_of(attempt), None)  # a later attempt has taken its place
                if isinstance(attempt, Started):
                    tails.add(attempt)
                elif rest := tails.end(attempt):
                    yield Printed(*rest)
                elif isinstance(attempt, Failed) and attempt.withheld_log:
                    withheld[key_of(attempt)] = attempt
                else:
                    yield from stored(archive, attempt)
            yield from (Printed(*piece) for piece in (tails.read() if goes_on else ()))
            if not (follow and goes_on):
                break
            attempts = []
            time.sleep(POLL_SECONDS)
    if goes_on:  # the run holds the record, so the look could not be added to it
        yield from (Printed(attempt, NOT_YET.encode()) for attempt in withheld.values())
        return
    for attempt, log in opened_logs(study, list(withheld.values()), observer):
        yield Printed(attempt, log or ABSENT.encode())


def last_attempts(ledger: Ledger) -> list[Attempt]:
    """A registered attempt takes the place of a pilot's. A post-hoc arm has its own."""
    last = {
        (REGISTERED if e.arm == PILOT else e.arm, Cell(e.experiment, e.factors).key): e
        for e in of_type(ledger.events(), Attempt)
        if not isinstance(e, Watched)
    }
    return list(last.values())


def stored(archive: Archive, attempt: Attempt) -> Iterator[Printed]:
    for path in (path for path in attempt.files if path.endswith(".log")):
        yield Printed(attempt, archive.find({path: attempt.files[path]}).get(path, ABSENT.encode()))


def chooser(study: Study, attempts: Sequence[Attempt], choice: Choice) -> Callable[[Attempt], bool]:
    cells = [Cell(attempt.experiment, attempt.factors) for attempt in attempts]
    names = {cell.experiment: [cell.experiment] for cell in cells}
    with suppress(BadInput):  # a mistake in a draft is no reason to hide the log that led to it
        plan = load_plan(study.plan_files())
        cells += [cell for name in plan.experiments for cell in cells_of(plan, name)]
        names |= {name: experiments_for(plan, name) for name in plan.questions}
        names |= {name: [name] for name in plan.experiments}
    if choice.experiment:
        wanted = names[known(choice.experiment, names, "experiment or question")]
        cells = [cell for cell in cells if cell.experiment in wanted]
    keys = {cell.key for cell in with_factors(cells, choice.factors)}
    if choice.factors and not keys:
        raise BadInput("No cell has these factors. Check the values after --cell against the plan.")
    is_any = not (choice.experiment or choice.factors)
    return lambda attempt: is_any or Cell(attempt.experiment, attempt.factors).key in keys
