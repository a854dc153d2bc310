"""What makes a cell the same cell: its factors, settings, data and code."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ....spec.digest import digest_of
from ....spec.plan.cells import Cell, cells_of
from ....spec.plan.plan import Plan
from ...ledger.events import Digests
from ...ledger.migration import earlier_settings
from ...locks.pins import Pins, pin_digest


@dataclass(frozen=True, eq=False)
class PlannedCell:
    cell: Cell
    definition: str  # the digest of its settings and data
    known_as: frozenset[str]  # that, and those under which earlier releases stored it
    data: Digests  # path -> digest of its pin
    code: Digests


def planned_cells(
    plan: Plan, pins: Pins, experiment: str, versions: Sequence[Plan]
) -> list[PlannedCell]:
    spec, cells = plan.experiments[experiment], []
    digests = {path: pin_digest(pin) for path, pin in pins.items()}
    code = {path: digests.get(path, "") for path in spec.code_paths()}
    alike: dict[Hashable, tuple[str, frozenset[str], Digests]] = {}
    for cell in cells_of(plan, experiment):
        if (key := spec.settings_key(cell.factors)) not in alike:
            settings = spec.settings(plan.data, cell.factors)
            paths = [path for name in settings["data"] for path in plan.data[name].paths()]
            data = {path: digests.get(path, "") for path in paths}
            forms = [settings, *earlier_settings(settings, experiment, [plan, *versions])]
            names = [digest_of({"settings": form, "data": data}) for form in forms]
            alike[key] = names[0], frozenset(names), data
        cells.append(PlannedCell(cell, *alike[key], code))
    return cells
