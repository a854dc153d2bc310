"""What each cell of a later stage is handed, from the earlier cells and the picks on record.

A pick counts only while its basis stands, so no run can go on with one that has been overtaken.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....spec.compiled.depends import code_for, definition, experiments_for
from ....spec.digest import canonical, digest_of
from ....spec.plan.cells import Cell, cells_of
from ....spec.plan.experiment import Need
from ....spec.plan.plan import Plan
from ....spec.plan.stages import CellIndex, in_words, sources_of
from ....spec.stored import without
from ...ledger.events import Chose
from ...locks.pins import Pins, pin_digest
from .attempts import CellRecord, Supplies, Supply


@dataclass(frozen=True)
class Handover:
    """One need of one experiment."""

    plan: Plan
    pins: Pins
    experiment: str
    name: str
    records_of: Callable[[str], Sequence[CellRecord]]
    choices: Mapping[str, Chose]

    @property
    def need(self) -> Need:
        return self.plan.experiments[self.experiment].earlier()[self.name]

    @property
    def question(self) -> str:
        """Empty where nothing is picked."""
        return self.need.question or ""

    @cached_property
    def taken(self) -> set[str]:
        return self.plan.experiments[self.experiment].taken(self.name)

    @cached_property
    def sources(self) -> dict[bytes, CellRecord]:
        names = sources_of(self.plan, self.need)
        return {record.cell.key: record for name in names for record in self.records_of(name)}

    @cached_property
    def index(self) -> CellIndex:
        return CellIndex([record.cell for record in self.sources.values()])

    def among(self, cell: Cell) -> dict:
        """A later cell that has a `by` column as a factor picks among the strata that share it."""
        by = self.plan.questions[self.question].by
        return {name: cell.factors[name] for name in by if name in cell.factors}

    @cached_property
    def groups(self) -> list[dict]:
        found = map(self.among, cells_of(self.plan, self.experiment))
        return list({canonical(group): group for group in found}.values())

    @cached_property
    def basis(self) -> str:
        """It is stored, so what goes into it must never change."""
        plan, question = self.plan, self.question
        cells = [
            [r.cell.key.decode(), r.definition, r.attempt.files[r.attempt.measurement]]
            for name in experiments_for(plan, question)
            for r in self.records_of(name)
            if r.state == "complete"
        ]
        whole = definition(plan, question)
        grids = {name: len(self.records_of(name)) for name in whole["experiments"]}
        code = [pin_digest(self.pins.get(path, {})) for path in code_for(plan, question)]
        asked = without(whole, ("experiments", "data", "person"))
        rule = [question, self.need.highest, self.need.lowest, self.groups]
        return digest_of([rule, asked, code, grids, sorted(cells)])

    @cached_property
    def choice(self) -> Chose | None:
        return self.choices.get(self.basis) if self.question else None

    @cached_property
    def winners(self) -> dict[bytes, dict]:
        return {canonical(p["among"]): p["by"] for p in (self.choice.picks if self.choice else ())}

    def picked(self, cell: Cell) -> dict | None:
        return self.winners.get(canonical(self.among(cell))) if self.question else {}

    def source(self, cell: Cell) -> CellRecord | None:
        """Of a cell whose pick is known."""
        found = self.index.matching(cell.factors | (self.picked(cell) or {}))
        return self.sources[found[0].key] if found else None

    def supply(self, cell: Cell) -> Supply | str:
        """Or why there is none yet."""
        if (picked := self.picked(cell)) is None:
            return f"It waits for the pick of {self.question}, which takes all of its cells."
        if self.question and self.taken <= picked.keys():
            return Supply(picked, None)
        if (source := self.source(cell)) is None:
            return f"No needed cell has both its factors and {in_words(picked)}."
        if source.state != "complete":
            return f"It waits for {source.cell}."
        factors = {name: source.cell.factors[name] for name in sorted(self.taken - {"", *picked})}
        return Supply(picked | factors, source if "" in self.taken else None)


def supplies_for(cell: Cell, handovers: Sequence[Handover]) -> Supplies:
    found = {each.name: each.supply(cell) for each in handovers}
    waits = next((each for each in found.values() if isinstance(each, str)), "")
    return Supplies({name: each for name, each in found.items() if isinstance(each, Supply)}, waits)
