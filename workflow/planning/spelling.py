"""Whether an addendum only says how data are spelled, which costs no standing."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...engine.execution.work import Setup
from ...engine.kinds import kind_of
from ...guard.locks.pins import inputs_of, late_paths
from ...guard.standing.looks import looks_of
from ...guard.standing.reading import columns_behind
from ...guard.standing.registration import Registration
from ...guard.standing.revisions import only_spelling
from ...spec.compiled.depends import definition, experiments_for, questions_for
from ...spec.compiled.joins import with_joined
from ...spec.compiled.names import context_of
from ...spec.compiled.wanted import wanted_columns
from ...spec.errors import BadInput, NotRows
from ...spec.layout import REGISTERED
from ...spec.plan.data import Data
from ...spec.plan.dialect import Dialect
from ...spec.plan.plan import Plan
from ...spec.spelling import name_key
from ..checkout import Checkout
from ..inputs import not_at_hand
from ..late_data import answered_questions, examine, trial_setup, unpinned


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
        found = [q for q in known if q not in faults and reads_the_same(before, after, q)]
    for question in faults:
        entries = definition(plan, question)["data"]
        if (
            hides_no_label(plan, question)
            and is_chosen_unseen(registration, plan, question)
            and all(keeps_every_row(checkout, registration, plan, name) for name in entries)
        ):
            found.append(question)
    return [question for question in known if question in found]


def is_chosen_unseen(registration: Registration, plan: Plan, question: str) -> bool:
    """Tell whether no outcome can have guided the choice among ways to read unreadable data.

    A run off the plan may have tried them out. Another question's result shows how a column
    behaves, and so which type would suit.
    """
    old = registration.plan()
    paths, experiments = inputs_of(old, question), experiments_for(old, question)
    for event in (look.event for look in looks_of(registration)):
        is_off_plan = event is not None and event.tag and event.arm != REGISTERED
        if event and is_off_plan and (event.experiment in experiments or paths & event.data.keys()):
            return False
    retyped = set()
    for name in definition(plan, question)["data"]:
        retyped |= {column for column, _ in types_in(old.data[name]) ^ types_in(plan.data[name])}
    for other in answered_questions(registration) if retyped else ():
        columns = columns_behind(old, other)
        if paths & inputs_of(old, other) and (columns is None or columns & retyped):
            return False
    return True


def types_in(data: Data) -> set[tuple[str, str]]:
    dialects = [data.dialect, *([data.join.dialect] if data.join else [])]
    return {(name_key(name), kind) for each in dialects for name, kind in each.types.items()}


def keeps_every_row(checkout: Checkout, registration: Registration, plan: Plan, entry: str) -> bool:
    """Tell whether the entry has no more rows as it was read before, or with fewer lines cut."""
    from ...engine.data.tables.source import DataSet

    locked, pins = registration.pinned_plan(), unpinned(checkout, registration)
    old, new = locked.plan.data[entry], plan.data[entry]

    def count_rows(data: Data) -> int:
        variant = plan.model_copy(update={"data": plan.data | {entry: data}})
        pinned = replace(locked, plan=variant, any_size=[entry])
        with trial_setup(checkout, registration, pinned, pins) as setup:
            source = DataSet(setup, entry)
            return len(source.rows) + (source.joined.table.height if source.joined else 0)

    def count_with(dialect: Dialect) -> int:
        return count_rows(new.model_copy(update={"dialect": dialect}))

    def count_joined_with(dialect: Dialect) -> int:
        join = new.join and new.join.model_copy(update={"dialect": dialect})
        return count_rows(new.model_copy(update={"join": join}))

    # An earlier addendum may have cut lines while nothing could be counted.
    first = next(each.data[entry] for each in registration.versions() if entry in each.data)
    counts = [*uncut_counts(count_with, first.dialect, new.dialect)]
    if first.join and new.join:
        counts += uncut_counts(count_joined_with, first.join.dialect, new.join.dialect)
    with suppress(BadInput):
        counts.append(count_rows(old))
    try:
        return max(counts, default=0) <= count_rows(new)
    except BadInput:  # they are still unreadable
        return not any(counts)


def uncut_counts(count: Callable[[Dialect], int], old: Dialect, new: Dialect) -> Iterator[int]:
    """Count the rows with no more lines cut than it takes to read the file."""
    for key in ("subheaders", "footer"):
        lines, most = getattr(old, key), getattr(new, key) or 0
        while (lines or 0) < most:
            try:
                yield count(new.model_copy(update={key: lines}))
                break
            except NotRows as refusal:
                lines = (lines or 0) + refusal.lines
            except BadInput:
                lines = (lines or 0) + 1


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
            for source in with_joined(context):
                wanted = wanted_columns(source)
                for name in source.question.start.experiments:
                    old, new = (reader.read(wanted) for reader in readers[name])
                    if not old.means_the_same(new):
                        return False
    return True
