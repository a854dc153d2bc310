"""The locks that fixed or changed a question, and the changes that cannot have bent a verdict."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from ...spec.compiled.depends import (
    code_for,
    constants_named,
    definition,
    experiments_for,
    labels_of,
    root_of,
)
from ...spec.compiled.steps import sized_samples
from ...spec.compiled.stopping import stop_rule
from ...spec.digest import digest_of
from ...spec.layout import PILOT, tag_name
from ...spec.plan.experiment import Need
from ...spec.plan.plan import Plan
from ...spec.plan.stages import needs_of
from ...spec.stored import without
from ..ledger.events import Completed, Ended, Failed, of_type
from ..locks.pins import inputs_of
from .cells.attempts import CellRecord
from .history import StudyHistory
from .looks import Look, Shown
from .reading import deciding_contexts
from .registration import Registration

EVERY_LOOK: tuple[Shown, ...] = ("measurement", "log", "file", "blind")


class Revision(NamedTuple):
    version: int
    is_first: bool = False
    harmless_after: Collection[Shown] = ()  # it costs no standing after looks that show these
    excuse: str = ""  # why
    part: str = ""  # empty for the question itself
    changes_stopping: bool = False  # the `size` or the `interims` of a sample that it rests on

    @property
    def what(self) -> str:
        subject = f"the part {self.part}" if self.part else "the question"
        return f"{tag_name(self.version)} {'defined' if self.is_first else 'changed'} {subject}"


def revisions_of(history: StudyHistory, subject: str) -> list[Revision]:
    """List the locks that fixed or changed a question, a question `alone` or a part."""
    root, _, part = subject.partition(".")
    plans = dict(enumerate(history.registration.versions(), 1))
    defined = [v for v, p in plans.items() if root in p.questions and p.questions[root].is_defined]
    first, *later = present = [v for v in defined if labels_of(plans[v], subject)]
    found = [Revision(first, is_first=True)]
    for version in later:
        if version - 1 not in present:
            found.append(Revision(version))
            continue
        old, new = (plans[v].questions[root].parts.keys() for v in (version - 1, version))
        # A part that is gone has no standing left to show it.
        is_cut = not part and old - new
        revision = Revision(version) if is_cut else revision_by(history, subject, version)
        if revision:
            before, after = (stopping_of(plans[v], subject) for v in (version - 1, version))
            found.append(revision._replace(changes_stopping=before != after))
    return [revision._replace(part=part) for revision in found]


def stopping_of(plan: Plan, subject: str) -> set[str]:
    """Digest each size and stopping rule behind it, whatever its sample is called."""
    found = set()
    for context in deciding_contexts(plan, subject):
        for name in sized_samples(plan, context.question.sample):
            sample = plan.samples[name]
            named = stop_rule(plan, name).named if sample.interims else []
            constants = [plan.constants[each.name] for each in named if each.kind == "constant"]
            found.add(digest_of([sample.model_dump(include={"size", "interims"}), constants]))
    return found


def revision_by(history: StudyHistory, question: str, version: int) -> Revision | None:
    registration, lock = history.registration, history.registration.locks[version - 1]
    old, new = registration.plan(version - 1), registration.plan(version)
    before, after = definition(old, question), definition(new, question)
    repinned = lock.pins.keys() & {*inputs_of(new, question), *old.locks}
    if (
        before == after
        and not repinned
        and not reads_changed_constant(registration, question, version)
    ):
        return None
    is_same_input = not repinned and not reads_changed_constant(registration, question, version)
    if root_of(question) in lock.respelled and is_same_input and only_spelling(before, after):
        why = "it only says how the data are spelled"
        if without_last_rows(before, after) != after:
            why = "it only says how the data are read, and that a repeated key's last row counts"
        return Revision(version, False, EVERY_LOOK, why)
    if asked(old, question) != asked(new, question) or repinned & {
        *old.locks,
        *code_for(new, question),
    }:
        return Revision(version)
    was, cells = (history.cells_read(question, v) for v in (version - 1, version))
    if {record.cell.key for record in was} != {record.cell.key for record in cells}:
        return Revision(version)
    stages = [history.earlier_cells(question, v) for v in (version - 1, version)]
    if (
        is_same_input
        and before["constants"] == after["constants"]
        and work(old, cells) == work(new, cells)
        and len({digest_of([(str(r.cell), r.definition) for r in each]) for each in stages}) == 1
    ):
        return None
    if any(
        new.experiments[record.cell.experiment].rows_are_data
        for record in cells
        if touched(old, new, record, repinned)
    ):
        return Revision(version)
    earlier = [event for event, locks in history.own_attempts(cells) if locks < version]
    changed = [
        r for r in history.cells_read(question) if stages[1] or touched(old, new, r, repinned)
    ] or history.cells_read(question)
    if history.reproduces(question, changed, earlier):
        return Revision(version, False, EVERY_LOOK, "every cell gave the same measurement again")
    is_same_data = before["data"] == after["data"] and all(
        lock.paths.get(p) == "code" for p in repinned
    )
    looks = [look for look in history.looks if look.locks < version]
    if is_same_data and only_failed(history, changed, earlier, looks):
        return Revision(version, False, ("log", "file"), "it fixed cells that had only failed")
    return Revision(version)


def only_failed(
    history: StudyHistory,
    cells: Sequence[CellRecord],
    earlier: Sequence[Ended],
    looks: Sequence[Look],
) -> bool:
    """And nothing that ran on their held-out data can have shown an outcome."""
    experiments = {record.cell.experiment for record in cells}
    kinds = {type(event) for event in earlier if event.experiment in experiments}
    telling = [look for look in looks if look.may_show_outcome]
    return kinds == {Failed} and not history.on_held_out(cells, telling)


def asked(plan: Plan, question: str) -> list:
    """The question, its rules and its registered sizes: all but how its cells are measured."""
    whole = definition(plan, question)
    sizes = {
        (key, name): entry.get("rows")
        for key in ("data", "experiments")
        for name, entry in whole[key].items()
        if "rows" in entry
    }
    named = {name: plan.constants[name] for name in constants_named(plan, question)}
    return [
        without(whole, ("data", "experiments", "constants")),
        sizes,
        named,
        needs(plan, question),
    ]


def needs(plan: Plan, question: str) -> list[Need]:
    return list(needs_of(plan, experiments_for(plan, question)))


def work(plan: Plan, cells: Sequence[CellRecord]) -> list[dict | None]:
    specs = ((plan.experiments.get(r.cell.experiment), r.cell.factors) for r in cells)
    return [spec and spec.settings(plan.data, factors) for spec, factors in specs]


def touched(old: Plan, new: Plan, record: CellRecord, repinned: Collection[str]) -> bool:
    return any(path in repinned for path in record.data | record.code) or work(
        old, [record]
    ) != work(new, [record])


def reads_changed_constant(registration: Registration, question: str, version: int) -> bool:
    """A program may read a constant that no key names."""
    old, new = registration.plan(version - 1).constants, registration.plan(version)
    changed = {name for name in old if old[name] != new.constants.get(name)}
    experiments = experiments_for(new, question)
    attempts = of_type([*registration.events, *registration.apart], Completed) if changed else ()
    return any(
        e.experiment in experiments and changed & e.constants.keys()
        for e in attempts
        if e.arm != PILOT
    )


def only_spelling(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Of two definitions. Which values are missing is more than spelling."""

    def unspelled(entry: Mapping[str, Any]) -> dict[str, Any]:
        missing = {"missing": entry.get("dialect", {}).get("missing")}
        join = {"join": unspelled(entry["join"])} if "join" in entry else {}
        return without(entry, ("dialect", "rename")) | missing | join

    def unspelled_whole(whole: Mapping[str, Any]) -> dict[str, Any]:
        data = {name: unspelled(entry) for name, entry in whole["data"].items()}
        questions = {name: without(each, ["verbatim"]) for name, each in whole["questions"].items()}
        return {**whole, "data": data, "questions": questions}

    return unspelled_whole(before) == unspelled_whole(without_last_rows(before, after))


def without_last_rows(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Take from a definition each `duplicates: last` that stands where a join would have failed.

    That is the one way to settle a repeated key for free, so it leaves nothing to choose.
    """

    def joins_in(whole: Mapping[str, Any]) -> dict[tuple, dict]:
        found: dict[tuple, dict] = {}
        for name, entry in whole["data"].items():
            found["data", name] = entry.get("join", {})
        for name, sample in whole.get("samples", {}).items():
            for number, step in enumerate(sample.get("steps", [])):
                found["samples", name, number] = step
        return found

    earlier, found = joins_in(before), deepcopy(dict(after))
    for place, join in joins_in(found).items():
        if join.get("duplicates") == "last" and "duplicates" not in earlier.get(place, {}):
            del join["duplicates"]
    return found
