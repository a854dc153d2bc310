"""Data that arrive after the lock: what is put on record of them, and when they are pinned."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..engine.data.seals import broken_seals
from ..engine.execution.work import Setup
from ..guard.check.snapshots import POINTER
from ..guard.files import content_digest
from ..guard.ledger.events import Met, Wrote, of_type
from ..guard.locks.pins import Pins, late_paths, pin_digest
from ..guard.recording import Recorder
from ..guard.standing.registration import PinnedPlan, Registration
from ..spec.compiled.depends import experiments_for
from ..spec.errors import BadInput, WrongSize
from ..spec.layout import REGISTERED, results_folder
from ..spec.loading.tree import PlanMistake
from ..spec.stored import without
from .checkout import Checkout
from .inputs import add_schemas, detect_dialects, pin_of, setup_for
from .seen_tables import table_digests

SPELLING = (
    "Leave the file as it is. If it is only spelled otherwise than the plan expects, an addendum "
    "that sets its `dialect` or `rename` costs no standing, if it keeps every row and value."
)
OTHER_SIZE = (
    "It is not pinned yet, and may still grow. To analyse it at this size, go on record with "
    '`prereg deviate --reason "..."`.'
)


def unpinned(checkout: Checkout, registration: Registration) -> Pins:
    """The late data that are here now, and have no pin yet."""
    locked = registration.pinned_plan()
    pins = {
        path: pin_of(checkout, locked.plan, path)
        for path in sorted(late_paths(locked.plan) - locked.pins.keys())
    }
    here = {path: pin for path, pin in pins.items() if pin and POINTER not in pin.values()}
    # A file that is not the sealed one can never be analysed, so it has not arrived.
    broken = broken_seals(checkout.study.root, locked.plan, checkout.hasher.listed(here))
    return without(here, [str(locked.plan.data[name].path) for name, _ in broken])


@contextmanager
def trial_setup(
    checkout: Checkout, registration: Registration, locked: PinnedPlan, pins: Pins
) -> Iterator[Setup]:
    """As it would be with these pins."""
    dialects = registration.dialects() | detect_dialects(checkout, locked.plan, pins)
    with setup_for(checkout, locked.with_pins(pins), dialects) as setup:
        yield setup


def meetings(
    checkout: Checkout, registration: Registration, paths: Collection[str], only: Pins | None = None
) -> Iterator[Met]:
    """An event for each entry of late data with one of these paths, as it is now.

    `only` narrows a path to some of its files.
    """
    pins = unpinned(checkout, registration) if registration.locks else {}
    pins |= {path: files for path, files in (only or {}).items() if path in pins}
    if pins.keys().isdisjoint(paths):
        return
    locked, earlier = registration.pinned_plan(), of_type(registration.events, Met)
    with trial_setup(checkout, registration, locked, pins) as setup:
        for name, entry in locked.plan.data.items():
            data = {path: pin_digest(pins[path]) for path in entry.paths() if path in pins}
            if not data.keys().isdisjoint(paths):
                files = [setup.root / file for path in data for file in setup.pins[path]]
                size, table = (
                    sum(file.stat().st_size for file in files),
                    table_digests(checkout.study, setup, name, registration),
                )
                unread = [e for e in earlier if not e.table and e.entry == name and e.data != data]
                grown = [e.id for e in unread if starts_with(files, e)]
                yield Met(entry=name, data=data, size=size, table=table, extends=grown)


def starts_with(files: Sequence[Path], earlier: Met) -> bool:
    if len(files) != 1:
        return False
    with open(files[0], "rb") as file:
        return content_digest(file.read(earlier.size)) in earlier.data.values()


def log_meetings(
    checkout: Checkout,
    registration: Registration,
    recorder: Recorder,
    paths: Collection[str],
    *,
    was_refused: bool = False,
) -> None:
    """Each version goes on record once under a lock, whatever then becomes of the run."""
    tag_id = recorder.writer.opening.tag_id
    met = [event for event in of_type(recorder.events, Met) if event.tag_id == tag_id]
    known = [(event.entry, event.data) for event in met if was_refused or not event.was_refused]
    for event in list(meetings(checkout, registration, paths)):
        if (event.entry, event.data) not in known:
            recorder.log(replace(event, was_refused=was_refused))


class Examined(NamedTuple):
    faults: dict[str, BadInput]  # by question
    dialects: dict[str, dict]  # with the schemas of the tables that were read


def examine(setup: Setup, questions: Iterable[str], settled: Collection[str] = ()) -> Examined:
    """Find what `lock` would have refused of each question, had it had these data.

    Of what the data leave open, it asks what a `dialect` can settle, and nothing of the `settled`.
    """
    from ..engine.design import review

    examined = Examined({}, {})
    for question in questions:
        try:
            found = review(setup, [question])
        except BadInput as error:
            examined.faults[question] = error
            continue
        choices = [choice for choice in found.choices if choice.is_of_spelling]
        if choices and question not in settled:
            examined.faults[question] = PlanMistake(choices[0].location, choices[0].message)
        add_schemas(examined.dialects, found.tables.values())
    return examined


def answered_questions(registration: Registration) -> list[str]:
    """List those with a registered result, which has settled how their data are read."""
    written = {event.folder for event in of_type(registration.events, Wrote)}
    return [q for q in registration.plan().questions if results_folder(REGISTERED, q) in written]


def with_way_out(setup: Setup, question: str, error: BadInput) -> BadInput:
    specs = (setup.plan.experiments[name] for name in experiments_for(setup.plan, question))
    read = {name for spec in specs if not spec.rows_vary for name in spec.data_names()}  # by us
    broken = dict(broken_seals(setup.root, setup.plan, setup.pins))
    paths = {path for name in read for path in setup.plan.data[name].paths()}
    if read & setup.shuffles.keys():  # blind data may simply be corrected
        return error
    if read & broken.keys() or paths.isdisjoint(late_paths(setup.plan)):
        return error
    files = sorted(file for path in paths for file in setup.pins.get(path, ()))
    for file in files:
        if not (setup.root / file).stat().st_size:
            return BadInput(f"{file} is empty. Save its data there, or remove it.")
    return BadInput(f"{error}\n{OTHER_SIZE if isinstance(error, WrongSize) else SPELLING}")


def of_other_size(checkout: Checkout, registration: Registration) -> Pins:
    """The late data that `run` has met as they are now, at another size than registered."""
    plan, pins = registration.plan(), unpinned(checkout, registration)
    return {
        path: pins[path]
        for met in of_type(registration.events, Met)
        if met.table and met.entry in plan.data and (sizes := plan.data[met.entry].sizes())
        if not sizes[0] <= met.table["rows"] <= sizes[-1]
        for path, digest in met.data.items()
        if path in pins and pin_digest(pins[path]) == digest
    }
