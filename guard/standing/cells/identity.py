"""What makes a cell the same cell: its factors, settings, data and code."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from ....spec.digest import digest_of
from ....spec.model.base import Model
from ....spec.model.cells import Cell, cells_of
from ....spec.model.plan import Plan
from ....spec.stored import brief
from ...ledger.events import Digests
from ...locks.pins import Pins, pin_digest


@dataclass(frozen=True, eq=False)
class PlannedCell:
    cell: Cell
    definition: str  # the digest of its settings and data
    known_as: frozenset[str]  # that, and those under which the first release stored it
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
            forms = [settings, *first_release_forms(settings, experiment, [plan, *versions])]
            names = [digest_of({"settings": form, "data": data}) for form in forms]
            alike[key] = names[0], frozenset(names), data
        cells.append(PlannedCell(cell, *alike[key], code))
    return cells


def first_release_forms(settings: dict, experiment: str, plans: Sequence[Plan]) -> Iterator[dict]:
    """Its digests held a few keys that measure nothing, as some version of the plan had them."""
    for plan in plans:
        if experiment in plan.experiments and settings["data"].keys() <= plan.data.keys():
            data = {
                name: entry | idle(plan.data[name], "data", "like", "source", "rows")
                for name, entry in settings["data"].items()
            }
            yield (
                settings
                | idle(plan.experiments[experiment], "experiments", "packages")
                | {"data": data}
            )


def idle(entry: Model, section: str, *keys: str) -> dict:
    return {key: value for key, value in brief(entry, section).items() if key in keys}
