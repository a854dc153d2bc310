"""Opening blind data with their blind columns shuffled, and what goes on record of that.

To every other command they are absent: see `inputs.pin_of`. A digest of the true file would let
the allocation be found by trial, so the ledger gets none.
"""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...engine.execution.work import Setup, Shuffle
from ...guard.check.snapshots import POINTER
from ...guard.files import write_whole
from ...guard.ledger.events import MetBlind, of_type
from ...guard.recording import Recorder
from ...guard.standing.registration import Registration
from ...spec.compiled.depends import experiments_for
from ...spec.digest import digest_of
from ...spec.errors import BadInput
from ...spec.plan.data import Data
from ...spec.spelling import name_key
from ..checkout import Checkout
from ..inputs import setup_for
from ..late_data import unpinned


def blind_entries(checkout: Checkout, registration: Registration) -> list[str]:
    plan = registration.plan()
    paths = checkout.blind(plan)
    return [name for name, data in plan.data.items() if paths.intersection(data.paths())]


def open_tables(checkout: Checkout, registration: Registration, questions: list[str]) -> list[str]:
    """Name the tables that are not blind, and that these questions read beside a blind one."""
    plan, blind = registration.plan(), blind_entries(checkout, registration)
    found = []
    for question in questions:
        specs = [plan.experiments[name] for name in experiments_for(plan, question)]
        tables = [spec.data_names()[0] for spec in specs if spec.rows_are_data]
        if set(tables).intersection(blind):
            found += [name for name in tables if name not in blind]
    return list(dict.fromkeys(found))


def absent_paths(checkout: Checkout, data: Data) -> list[str]:
    listings = {path: checkout.hasher.listing(path) for path in data.paths()}
    return [path for path, files in listings.items() if not files or POINTER in files.values()]


def with_stand_in(checkout: Checkout, data: Data) -> Data:
    """Put the entry's `stand_in` in the place of the first of its files that is absent."""
    absent = absent_paths(checkout, data)
    if not (absent and data.stand_in):
        return data
    if data.join and absent[0] != data.path:
        join = data.join.model_copy(update={"path": data.stand_in})
        return data.model_copy(update={"join": join, "sha256": None})
    return data.model_copy(update={"path": data.stand_in, "sha256": None})


def blind_columns(registration: Registration, entry: str) -> set[str]:
    """Name all that any lock made blind in its files, however an entry has renamed them."""
    data = registration.plan().data[entry]
    entries = [each for plan in registration.versions() for each in plan.data.values()]
    entries = [each for each in entries if set(each.paths()) & set(data.paths())]
    names = {name for each in entries for name in each.blind}
    for each in [*entries, data]:
        for pair in each.renamed_columns().items():
            if set(map(name_key, pair)) & set(map(name_key, names)):
                names.update(pair)
    return names


@contextmanager
def blind_setup(
    checkout: Checkout, registration: Registration, *, is_review: bool = False
) -> Iterator[Setup]:
    """Give the locked plan with those of its blind data that are here, at any size."""
    locked = registration.pinned_plan()
    entries, pins, shuffles = dict(locked.plan.data), {}, {}
    reviews = [e for e in of_type(registration.events, MetBlind) if e.is_review and not e.stand_in]
    for name in blind_entries(checkout, registration):
        real = entries[name]
        data = entries[name] = with_stand_in(checkout, real) if is_review else real
        if absent_paths(checkout, data):
            continue
        pins |= {path: checkout.hasher.listing(path) for path in data.paths()}
        is_dummy = data.paths() == [real.stand_in]
        counted = [event.people for event in reviews if set(event.paths) & set(data.paths())]
        columns = () if is_dummy else blind_columns(registration, name)
        shuffles[name] = Shuffle(columns, counted if is_review else ())
    if is_review:
        here = locked.pins | unpinned(checkout, registration)
        for name in open_tables(checkout, registration, list(locked.plan.questions)):
            if here.keys() >= set(entries[name].paths()):
                pins |= {path: here[path] for path in entries[name].paths()}
                shuffles[name] = Shuffle((), ())
    plan = locked.plan.model_copy(update={"data": entries})
    opened = replace(locked.with_pins(pins), plan=plan, any_size=[*locked.any_size, *shuffles])
    with setup_for(checkout, opened, registration.dialects()) as setup:
        yield replace(setup, shuffles=shuffles)


def log_blind_meetings(
    checkout: Checkout,
    registration: Registration,
    recorder: Recorder,
    entries: Collection[str],
    *,
    is_review: bool = False,
    is_unblinding: bool = False,
) -> None:
    """Put on record which of these blind data are here, and whether they have been corrected."""
    with blind_setup(checkout, registration, is_review=is_review) as setup:
        for name in [name for name in entries if name in setup.shuffles]:
            paths = registration.plan().data[name].paths()
            event = MetBlind(paths=paths, is_review=is_review, is_unblinding=is_unblinding)
            earlier = [e for e in of_type(recorder.events, MetBlind) if e.paths == paths]
            if setup.plan.data[name].paths() != paths:
                event.stand_in = str(setup.plan.data[name].stand_in)
            else:
                compare(checkout, setup, name, event, earlier)
            repeats = [e for e in earlier if e.tag_id == recorder.writer.opening.tag_id]
            if event.is_corrected or facts(event) not in map(facts, repeats):
                recorder.log(event)


def facts(event: MetBlind) -> tuple:
    return event.rows, event.digest, event.stand_in, event.is_review, event.is_unblinding


def compare(
    checkout: Checkout, setup: Setup, entry: str, event: MetBlind, earlier: list[MetBlind]
) -> None:
    """Fill in the event. The digests of whole rows stay under `.git`, as for other late data."""
    import numpy as np

    from ...engine.data.tables.contents import row_digests, unordered
    from ...engine.data.tables.source import DataSet

    # An addendum that only reads the files otherwise corrects no row.
    data = setup.plan.data[entry]
    reading = digest_of([data.paths(), data.rename, data.dialect.model_dump(mode="json")])[:24]
    try:
        source = DataSet(setup, entry)
        whole, in_sight = row_digests(source)
    except BadInput:
        return
    event.rows, event.people, event.digest = len(whole), source.people, unordered(in_sight)
    file = checkout.study.common / "tables" / f"blind-{reading}.npy"
    if file.exists():
        then = np.load(file)
        event.is_corrected = len(whole) < len(then) or not np.isin(then, whole).all()
    elif read := [each for each in earlier if each.digest]:  # in another clone
        event.is_corrected = event.rows <= read[-1].rows and event.digest != read[-1].digest
    packed = io.BytesIO()
    np.save(packed, whole)
    write_whole(file, packed.getvalue())
