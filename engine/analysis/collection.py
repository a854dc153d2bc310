"""How far a sample with a `size` has come. It tells a count, and so is no look."""

from pathlib import Path
from typing import NamedTuple

from ...spec.compiled.deciding import Unavailable
from ...spec.compiled.names import Context
from ...spec.compiled.steps import PlacedStep
from ...spec.plan.samples import SizeStep
from ...spec.results.analysis import Interim
from ..data.rows import RowSource
from .own_statistics import OwnCode
from .samples.stage import Stage
from .samples.steps import places_of
from .samples.table import table_of


class Collected(NamedTuple):
    sample: str
    people: int  # those that its steps leave, however many
    size: int
    interims: list[Interim]  # those that are due at this count, up to one that stops

    @property
    def is_complete(self) -> bool:
        return self.people >= self.size or any(each.stopped for each in self.interims)


def collected(
    context: Context, sample: str, rows: RowSource, code: OwnCode | Path | None
) -> Collected:
    """Count the people of a sample that a question reads."""
    own = code if isinstance(code, OwnCode) else OwnCode(code)
    size = context.plan.samples[sample].size or 0
    return Collected(sample, people_in(context, sample, rows, own), size, [])


def people_in(context: Context, sample: str, rows: RowSource, code: OwnCode) -> int:
    """Follow the steps only as far as the cut, since later ones may summarise outcomes."""
    count = 0

    def inspect(placed: PlacedStep, stage: Stage) -> None:
        nonlocal count
        if placed.sample == sample and isinstance(placed.step, SizeStep):
            count = int(places_of(placed.step, stage).max(initial=-1)) + 1
            raise Unavailable("The people are counted.")

    table_of(context, rows, code, inspect)
    return count
