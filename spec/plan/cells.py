"""The cells of an experiment: one combination of factors each, seed included."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from ..base import Scalar
from ..digest import canonical
from .experiment import CellEntry
from .plan import Plan


@dataclass(frozen=True, eq=False)
class Cell:
    experiment: str
    factors: dict[str, Scalar]

    @cached_property
    def key(self) -> bytes:
        """Equal for equal cells; `1` and `1.0` are one value."""
        factors = {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in self.factors.items()
        }
        return canonical([self.experiment, factors])

    def __str__(self) -> str:
        return " ".join([self.experiment, *(f"{k}={v}" for k, v in self.factors.items())])


def cells_of(plan: Plan, experiment: str) -> list[Cell]:
    """In the order written; a cell that two entries name counts once."""
    cells = (
        Cell(experiment, factors)
        for entry in plan.experiments[experiment].grid()
        for factors in expand(entry)
    )
    return list({cell.key: cell for cell in cells}.values())


def expand(entry: CellEntry) -> list[dict[str, Scalar]]:
    values = [value if isinstance(value, list) else [value] for value in entry.values()]
    return [dict(zip(entry, combination, strict=True)) for combination in product(*values)]
