"""Test data. Whatever ran on them has shown something of them, with any model and any code."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...spec.compiled.depends import pickers_of, stages_behind
from ...spec.plan.plan import Plan
from ..ledger.events import Digests
from ..locks.pins import paths_of
from .cells.attempts import CellRecord
from .looks import Look
from .registration import Registration


@dataclass
class HeldOut:
    registration: Registration
    plan: Plan
    looks: Sequence[Look]

    @cached_property
    def pins(self) -> Digests:
        return self.registration.pinned_plan().digests()

    @cached_property
    def sealed(self) -> set[str | None]:
        """Under any version, so that dropping the seal undoes nothing."""
        entries = (data for plan in self.registration.versions() for data in plan.data.values())
        return {
            digest
            for data in entries
            if data.sha256
            for digest in (data.sha256.lower(), self.pins.get(data.path or ""))
        }

    def looks_at(self, record: CellRecord) -> list[Look]:
        name, own = record.cell.experiment, set(filter(None, record.data.values()))
        if not pickers_of(self.plan, [name]):
            return [look for look in self.looks if own & self.sealed & {*look.data.values()}]
        earlier = stages_behind(self.plan, self.plan.experiments[name].earlier().values())
        tuned_on = {self.pins.get(path) for each in earlier for path in paths_of(self.plan, each)}
        unseen = (own & self.sealed) | (own - tuned_on)
        # One file or artifact may hold all splits, so any other cell on it may have seen the test.
        inputs = own | artifacts_in(each.taken() for each in record.needs.given.values())
        return [
            look
            for look in self.looks
            if unseen & {*look.data.values()} or inputs & self.tested_on(look, earlier)
        ]

    @cached_property
    def preparing(self) -> set[str]:
        """The experiments that others need, and that come before any pick."""
        needs = [
            need for spec in self.plan.experiments.values() for need in spec.earlier().values()
        ]
        stages = stages_behind(self.plan, needs)
        return {name for name in stages if not pickers_of(self.plan, [name])}

    def tested_on(self, look: Look, earlier: Sequence[str]) -> set[str]:
        """Give the inputs of an attempt, unless it was an earlier stage."""
        event = look.event
        if not event or event.experiment in earlier or event.experiment in self.preparing:
            return set()
        return {*event.data.values()} | artifacts_in(event.needs.values())


def reads_held_out(plan: Plan, record: CellRecord) -> bool:
    """Tell whether a cell runs on test data, so that the log of its failure is withheld."""
    if pickers_of(plan, [record.cell.experiment]):
        return True
    held_out = {data.path for data in plan.data.values() if data.sha256}
    for name in plan.experiments:
        if pickers_of(plan, [name]):
            earlier = stages_behind(plan, plan.experiments[name].earlier().values())
            is_earlier = record.cell.experiment in earlier
            tuned_on = {path for each in earlier for path in paths_of(plan, each)}
            held_out |= set(paths_of(plan, name)) - (tuned_on if is_earlier else set())
    return not held_out.isdisjoint(record.data)


def artifacts_in(needs: Iterable[Mapping]) -> set[str]:
    return {each["artifacts"] for each in needs if each.get("artifacts")}


def looks_at_held_out(
    registration: Registration, plan: Plan, cells: Sequence[CellRecord], looks: Sequence[Look]
) -> dict[bytes, list[Look]]:
    held_out, seen, found = HeldOut(registration, plan, looks), {}, {}
    for record in cells if looks else ():
        taken = artifacts_in(each.taken() for each in record.needs.given.values())
        if (kind := (record.cell.experiment, record.definition, *sorted(taken))) not in seen:
            seen[kind] = held_out.looks_at(record)
        found[record.cell.key] = seen[kind]
    return found
