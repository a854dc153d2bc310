"""Data that arrive after the lock: what is put on record of them, and when they are pinned."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..engine.data.seals import broken_seals
from ..engine.execution.work import Setup
from ..engine.kinds import kind_of
from ..guard.check.snapshots import POINTER
from ..guard.files import content_digest
from ..guard.ledger.events import Met, TableDigests, Wrote, of_type
from ..guard.locks.pins import Pins, inputs_of, late_paths, pin_digest
from ..guard.recording import Recorder
from ..guard.standing.looks import looks_of
from ..guard.standing.matching import column_key
from ..guard.standing.registration import PinnedPlan, Registration
from ..guard.standing.revisions import only_spelling
from ..spec.compiled.depends import definition, experiments_for, questions_for
from ..spec.compiled.names import context_of
from ..spec.compiled.wanted import wanted_columns
from ..spec.errors import BadInput, WrongSize
from ..spec.layout import REGISTERED, results_folder
from ..spec.loading.tree import PlanMistake
from ..spec.plan.plan import Plan
from ..spec.stored import without
from .checkout import Checkout
from .inputs import add_schemas, detect_dialects, not_at_hand, pin_of, setup_for

SPELLING = (
    "Leave the file as it is. If it is only spelled otherwise than the plan expects, an addendum "
    "that sets its `dialect` or `rename` costs no standing, unless it adds to `missing`."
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


def meetings(checkout: Checkout, registration: Registration) -> Iterator[Met]:
    """An event for each entry of late data, as it is now."""
    if not registration.locks or not (pins := unpinned(checkout, registration)):
        return
    locked, earlier = registration.pinned_plan(), of_type(registration.events, Met)
    with trial_setup(checkout, registration, locked, pins) as setup:
        for name, entry in locked.plan.data.items():
            if data := {path: pin_digest(pins[path]) for path in entry.paths() if path in pins}:
                files = [setup.root / file for path in data for file in setup.pins[path]]
                size, table = (
                    sum(file.stat().st_size for file in files),
                    table_digests(setup, name, registration),
                )
                unread = [e for e in earlier if not e.table and e.entry == name and e.data != data]
                grown = [e.id for e in unread if starts_with(files, e)]
                yield Met(entry=name, data=data, size=size, table=table, extends=grown)


def starts_with(files: Sequence[Path], earlier: Met) -> bool:
    if len(files) != 1:
        return False
    with open(files[0], "rb") as file:
        return content_digest(file.read(earlier.size)) in earlier.data.values()


def table_digests(setup: Setup, entry: str, registration: Registration) -> dict:
    """Empty where the entry cannot be read as a table."""
    from ..engine.data.tables.contents import contents_of

    sizes = {look.table["rows"] for look in looks_of(registration) if look.table}
    try:
        whole = contents_of(setup, entry)
        columns = {column_key(name): digest for name, digest in whole.columns.items()}
        starts = {
            str(n): contents_of(setup, entry, n).digest for n in sorted(sizes) if 0 < n < whole.rows
        }
        return {
            **TableDigests(rows=whole.rows, digest=whole.digest, columns=columns, starts=starts)
        }
    except BadInput:
        return {}


def log_meetings(checkout: Checkout, registration: Registration, recorder: Recorder) -> None:
    """Each version goes on record once under a lock, whatever then becomes of the run."""
    tag_id = recorder.writer.opening.tag_id
    known = [(e.entry, e.data) for e in of_type(recorder.events, Met) if e.tag_id == tag_id]
    for event in list(meetings(checkout, registration)):
        if (event.entry, event.data) not in known:
            recorder.log(event)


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
    if read & broken.keys() or not any(setup.plan.data[name].may_arrive_later() for name in read):
        return error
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


def respelled(
    checkout: Checkout, registration: Registration, plan: Plan, questions: Sequence[str]
) -> list[str]:
    """Those whose data an addendum only spells anew: they were unreadable, or read the same."""
    if not registration.locks:
        return []
    locked, pins = registration.pinned_plan(), unpinned(checkout, registration)
    old = replace(locked, any_size=list(locked.plan.data))
    known = [q for q in questions if q in old.plan.questions and old.plan.questions[q].is_defined]
    known = [q for q in known if only_spelling(definition(old.plan, q), definition(plan, q))]
    known = [q for q in known if not not_at_hand(checkout, old.pins | pins, inputs_of(plan, q))]
    with (
        trial_setup(checkout, registration, old, pins) as before,
        trial_setup(checkout, registration, replace(old, plan=plan), pins) as after,
    ):
        # A choice that the lock did not ask for stops no run, so it leaves nothing unreadable.
        on_time = [q for q in known if not inputs_of(old.plan, q) & late_paths(old.plan)]
        faults = examine(before, known, [*on_time, *answered_questions(registration)]).faults
        return [
            q
            for q in known
            if (hides_no_label(plan, q) if q in faults else reads_the_same(before, after, q))
        ]


def hides_no_label(plan: Plan, question: str) -> bool:
    """To rename a label that the question names would undo what it says of those rows."""
    whole = definition(plan, question)
    entries = [plan.data[name] for name in whole["data"]]
    text = json.dumps(
        [whole["questions"], whole["constants"], [e.only for e in entries]], ensure_ascii=False
    )
    labels = (old for entry in entries for each in entry.renamed_labels().values() for old in each)
    return not any(re.search(f"""['"]{re.escape(str(old))}['"]""", text) for old in labels)


def reads_the_same(before: Setup, after: Setup, question: str) -> bool:
    specs = {name: after.plan.experiments[name] for name in experiments_for(after.plan, question)}
    if not all(spec.rows_are_data for spec in specs.values()):
        return False
    readers = {
        name: [kind_of(specs[name]).Reader(s, name) for s in (before, after)] for name in specs
    }
    for root in questions_for(after.plan, question):
        for context in context_of(after.plan, root).with_parts():
            wanted = wanted_columns(context)
            for name in context.question.experiments:
                old, new = (reader.read(wanted) for reader in readers[name])
                if not old.means_the_same(new):
                    return False
    return True
