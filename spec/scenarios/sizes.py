"""How many rows a scenario makes, beside the number that the plan registers."""

from collections.abc import Collection, Sequence
from math import prod

from ..plan.cells import cells_of
from ..plan.plan import Plan
from ..plan.scenarios import Scenario
from .language import Given, assumed, levels_of
from .reach import Origin, origins_made


def rows_made(plan: Plan, scenario: Scenario, given: Given) -> int:
    crossed = prod(len(levels_of(x, assumed(plan, given))) for x in scenario.rows.values())
    return crossed * sum(_cells(plan, origin) for origin in origins_made(plan, scenario))


def rows_registered(plan: Plan, scenario: Scenario) -> list[int]:
    """The lowest and the highest number, over all cells; nothing if the plan leaves it open."""
    found = [
        (_cells(plan, each), (plan.experiments if each.level else plan.data)[each.name].sizes())
        for each in origins_made(plan, scenario)
    ]
    if not all(sizes for _, sizes in found):
        return []
    return [sum(cells * sizes[end] for cells, sizes in found) for end in (0, -1)]


def _cells(plan: Plan, origin: Origin) -> int:
    return len(cells_of(plan, origin.name)) if origin.level else 1


def is_registered(made: int, registered: Sequence[int]) -> bool:
    return bool(registered) and registered[0] <= made <= registered[-1]


def size_in_words(registered: Sequence[int]) -> str:
    return " to ".join(f"{size:,}" for size in dict.fromkeys(registered))


def size_warnings(scenario: str, made: Collection[int], registered: Sequence[int]) -> list[str]:
    if not registered or any(is_registered(each, registered) for each in made):
        return []
    return [
        f"The scenario {scenario} makes {' or '.join(f'{n:,}' for n in sorted(set(made)))} rows, "
        f"and the plan registers {size_in_words(registered)}, so its power is not this study's. "
        "Its `rows` cross, and a list there holds labels; sizes to compare go under `given`."
    ]
